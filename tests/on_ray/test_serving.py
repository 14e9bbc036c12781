"""One real `mean-ray serve`, over HTTP."""

import json
import os
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import requests

import mean_ray
from mean_ray.corpus.sample import sample_articles
from tests.answers import assert_same_answers
from tests.on_ray.processes import Command, free_port, wait_until

TOKEN = "a secret"
VERSION = {"model_version": "models:/sample/1"}
ROWS = [{"id": a.id, "title": a.title, "text": a.text} for a in sample_articles("test")][:24]


@pytest.fixture(scope="module")
def service(trained):
    port = free_port()
    arguments = ["mean-ray", "serve", "models:/sample@champion", "--port", port]
    (trained.folder / "mine.csv").write_text("title,type,side\nOdile Marsh,person,left")
    arguments += ["--knowledge", "mine.csv"]
    environment = trained.environment | {"MEAN_RAY_TOKEN": TOKEN}
    # Nothing may pass through a user's proxy, and this one never answers.
    proxy = socket.create_server(("127.0.0.1", 0))
    environment["https_proxy"] = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    with proxy, Command(arguments, trained.folder, environment) as command:
        command.wait_for("Serving at")
        command.port = port
        yield command
        if command.family() and not command.ended():
            command.process.terminate()
        assert command.finish().family() == []
        assert len(command.out.splitlines()) == 1
        ours = r"✓|Starting|[\d-]+ [\d:,]+ (INFO|WARNING|ERROR Lost a replica) "
        assert all(re.match(ours, line) for line in command.err.splitlines()), command.err
        assert "Serving version models:/sample/1" in command.err
        assert "401 Unauthorized: /v1/model" in command.err
        assert not Path(environment["OUTSIDE_CONTACTS"]).exists()


@pytest.fixture(scope="module")
def call(service):
    def call(path, token=TOKEN, **body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        url = f"http://127.0.0.1:{service.port}{path}"
        return requests.request("POST" if body else "GET", url, headers=headers, timeout=60, **body)

    return call


@pytest.fixture(scope="module")
def expected(trained):
    return [answer | VERSION for answer in mean_ray.load(trained.folder / "model").predict(ROWS)]


def test_concurrent_requests_each_get_their_own_answer(call, expected):
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda row: call("/v1/predict", json=row).json(), ROWS))
    assert_same_answers(answers, expected)
    assert all(answer["aspects"] for answer in answers)


def test_an_explanation_has_the_prediction(call, expected):
    explanation = call("/v1/explain", json=ROWS[0]).json()
    assert explanation["probabilities"] == pytest.approx(expected[0]["probabilities"], abs=1e-5)


def test_the_replicas_know_the_users_own_names(call):
    text = "Odile Marsh spoke about the budget for the coming year on Monday."
    (entity,) = call("/v1/explain", json={"text": text}).json()["entities"]
    assert (entity["name"], entity["side"]) == ("Odile Marsh", "left")


def test_a_refused_article_keeps_its_place_in_a_batch(call, expected):
    answers = call("/v1/batch", json={"articles": [ROWS[0], {"text": None}, ROWS[1]]}).json()
    refusal = {"id": "2", "error": "the article is empty"}
    assert_same_answers(answers["predictions"], [expected[0], refusal, expected[1]])


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("predict", lambda: {"json": {"title": "No text"}}, 422, "`text` or `html`"),
        ("predict", lambda: {"json": {"text": " "}}, 422, "empty"),
        ("predict", lambda: {"json": {"text": "a" * 1_000_001}}, 413, "1,000,000"),
        ("predict", lambda: {"data": b"{broken"}, 422, "JSON"),
        ("predict", lambda: {"data": b"[" * 100_000}, 400, "nested"),
        ("predict", lambda: {"data": b" " * 10_000_001}, 413, "10,000,000"),
        ("predict", lambda: {"data": iter([b" " * 1_000_001] * 10)}, 413, "10,000,000"),
        ("batch", lambda: {"json": {"articles": [{"text": "A."}] * 257}}, 422, "256"),
    ],
)
def test_a_bad_request_gets_its_cause(call, path, body, status, cause):
    response = call(f"/v1/{path}", **body())
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_odd_fields_are_read_as_python_reads_them(call, trained):
    row = {"text": "Half an emoji \ud83d", "id": "\ud83d", "headline": ROWS[0]["text"]}
    (expected,) = mean_ray.load(trained.folder / "model").predict(row)
    assert_same_answers([call("/v1/predict", json=row).json()], [expected | VERSION])


def test_an_article_and_its_answer_may_take_megabytes(call):
    large = "7" * 5_000_000
    assert call("/v1/predict", json=ROWS[0] | {"id": large}).json()["id"] == large


def test_a_killed_replica_loses_no_request(service, call, expected):
    replicas, answered = service.named("ray::ServeRepl"), []
    assert replicas

    def keep_asking():
        is_last = False
        while not is_last:
            is_last = not set(replicas) & set(service.family())
            answered.append(call("/v1/batch", json={"articles": ROWS}).json())

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(keep_asking)
        try:
            wait_until(lambda: answered or asking.done())
        finally:
            for replica in replicas:
                replica.kill()
    asking.result()
    for answers in answered:
        assert_same_answers(answers["predictions"], expected)


def test_the_service_describes_itself(call):
    model = call("/v1/model").json()
    assert (model["model"], model["labels"]) == ("models:/sample/1", ["left", "right"])
    paths = call("/openapi.json").json()["paths"]
    assert set(paths) == {"/v1/predict", "/v1/batch", "/v1/explain", "/v1/model", "/healthz"}
    assert call("/docs").ok


def test_only_the_page_and_the_health_check_need_no_token(call):
    assert "<title>mean-ray</title>" in call("/", token="wrong").text
    assert call("/healthz", token="wrong").json() == {"status": "ok"}
    assert call("/v1/model", token="wrong").status_code == 401
    assert call("/v1/predict", token="wrong", json=ROWS[0]).status_code == 401


def test_http_listens_on_loopback_and_only_replicas_beyond(service):
    listening = [
        (title, c.laddr) for title, c in service.sockets() if c.status == psutil.CONN_LISTEN
    ]
    assert {address.ip for _, address in listening if address.port == service.port} == {"127.0.0.1"}
    beyond = [title for title, address in listening if "127.0.0.1" not in address.ip]
    assert all(title.startswith("ray::ServeReplica") for title in beyond), beyond


def test_sigterm_to_the_whole_group_lets_an_open_request_finish(service, call):
    """The last test, as it stops the service."""

    def body():
        yield b'{"text": '
        assert call("/healthz").ok  # So the server has taken the connection before this one.
        os.killpg(service.process.pid, signal.SIGTERM)
        service.wait_for("Stopping")
        yield json.dumps(ROWS[0]["text"]).encode() + b"}"

    service.family()
    assert "label" in call("/v1/predict", data=body()).json()
    wait_until(service.ended)
