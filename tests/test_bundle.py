import json
import shutil

import pytest

import mean_ray
from mean_ray.bundle import BUNDLE, Bundle
from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location, from_parquet

FILES = [
    "aliases.parquet",
    "aspects.json",
    "aspects.safetensors",
    "bundle.json",
    "scaling.safetensors",
    "seen.parquet",
    "weights.safetensors",
    "words.parquet",
]


@pytest.fixture
def model(small, tmp_path):
    return shutil.copytree(small.model, tmp_path / "model")


def test_a_bundle_holds_no_pickle_and_no_training_text(model):
    assert sorted(file.name for file in model.iterdir()) == FILES
    stored = [
        str(
            from_parquet(file.read_bytes()).to_pylist()
            if file.suffix == ".parquet"
            else file.read_bytes()
        )
        for file in model.iterdir()
    ]
    for article in list(sample_articles("train"))[:20]:
        assert " ".join(article.text.split()[:8]) not in "".join(stored)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["cut", "removed"])
def test_damage_to_any_file_is_named(model, name, harm):
    if harm == "cut":
        (model / name).write_bytes((model / name).read_bytes()[:-9])
    else:
        (model / name).unlink()
    with pytest.raises(MeanRayError, match=name):
        mean_ray.load(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"labels": ["right", "left"]}, "has changed"), ({"format": 99}, "needs a newer mean-ray")],
)
def test_an_edited_or_newer_manifest_is_refused(model, change, message):
    manifest = json.loads((model / "bundle.json").read_text())
    (model / "bundle.json").write_text(json.dumps(manifest | change))
    with pytest.raises(MeanRayError, match=message):
        mean_ray.load(model)


def test_a_failed_save_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        BUNDLE.write(Location.of(tmp_path / "model"), {"bad": object()}, {"weights": b"1"})
    assert list(tmp_path.iterdir()) == []


def test_saving_never_overwrites(model, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/.notes").write_text("keep")
    with pytest.raises(MeanRayError, match="already exists"):
        Bundle.load(Location.of(model)).save(Location.of(tmp_path / "mine"))
    assert [file.name for file in (tmp_path / "mine").iterdir()] == [".notes"]


def test_a_save_that_broke_off_in_an_existing_folder_can_be_repeated(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "disk")
    folder = Location.of(tmp_path / "link")
    with pytest.raises(TypeError):
        BUNDLE.write(folder, {"bad": object()}, {"weights": b"1"})
    assert not BUNDLE.holds(folder)
    BUNDLE.write(folder, {}, {"weights": b"2"})
    assert BUNDLE.read(folder)[1] == {"weights": b"2"}
    assert sorted(file.name for file in (tmp_path / "disk").iterdir()) == ["bundle.json", "weights"]
