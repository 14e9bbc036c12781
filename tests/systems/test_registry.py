import re
from pathlib import Path

import pytest
import requests

import mean_ray
from mean_ray.cli.main import main
from mean_ray.systems import REGISTRY, Entry
from tests.answers import assert_same_answers
from tests.serving.server import served
from tests.systems.regression.articles import articles

pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def test_a_new_system_takes_one_file_and_one_line(monkeypatch, capsys):
    entry = Entry("tests.systems.toy:WordVotes", "tests.systems.toy:CountWords")
    monkeypatch.setitem(REGISTRY, "toy", entry)

    mean_ray.train(articles(48, seed=0), "model", settings={"system": "toy"})
    model, unseen = mean_ray.load("model"), articles(6, seed=1)
    answers = model.predict(unseen)
    assert [answer["label"] for answer in answers] == [one.label for one in unseen]
    assert "Naive Bayes" in Path("model/README.md").read_text()

    loud = max(model.explain(unseen[0])["sentences"], key=lambda one: one["weight"])
    assert (loud["favours"], "disgraceful" in loud["text"]) == ("angry", True)
    assert Path(mean_ray.report(model, unseen, "report.html")[0]).exists()
    Path("one.txt").write_text(unseen[0].text)
    assert main(["predict", "model", "one.txt"]) == 0
    assert "angry" in capsys.readouterr().out

    with served(model) as url:
        body = {"articles": [{"id": one.id, "text": one.text} for one in unseen]}
        results = requests.post(f"{url}/v1/batch", json=body, timeout=60).json()["predictions"]
    assert_same_answers([{key: one[key] for key in answers[0]} for one in results], answers)


def test_an_unknown_system_names_the_known_ones():
    with pytest.raises(
        mean_ray.MeanRayError, match="system must be networks or stance or features"
    ):
        mean_ray.train("sample", "model", settings={"system": "forest"})


def test_only_a_systems_own_code_and_recipes_import_it():
    package = Path(mean_ray.__file__).parent
    asking = re.compile(r"from mean_ray\.systems\.(networks|regression)|\.system [!=]= ")
    rooms = {
        file.relative_to(package).parts[0]
        for file in package.rglob("*.py")
        if asking.search(file.read_text())
    }
    assert rooms == {"systems", "training"}
