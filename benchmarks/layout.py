"""Whether an article's layout changes its label, and whether cleaning drops biased sentences."""

import html
import textwrap
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

import mean_ray
from benchmarks.basil_spans import Half, load_half
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.sources import open_corpus
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

ARTICLES = 100
MODELS = ("leaning", "leaning-fast")
HALVES: tuple[Half, ...] = ("development", "held-out")


def _wrapped(text: str, width: int = 72) -> list[str]:
    return [part for line in text.split("\n") for part in textwrap.wrap(line, width) or [""]]


def _escaped_lines(text: str) -> list[str]:
    return [html.escape(line) for line in _wrapped(text)]


def _in_tags(text: str) -> str:
    spans = (f'<span class="a">{html.escape(line)}</span>' for line in text.split("\n") if line)
    return "\n\n".join(spans).replace(" the ", " <em>the</em>&nbsp;")


LAYOUTS: dict[str, Callable[[str], str]] = {
    "wrapped at 72": lambda text: "\n".join(_wrapped(text)),
    "wrapped at 40, CRLF": lambda text: "\r\n".join(_wrapped(text, 40)),
    "wrapped, no blank lines": lambda text: "\n".join(filter(None, _wrapped(text))),
    "double-spaced": lambda text: "\n\n".join(_wrapped(text)),
    "double-spaced, paragraphs unmarked": lambda text: "\n\n".join(filter(None, _wrapped(text))),
    "two spaces": lambda text: text.replace(" ", "  "),
    "<br> a paragraph": lambda text: html.escape(text).replace("\n\n", "<br>"),
    "<br> a line": lambda text: "<br>\n".join(_escaped_lines(text)),
    "<div> a line": lambda text: "".join(f"<div>{line}</div>" for line in _escaped_lines(text)),
    "<p> a line": lambda text: "".join(f"<p>{line}</p>" for line in _escaped_lines(text)),
    "quoted in a mail": lambda text: "\n".join(f"> {line}" for line in _wrapped(text)),
    "entities": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
    "tags": _in_tags,
    "doubly encoded": lambda text: text.encode().decode("cp1252", "replace"),
}
_SUFFIXES = (" - Breitbart", " - The New York Times", " | Fox News", " – HuffPost", " - CNN.com")


def sample(seed: int = 0) -> list[Article]:
    return Random(seed).sample(
        [one for one in open_corpus("allsides") if not one.refusal], ARTICLES
    )


def laid_out(articles: list[Article]) -> dict[str, list[Article]]:
    """Each as a table's row would give it."""
    changed = {
        name: [replace(one, text=layout(one.text)) for one in articles]
        for name, layout in {"plain": str, **LAYOUTS}.items()
    }
    changed["outlet after the title"] = [
        replace(one, title=one.title + _SUFFIXES[n % len(_SUFFIXES)])
        for n, one in enumerate(articles)
    ]
    return {
        name: [article_from_row({"title": one.title, "text": one.text}, one.id) for one in own]
        for name, own in changed.items()
    }


def measure() -> dict[str, Any]:
    clean, layouts = Cleaner(Tokenizer()), laid_out(sample())
    plain = layouts.pop("plain")
    read = [clean(one.content).sentences for one in plain]
    # A model sees only the tokens, so an article that is read alike need not be run again.
    differing = {
        name: {
            n: one
            for n, one in enumerate(own)
            if one.refusal or clean(one.content).sentences != read[n]
        }
        for name, own in layouts.items()
    }
    figures = {name: {"read_differently": len(own)} for name, own in differing.items()}
    needed = sorted({n for own in differing.values() for n in own})
    for model_name in MODELS:
        model = mean_ray.load(model_name)
        before = dict(zip(needed, model.predict([plain[n] for n in needed]), strict=True))
        for name, own in differing.items():
            after = zip(own, model.predict(list(own.values())), strict=True)
            figures[name][model_name] = sum(
                a.get("label") != before[n].get("label") for n, a in after
            )
    return {
        "layouts": figures,
        **_basil(clean),
        "method": (
            f"{ARTICLES} random AllSides training articles, each in every layout. For a layout: "
            "the articles whose sentences differ from the plain text's in any token, and for each "
            "model the labels that change. A BASIL span is unread if it has no token."
        ),
    }


def _basil(clean: Cleaner) -> dict[str, int]:
    unread = []
    for one in (one for half in HALVES for one in load_half(half)):
        tokens = clean(one.article.content)
        for start, end in map(one.in_content, one.spans):
            unread.append(not ((tokens.starts < end) & (tokens.ends > start)).any())
    return {"basil_spans": len(unread), "basil_spans_unread": sum(unread)}
