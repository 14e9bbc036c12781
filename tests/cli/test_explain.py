"""`explain`, and the verbs and help around it."""

import json
import re
from pathlib import Path

import pytest

import mean_ray
from mean_ray.cli.main import main
from mean_ray.cli.views import show_answer, show_explanation
from mean_ray.resources import ready

STORY = (
    "Governor Orla Quillfeather signed the bill 🎉 on Tuesday, and said that it could not wait. "
    "A sign at the bridge said [red] and \x1b[2J in paint.\n\nAdvertisement"
)


@pytest.fixture(autouse=True)
def files(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    Path("model").symlink_to(small.model)
    Path("story.txt").write_text(STORY)
    Path("short.txt").write_text("Too short.")
    Path("mine.html").write_text("Mine")


def test_json_has_a_line_for_each_article(capfd):
    assert main(["explain", "model", "short.txt", "story.txt", "--json"]) == 0
    printed = capfd.readouterr()
    refusal, explanation = map(json.loads, printed.out.splitlines())
    assert set(refusal) == {"id", "error"}
    assert explanation == mean_ray.load("model").explain({"id": "story.txt", "text": STORY})
    assert "Refused 1 of 2" in printed.err


def test_the_terminal_view_is_plain_text_with_its_caveats(capsys):
    Path("odd.jsonl").write_text(json.dumps({"id": "\x1b[2J", "title": "\x9b2J", "body": STORY}))
    assert main(["explain", "model", "odd.jsonl", "short.txt"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert shown.isprintable()
    for part in (
        "signed the bill 🎉 on Tuesday, and said that it could not wait.",
        "said [red] and \\x1b[2J in paint.",
        "sentence naming Orla Quillfeather",
        "13 characters were left out",
        "not a fact check",
        "describes the article, not the person",
        "rests mostly on the sentences that name it",
        "short.txt: refused",
    ):
        assert part in shown


@pytest.mark.parametrize("show", [show_answer, show_explanation])
def test_the_terminal_says_when_much_is_unread(show, capsys):
    explanation = mean_ray.load("model").explain(STORY)
    for unread in (0.05, 0.34):
        show(explanation | {"unread": unread})
    assert re.findall(r"(\d+)% of the words were left out", capsys.readouterr().out) == ["34"]


def test_two_articles_are_saved_side_by_side(capfd):
    assert main(["explain", "model", "story.txt", "story.txt", "--out", "a/b.html", "--json"]) == 0
    assert len(capfd.readouterr().out.splitlines()) == 2
    assert Path("a/b.html").read_text().count('"title_weight":') == 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("story.txt --out mine.html", "already exists"),
        ("story.txt --out new.json", "must end in .html"),
        ("sample --out new.html", "two side by side"),
        ("story.txt short.txt --out new.html", "'short.txt': the article is too short"),
        ("short.txt --json", "nothing could be judged"),
        ("story.txt stroy.txt", "stroy.txt"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, cause, tmp_path, capfd):
    before = set(tmp_path.iterdir())
    assert main(["explain", "model", *command.split()]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
    assert (set(tmp_path.iterdir()), Path("mine.html").read_text()) == (before, "Mine")


def test_report_prints_the_files_that_it_wrote(tmp_path, capsys):
    assert main(["report", "model", "story.txt", "--out", "new.html"]) == 0
    page, *tables = map(Path, capsys.readouterr().out.splitlines())
    assert page == tmp_path / "new.html"
    assert set(tables) == set(tmp_path.glob("new-tables/*.csv"))


def test_fetching_a_ready_made_model_loads_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(ready, "FOLDER", tmp_path / "ready")
    ready.FOLDER.mkdir()
    Path("model").rename("ready/leaning")
    assert main(["fetch", "leaning", "hyperpartisan"]) == 1
    printed = capsys.readouterr()
    assert printed.out == "leaning: ready\n"
    assert "no model at" in printed.err
