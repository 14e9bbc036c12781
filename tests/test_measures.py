"""`score` and `hyperpartisan` in every interface, and the terminal's view of them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import requests

from mean_ray.address import open_model
from mean_ray.answers import MEASURES, measures_of
from mean_ray.cli.main import main
from mean_ray.cli.views import show_answer, show_explanation
from mean_ray.corpus.readers import read_rows
from mean_ray.storage import Location
from mean_ray.tracking.registry import signature_of
from tests.serving.server import post, served
from tests.small_stance import story

TEXT = f"{story('Cory Booker', 'vile')} Ted Cruz met Cory Booker there."
FRAME = pd.DataFrame({"text": ["Too short.", TEXT]})

pytestmark = pytest.mark.usefixtures("in_a_new_folder")


@pytest.fixture(params=["stance", "predictor"])
def case(request, stance_folder, small):
    """A model, its folder and its measures."""
    model = request.getfixturevalue(request.param)
    if request.param == "stance":
        return model, str(stance_folder / "model"), [*MEASURES]
    return model, str(small.model), ["score"]


def measures_in(names):
    return [name for name in names if name in MEASURES]


def test_a_model_gets_only_the_columns_that_it_fills(case):
    model, folder, measures = case
    (answer,), frame = model.predict(TEXT), model.predict_frame(FRAME)
    assert measures_in(answer) == measures_in(frame) == measures
    assert measures_in(model.predict_frame(FRAME[:1])) == measures
    assert measures_in(signature_of(open_model(folder)).outputs.input_names()) == measures
    assert frame[measures].iloc[0].isna().all()
    expected = pytest.approx([answer[name] for name in measures], abs=1e-5)
    assert frame[measures].iloc[1].tolist() == expected

    FRAME.to_csv("in.csv", index=False)
    for out in ("out.csv", "out.jsonl"):
        assert main(["predict", folder, "in.csv", "--out", out]) == 0
        refused, judged = read_rows(Location.of(out))
        assert measures_in(refused) == measures
        assert [float(judged[name]) for name in measures] == expected
    assert main(["score", folder, "in.csv", "--out", "scores"]) == 0
    refused, judged = map(json.loads, Path("scores/000000.jsonl").read_text().splitlines())
    assert (measures_in(refused), [judged[name] for name in measures_in(judged)]) == ([], expected)


def test_without_sides_there_is_no_measure():
    assert not measures_of(["hyperpartisan", "mainstream"], learns_tone=True)


def test_a_users_own_score_is_kept_and_renames_nothing_else(stance, stance_folder):
    own = FRAME.assign(Score=[7, 8], hyperpartisan=["yes", "no"])
    own.to_csv("in.csv", index=False)
    assert main(["predict", str(stance_folder / "model"), "in.csv", "--out", "out.csv"]) == 0
    saved, added = pd.read_csv("out.csv"), stance.predict_frame(own)
    pd.testing.assert_frame_equal(saved[own.columns], own)
    assert list(added)[:3] == ["predicted_label", "mean_ray_score", "mean_ray_hyperpartisan"]
    assert list(saved) == [*own, "article_id", *added]


def test_over_http_an_absent_key_stays_absent(case):
    model, _, measures = case
    with served(model) as url:
        answers = [post(url, route, {"text": TEXT}).json() for route in ("predict", "explain")]
        answers += post(url, "batch", {"articles": [{"text": TEXT}]}).json()["predictions"]
        schemas = requests.get(f"{url}/openapi.json", timeout=60).json()["components"]["schemas"]
    assert [measures_in(answer) for answer in answers] == [measures] * 3
    for schema in (schemas["ServedPrediction"], schemas["ServedExplanation"]):
        assert [schema["properties"][name]["type"] for name in MEASURES] == ["number"] * 2
        assert not measures_in(schema["required"])


@pytest.mark.parametrize(
    ("score", "scale"),
    [(-1, "O---------|----------"), (-0.001, "----------O----------"), (0.5, "|----O-----")],
)
def test_the_terminal_puts_the_score_on_its_scale(stance, capsys, score, scale):
    show_answer(stance.predict(TEXT)[0] | {"score": score, "hyperpartisan": 0.25})
    shown = capsys.readouterr().out
    assert f"{scale} right   score {score:+z.2f}, 25% likely to be hyperpartisan" in shown
    assert re.search("left +center +right", shown)


def test_the_terminals_parts_add_up_with_the_tiny_ones_folded(stance, capsys):
    values = [0.5, -0.2, 0.008, 0.007, 0.005]
    parts = [{"value": value, "text": f"part {n}"} for n, value in enumerate(values)]
    show_explanation(stance.explain(TEXT) | {"parts": parts, "score": sum(values)})
    lines = re.findall(r"^  ([+-]\d.*)", capsys.readouterr().out, re.M)
    assert lines == ["+0.50  part 0", "-0.20  part 1", "+0.02  3 smaller parts", "+0.32  in all"]


def test_the_terminals_caveats_are_true_of_the_model(case, capsys):
    model, _, measures = case
    show_explanation(model.explain(TEXT))
    shown, is_learnt = " ".join(capsys.readouterr().out.split()), len(measures) == 2
    learnt = ("critical of Cory Booker", "Cory Booker left 5 critical", "slanted", "hyperpartisan")
    assert [words in shown for words in learnt] == [is_learnt] * 4
    assert [words in shown for words in ("word list", "writing alone")] == [not is_learnt] * 2
