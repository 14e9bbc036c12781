"""The verbs that need no Ray, and all that must fail before it starts."""

import json
import shutil
import socket

import pytest
import ray

import mean_ray
from mean_ray.cli.main import main
from mean_ray.corpus.sample import sample_articles
from tests.answers import assert_same_answers

STORY = "The council voted on the budget for the coming year in round"


@pytest.fixture(autouse=True)
def files(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    rows = "".join(f"{STORY} {n}.,{'ab'[n % 2]}\n" for n in range(20))
    for name, content in {
        "good.csv": f"text,label\n{rows}",
        "no-text.csv": "story,label\nOne.,a\n",
        "no-labels.csv": f"text\n{STORY} one.\n{STORY} two.\n",
        "one-class.csv": f"text,label\n{STORY} one.,a\n{STORY} two.,A\n",
        "rare.csv": f"text,label\n{rows}{STORY} nil.,c\n",
        "gap.csv": f"text,label\n{rows},a\n",
        "empty.txt": "\n",
    }.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "folder").mkdir()
    shutil.copy("good.csv", "folder")
    shutil.copytree(small.model, "model")
    shutil.copytree(small.model, "damaged")
    (tmp_path / "damaged/weights.safetensors").write_bytes(b"")
    shutil.copytree(small.corpus.folder.path, "partial")
    (tmp_path / "partial/articles/000001.parquet").unlink()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train god.csv --out new", "did you mean good.csv"),
        ("train no-text.csv --out new", "text"),
        ("train no-labels.csv --out new", "has no labels"),
        ("train one-class.csv --out new", "only one class"),
        ("train rare.csv --out new", "too few different articles labelled 'c'"),
        ("train gap.csv --out new", "id '21': the article is empty"),
        ("train good.csv --out model", "already exists"),
        ("train good.csv --out new --set model.wdth=3", "did you mean model.width"),
        ("train good.csv --out new --preset paper", "paper-semeval"),
        ("train good.csv --out new --register a/b", "cannot name a model"),
        ("train good.csv --out new --promote", "needs --register"),
        ("train good.csv --out new --pretrained model", "no pretrained.json"),
        ("train good.csv --out new --set pretrain.wikipedia2vec=no.pkl", "no local Wikipedia2Vec"),
        ("train good.csv --out new --set linking.linker=spotlight", "MEAN_RAY_SPOTLIGHT_URL"),
        ("train good.csv --out good.csv/new", "good.csv"),
        ("train good.csv --out runtime_resources/working_dir_files/job/new", "Ray deletes"),
        ("train folder --out folder/new", "read as articles"),
        ("train good.csv --out new --set linking.knowledge=s3://a:b@c/d.csv", "credentials"),
        ("score model empty.txt --out new", "the article is empty"),
        ("train partial --out new", "1 of its 2 shards"),
        ("prepare good.csv --out partial", "already exists"),
        ("pretrain good.csv --out good.csv", "already exists"),
        ("tune good.csv --out new --space no.yaml", "no file"),
        ("score model good.csv --out damaged", "already exists"),
        ("evaluate model no-labels.csv", "no article has a label"),
        ("evaluate models:/x@champion good.csv", "no model registry"),
        ("predict damaged good.csv", "weights.safetensors has changed"),
        ("predict nowhere good.csv", "no model at"),
        ("predict model empty.txt", "the article is empty"),
        ("predict model good.csv --out empty.txt", "already exists"),
        ("predict model good.csv --out new.txt", "must end in one of .csv"),
        ("predict model - -", "only once"),
        ("train no-text.csv --out new --text-column story", "too short to judge"),
        ("serve damaged", "is damaged"),
        ("serve model --host 0.0.0.0", "MEAN_RAY_TOKEN"),
        ("fetch semevel", "choose from"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, cause, tmp_path, capsys):
    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = snapshot()
    assert main(command.split()) == 1
    lines = [line for line in capsys.readouterr().err.splitlines() if "Evaluating" not in line]
    assert len(lines) == 1
    assert lines[0].startswith("error: ")
    assert cause in lines[0]
    assert snapshot() == before


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "model", "--port", str(taken.getsockname()[1])]) == 1
    assert "cannot listen on 127.0.0.1" in capsys.readouterr().err


def test_predict_writes_a_json_line_for_each_article_in_order(capfd):
    assert main(["predict", "model", "sample:test", "empty.txt", "--json"]) == 0
    printed = capfd.readouterr()
    *answers, refusal = map(json.loads, printed.out.splitlines())
    assert_same_answers(answers, mean_ray.load("model").predict(sample_articles("test")))
    assert refusal == {"id": "empty.txt", "error": "the article is empty"}
    assert "Refused 1 of 161" in printed.err


def test_an_id_stays_text_on_the_terminal(tmp_path, capsys):
    (tmp_path / "odd.jsonl").write_text(json.dumps({"id": "[red]\x1b[2J", "text": STORY}))
    assert main(["predict", "model", "odd.jsonl"]) == 0
    assert capsys.readouterr().out.startswith("[red]\\x1b[2J: ")


def test_evaluate_reads_a_prepared_corpus_like_its_source(small, capsys):
    assert main(["evaluate", "model", "sample", "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["n"], figures["intervals"]["resampled"]) == (480, "outlets")
    assert main(["evaluate", "model", small.corpus.folder.path]) == 0
    assert f"Accuracy {figures['accuracy']:.1%}" in capsys.readouterr().out


def test_a_tracking_server_that_is_down_is_named_without_its_password(monkeypatch, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*deaf.getsockname())
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:secret@{address}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        assert main(["predict", "models:/news@champion", "good.csv"]) == 1
    message = capsys.readouterr().err
    assert address in message
    assert "secret" not in message
