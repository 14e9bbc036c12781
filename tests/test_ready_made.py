"""The models in the package. `make install` has fetched their encoder."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import mean_ray
from benchmarks import behaviour
from mean_ray.config.presets import PRESETS
from mean_ray.config.settings import configure, settings_of
from mean_ray.explain.report.page import Model
from mean_ray.resources.ready import FOLDER, READY_MADE, ready_made
from mean_ray.storage import Location
from mean_ray.training.stance.distillation import WIDTH
from mean_ray.workflows.report import report

ASSETS = Path(mean_ray.__file__).parent / "explain/assets"
SLANTED, PLAIN = ((ASSETS / f"example-{kind}.txt").read_text() for kind in ("slanted", "plain"))
# Model-written.
LEFT = (
    "Republicans are gutting health care for working people to pay for tax cuts for billionaires. "
    "Their far-right agenda deepens racial injustice and inequality, and the climate crisis."
)
RIGHT = (
    "Democrats want open borders, amnesty for illegal aliens and taxpayer-funded abortion. "
    "The radical left and the liberal media despise the Second Amendment and religious liberty."
)

load = cache(mean_ray.load)


def label(model, text):
    return load(model).predict(text)[0]["label"]


@pytest.mark.parametrize("name", ["hyperpartisan", "hyperpartisan-fast"])
def test_a_rant_is_hyperpartisan_and_a_report_of_the_same_story_is_not(name):
    assert (label(name, SLANTED), label(name, PLAIN)) == ("hyperpartisan", "mainstream")


@pytest.mark.parametrize("name", ["leaning", "leaning-fast"])
def test_each_sides_talking_points_lean_its_way(name):
    assert (label(name, LEFT), label(name, RIGHT)) == ("left", "right")


@pytest.mark.parametrize("name", ["hyperpartisan", "leaning"])
def test_a_fast_model_keeps_the_evidence(name):
    fast = load(f"{name}-fast")
    rows = fast.explain(f"{SLANTED}\nTed Cruz rightly mocked Joe Biden for it.")["aspects"]
    assert {row["kind"] for row in rows} >= {"person", "relation"}
    assert all(row["evidence"] for row in rows)
    assert len({row["probabilities"][fast.labels[0]] for row in rows}) > 1


@pytest.mark.parametrize("name", READY_MADE)
def test_the_publisher_makes_no_difference(name):
    headline, _, body = PLAIN.partition("\n")
    dressed = f"{headline}\n\nBy Tam Okoro, Breitbart News\n{body}\n\nCopyright 2020 Breitbart."
    bare, other = load(name).predict([PLAIN, {"text": dressed, "outlet": "breitbart.com"}])
    assert other["probabilities"] == pytest.approx(bare["probabilities"], abs=1e-4)


@pytest.mark.parametrize("name", READY_MADE)
def test_each_has_its_card_and_follows_its_preset(name):
    assert "## Test" in (FOLDER / name / "README.md").read_text()
    own = {"encoder.revision": "", "stance.annotations": "", "stance.refit": True}
    stored = configure(load(name).description["settings"], own)
    student = {"student.width": WIDTH} if name.endswith("-fast") else {}
    sections = ("model", "train", "encoder", "stance", *["student"] * bool(student))
    preset = configure(PRESETS["stance"], student)
    assert settings_of(stored, *sections) == settings_of(preset, *sections)


def test_they_are_small():
    assert sum(file.stat().st_size for file in FOLDER.rglob("*")) < 60e6


def test_a_fast_model_needs_no_torch():
    script = (
        "import sys, mean_ray; mean_ray.load('leaning-fast').explain(sys.argv[1]); "
        "print(sorted({'torch', 'spacy', 'scipy'} & sys.modules.keys()))"
    )
    load("leaning-fast")  # The tokenizer's rules are now in the cache.
    assert subprocess.check_output([sys.executable, "-c", script, LEFT], text=True) == "[]\n"


def test_a_rants_most_slanted_sentences_point_to_hyperpartisan():
    sentences = sorted(
        load("hyperpartisan").explain(SLANTED)["sentences"], key=lambda s: -s["bias"]
    )
    assert {sentence["favours"] for sentence in sentences[:5]} == {"hyperpartisan"}


@pytest.mark.parametrize("speed", ["", "-fast"])
def test_the_two_models_agree_on_strength(speed):
    strength = load(f"hyperpartisan{speed}").predict_proba(SLANTED)[0, 0]
    (answer,) = load(f"leaning{speed}").predict(SLANTED)
    assert answer["hyperpartisan"] == pytest.approx(strength, abs=1e-5)


def test_behaviour_on_model_written_texts():
    figures = behaviour.score(load("leaning"))
    kinds = figures["kinds"]
    assert figures["ratio"] >= 0.92
    assert figures["mirror_error"]["mean"] < 0.05
    for kind in ("apolitical", "rant", "neutral", "quoted"):
        assert kinds[kind]["center"] >= 0.95
        assert kinds[kind]["hyperpartisan"] <= 0.05


def test_the_target_of_a_condemned_attack_is_not_criticised():
    """Model-written, after the MEAN paper's opening example."""
    explanation = load("leaning").explain(
        "Rep. Adam Schiff reached once more for his stock of anti-Trump insults on Wednesday. "
        "He droned on for two hours, and his slides only made a weak case duller."
    )
    tones = {one["name"]: one["tone"] for one in explanation["entities"]}
    assert tones["Adam Schiff"] == "negative" != tones["Donald Trump"]
    assert explanation["score"] > 0
    assert not {"Schiff", "Trump"} & {w["text"] for w in explanation["sentences"][0]["words"]}


