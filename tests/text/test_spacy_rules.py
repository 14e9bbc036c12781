import random
import subprocess
import sys

import pytest
import spacy
from spacy.lang.en import stop_words

from mean_ray.text.spacy_rules import STOP_WORDS, english_rules

MARKS = [*".,-'’\"“”()[]$%/:;=<>_*+#&?!…—~°é😀5", "...", "--", "'s", "km", "US$", "a", "Word", "AB"]
ADDRESSES = ["https://news.example/a-b", "news.example", "ann@news.example"]
FIRST_ARTICLE = """
import sys
import mean_ray.predictor
from mean_ray.config.schema import Config
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.resources.ready import FOLDER
from mean_ray.storage import Location

aliases = AliasTable.from_table(Location.of(FOLDER / "leaning/aliases.parquet").read_table())
text = "“We can’t wait (it's $5m),” Joe Biden said on Monday, and left the U.S. for a week."
articles = [one for one in mean_ray.predictor.as_articles(text) if not one.refusal]
(document,) = build_annotator(Config(), aliases, None)(articles)
assert document.mentions[0].entity == "Joe Biden"
print(*sys.modules)
"""


def test_cuts_runs_as_spacy_does():
    tokenizer, rules, dice = spacy.blank("en").tokenizer, english_rules(), random.Random(0)
    runs = sorted(run for run in tokenizer.rules if not run.isspace())
    kinds = (MARKS, MARKS, MARKS + ADDRESSES, runs, [run for run in runs if not run[-1].isalpha()])
    runs += [
        "".join(dice.choice(dice.choice(kinds)) for _ in range(dice.randint(2, 5)))
        for _ in range(3000)
    ]
    assert [run for run in runs if rules.cut(run) != [one.text for one in tokenizer(run)]] == []


def test_has_spacys_stop_words():
    assert STOP_WORDS == stop_words.STOP_WORDS


@pytest.mark.parametrize("damage", ["{", "[]", "{}"])
def test_a_damaged_copy_is_replaced(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path))
    english_rules.__wrapped__()
    (kept,) = tmp_path.rglob("*.json")
    kept.write_text(damage)
    assert english_rules.__wrapped__().cut("(can't)") == ["(", "ca", "n't", ")"]
    assert kept.read_text() != damage


def test_works_without_a_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path / "file"))
    assert english_rules.__wrapped__().cut("can't") == ["ca", "n't"]


def test_reading_an_article_imports_no_large_library(tmp_path, monkeypatch):
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path))
    english_rules.__wrapped__()
    imported = subprocess.check_output([sys.executable, "-c", FIRST_ARTICLE], text=True).split()
    large = {"torch", "spacy", "scipy", "pandas", "sklearn", "ray", "mlflow", "requests"}
    assert large.intersection(imported) == set()
