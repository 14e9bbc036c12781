"""The manual's examples run, its links lead somewhere, and its reference is whole."""

import inspect
import re
import shlex
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import mean_ray
from mean_ray import answers
from mean_ray.cli.parser import build_parser
from mean_ray.config.presets import PRESETS, chosen_settings
from mean_ray.config.schema import Config
from mean_ray.config.settings import configure, settings_of
from mean_ray.corpus.sample import sample_articles
from mean_ray.predictor import Predictor

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def inline(page, *kinds):
    return [one for token in tokens_of(page) for one in token.children or () if one.type in kinds]


def blocks(page, *languages):
    return [token for token in tokens_of(page) if token.type == "fence" and token.info in languages]


def code_in(name):
    return [token.content for token in inline(DOCS / name, "code_inline")]


def words_in(name):
    return set(re.findall(r"[\w.-]+", " ".join(code_in(name))))


def commands_in(page):
    for block in blocks(page, "sh", "bash"):
        lines = block.content.replace("\\\n", " ")
        for line in re.findall(r"(?:^|\| |&& ) *(?:\w+=\S+ )*mean-ray (.*)", lines, re.MULTILINE):
            yield shlex.split(re.split(r" (?:[|>]|&&?)", line)[0], comments=True)


def anchors_of(page):
    """As GitHub makes them."""
    for opening, heading in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            text = "".join(one.content for one in heading.children)
            yield re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")


@pytest.fixture
def a_users_files(in_a_new_folder):
    for name, split, count in (("news", "train", 60), ("labelled", "test", 12)):
        articles = list(sample_articles(split))[:count]
        frame = pd.DataFrame(map(asdict, articles))[["title", "text", "label", "outlet"]]
        frame.to_csv(f"{name}.csv", index=False)
    Path("story.txt").write_text(articles[0].text)
    Path("mine.csv").write_text("title,type,side\nAlice Thornton,person,left\n")


@each([page for page in PAGES if blocks(page, "python")])
def test_python_examples_run_in_order(page, a_users_files):
    names = {}
    for block in blocks(page, "python"):
        # The padding makes a traceback show the page's own line.
        exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)


@each([page for page in PAGES if any(commands_in(page))])
def test_commands_parse_and_their_settings_exist(page):
    for command in commands_in(page):
        given = vars(build_parser().parse_args(command))
        presets = [given.get("preset", "default"), *given.get("systems", "").split(",")]
        for preset in filter(None, presets):
            chosen_settings("default" if preset.endswith(".yaml") else preset, given.get("set", []))


@each([*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("mean_ray/**/*.md"))])
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for token in inline(page, "link_open", "image"):
        link = urlsplit(token.attrs.get("href") or token.attrs["src"])
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and not (
            target.exists() and (not link.fragment or link.fragment in anchors_of(target))
        ):
            broken.append(link.geturl())
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / urlsplit(one.attrs["href"]).path for one in inline(PAGES[0], "link_open")}
    assert set(PAGES[1:]) - linked == set()


def test_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("mean_ray/**/*.py"), *ROOT.glob("infra/*.yaml")]
    named = {
        name for file in sources for name in re.findall(r"docs/([\w-]+\.md)", file.read_text())
    }
    assert named and named <= {page.name for page in PAGES}


def test_every_setting_is_listed_with_its_default():
    listed = {}
    section = (DOCS / "settings.md").read_text().partition("## Every setting")[2]
    for row in re.findall(r"^\| (`.*?) \| (.*?) \|", section, re.MULTILINE):
        names, values = (cell.replace("`", "").replace("none", "").split(", ") for cell in row)
        listed |= zip(names, values * len(names) if len(values) == 1 else values, strict=True)
    assert settings_of(configure(listed)) == settings_of(Config())
    assert set(listed) == set(settings_of(Config()))


def test_every_preset_is_listed():
    assert set(PRESETS) - set(code_in("settings.md")) == set()


def test_the_reference_has_every_verb_and_option_and_no_other():
    parser = build_parser()
    verbs = next(action.choices for action in parser._actions if action.dest == "verb")
    options = {name for one in (parser, *verbs.values()) for name in one._option_string_actions}
    listed = words_in("command-line.md")
    assert set(verbs) - listed == set()
    assert {word for word in listed if word.startswith("--")} == options - {"-h"}


def test_the_python_reference_has_the_real_parameters():
    functions = {f"mean_ray.{name}": getattr(mean_ray, name) for name in mean_ray.__all__}
    functions = {name: own for name, own in functions.items() if inspect.isfunction(own)}
    calls = dict(re.findall(r"^([\w.]+)\((.*)\)$", "\n".join(code_in("python.md")), re.MULTILINE))
    methods = {name: getattr(Predictor, name) for name in calls if "." not in name}
    assert "predict" in methods
    for name, function in (functions | methods).items():
        real = [one for one in inspect.signature(function).parameters if one != "self"]
        assert [one.partition("=")[0] for one in calls[name].split(", ")] == real


def test_every_key_of_an_answer_is_listed():
    keys = {
        key for kind in vars(answers).values() for key in getattr(kind, "__required_keys__", ())
    }
    assert "unread" in keys
    assert keys - words_in("formats.md") == set()