@pytest.mark.parametrize("name", ["leaning", "leaning-fast"])
def test_scorn_for_someone_unnamed_does_not_fall_on_the_last_person_named(name):
    text = "Joe Biden spoke at the school on Monday. A gunman opened fire. Police arrived at noon."
    without, scornful = (
        load(name).explain(own)["entities"][0]["tone_score"]
        for own in (text, f"{text} He is a vicious, cowardly murderer.")
    )
    assert scornful == pytest.approx(without, abs=0.02)


@pytest.mark.parametrize("opening", ["Don’t blame", "“[We] blame", "[‘I’ll blame"])
def test_a_first_word_that_shares_its_subword_with_the_next_is_read(opening):
    assert label("leaning", f"{opening} the rain for the state of the road into town.") == "center"


@pytest.mark.parametrize("name", ["leaning", "leaning-fast"])
@pytest.mark.parametrize(
    ("words", "sign"),
    [
        ("a coward and a fraud", -1),
        ("a corrupt, shameless liar and a disgrace", -1),
        ("a dangerous, incompetent fool", -1),
        ("a hero", 1),
    ],
)
def test_a_bare_insult_or_compliment_has_its_tone(name, words, sign):
    explanation = load(name).explain(f"Ted Cruz is {words}. The meeting began at noon.")
    assert sign * explanation["entities"][0]["tone_score"] > 0.1


def test_only_a_model_of_the_users_own_hides_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "leaning").mkdir()
    assert ready_made("leaning") == FOLDER / "leaning"
    (tmp_path / "leaning/bundle.json").touch()
    assert ready_made("leaning") is None


def test_a_report_does_not_pass_off_agreement_as_accuracy(tmp_path):
    report(
        load("leaning-fast"), str(ASSETS / "example-plain.txt"), Location.of(tmp_path / "r.html")
    )
    page = (tmp_path / "r.html").read_text()
    assert "<b>leaning-fast</b>" in page
    assert "all from outlets that it had not seen, its label was right for" in page
    assert "held out of its training" not in page


@pytest.mark.parametrize("name", READY_MADE)
def test_a_report_finds_the_test_accuracy_in_a_card(name):
    digest = json.loads((FOLDER / name / "bundle.json").read_bytes())["digest"]
    assert 34 < float(Model("", None, {"digest": digest}).test["accuracy"]) < 100
