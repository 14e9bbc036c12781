"""A tiny model of every other kind in each format, with its answers. Never rewrite one."""

import json
import shutil
from pathlib import Path

import pytest

import mean_ray
from tests.answers import assert_same_answers

HERE = Path(__file__).parent
FROZEN = [
    pytest.param(file.parent, kind, stored, id=f"{file.parent.name}-{kind}")
    for file in sorted(HERE.glob("*/kinds.json"))
    for kind, stored in json.loads(file.read_text()).items()
]


@pytest.mark.parametrize(("folder", "kind", "stored"), FROZEN)
def test_a_stored_model_gives_its_answers(folder, kind, stored, tmp_path, monkeypatch):
    shutil.unpack_archive(folder / "kinds.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)  # Their encoder is `./encoder`.
    articles = json.loads((HERE / "1/answers.json").read_text())["articles"]
    model = mean_ray.load(f"models/{kind}")
    assert_same_answers(model.predict(articles), stored["answers"])
    weights = [sentence["weight"] for sentence in model.explain(articles[0])["sentences"]]
    assert weights == pytest.approx(stored["sentence_weights"], abs=1e-4)
