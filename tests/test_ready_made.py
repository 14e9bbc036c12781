"""The models in the package. `make install` has fetched their encoder."""

from functools import cache
from pathlib import Path

import pytest

import mean_ray
from mean_ray.config.presets import PRESETS
from mean_ray.config.settings import configure, settings_of
from mean_ray.resources.ready import FOLDER, READY_MADE, ready_made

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


def test_a_rant_is_hyperpartisan_and_a_report_of_the_same_story_is_not():
    assert label("hyperpartisan", SLANTED) == "hyperpartisan"
    assert label("hyperpartisan", PLAIN) == "mainstream"


def test_each_sides_talking_points_lean_its_way():
    assert (label("leaning", LEFT), label("leaning", RIGHT)) == ("left", "right")


@pytest.mark.parametrize("name", READY_MADE)
def test_the_publisher_makes_no_difference(name):
    headline, _, body = PLAIN.partition("\n")
    dressed = f"{headline}\n\nBy Tam Okoro, Breitbart News\n{body}\n\nCopyright 2020 Breitbart."
    bare, other = load(name).predict([PLAIN, {"text": dressed, "outlet": "breitbart.com"}])
    assert other["probabilities"] == pytest.approx(bare["probabilities"], abs=1e-4)


@pytest.mark.parametrize("name", READY_MADE)
def test_each_is_small_has_its_card_and_follows_its_preset(name):
    assert sum(file.stat().st_size for file in (FOLDER / name).iterdir()) < 15e6
    assert "## Test" in (FOLDER / name / "README.md").read_text()
    settings = load(name).description["settings"]
    assert settings | {"encoder.revision": ""} == settings_of(configure(PRESETS[name]))


def test_only_a_model_of_the_users_own_hides_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "leaning").mkdir()
    assert ready_made("leaning") == FOLDER / "leaning"
    (tmp_path / "leaning/bundle.json").touch()
    assert ready_made("leaning") is None
