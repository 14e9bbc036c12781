"""The routes, over real HTTP."""

import asyncio
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
import requests
from starlette.responses import Response

from mean_ray.corpus.sample import sample_articles
from mean_ray.explain.palette import colours
from mean_ray.serving import guard
from mean_ray.serving.work import Limits
from tests.answers import assert_same_answers
from tests.pages import PAGE, TEXT
from tests.serving.server import post, served

ARTICLE = next(iter(sample_articles("test")))
ROW = {"id": "007", "title": ARTICLE.title, "text": f"🌉 {ARTICLE.text}"}


def versioned(answers, predictor):
    return [answer | {"model_version": predictor.description["digest"]} for answer in answers]


def test_an_explanation_is_the_one_that_python_gives(url, predictor):
    explanation = post(url, "explain", ROW).json()
    assert [explanation] == versioned([predictor.explain(ROW)], predictor)
    assert explanation["aspects"]
    assert all(ROW["text"][s["start"] : s["end"]] == s["text"] for s in explanation["sentences"])


def test_a_page_stands_in_for_the_text_on_every_route(url, predictor):
    page, text = {"id": "p", "html": PAGE}, {"id": "p", "title": "Bridge wins vote", "text": TEXT}
    first, last = versioned(predictor.predict([ROW, text]), predictor)
    assert [post(url, "explain", page).json()] == versioned([predictor.explain(text)], predictor)
    assert_same_answers([post(url, "predict", page).json()], [last])
    answers = post(url, "batch", {"articles": [ROW, {"html": "<p></p>"}, page]}).json()
    refusal = {"id": "2", "error": "the page holds no article text"}
    assert_same_answers(answers["predictions"], [first, refusal, last])


@pytest.mark.parametrize("route", ["predict", "explain"])
@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: {"title": "No text"}, 422, "give `text` or `html`"),
        (lambda: {"text": "Too short."}, 422, "too short"),
        (lambda: {"html": "<html></html>"}, 422, "no article text"),
        (lambda: {"text": "a" * 1_000_001}, 413, "1,000,000"),
        (lambda: {"html": PAGE, "title": "a" * 1_000_000}, 413, "1,000,000"),
        (lambda: {"html": " " * 10_000_001}, 413, "10,000,000"),
    ],
)
def test_a_bad_article_gets_its_cause(url, route, body, status, cause):
    response = post(url, route, body())
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_url_is_never_fetched(url):
    with socket.create_server(("127.0.0.1", 0)) as site:
        link = f"http://127.0.0.1:{site.getsockname()[1]}/story"
        for field in ("url", "html", "text"):
            assert post(url, "explain", {field: link}).status_code == 422
        site.setblocking(False)
        with pytest.raises(BlockingIOError):
            site.accept()


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (lambda: b"{broken", 422, "invalid JSON at character 1"),
        (lambda: b"[]", 422, "must be a JSON object"),
        (lambda: b'{"text": ' + b"[" * 100_000, 400, "nested too deeply"),
        (lambda: b'{"text": "caf\xe9"}', 400, "not UTF-8"),
        (lambda: b'{"text": ' + b"1" * 10_000 + b"}", 400, "number that is too long"),
    ],
)
def test_a_malformed_body_gets_its_cause(url, body, status, cause):
    headers = {"Content-Type": "application/json"}
    response = requests.post(f"{url}/v1/predict", body(), headers=headers, timeout=60)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_malformed_article_fails_no_other_in_its_batch(url, predictor):
    bad = [{"id": "a", "text": ["no"]}, {"title": "No text"}, 7, {"text": "a" * 1_000_001}]
    *refusals, last = post(url, "batch", {"articles": [*bad, ROW]}).json()["predictions"]
    assert [refusal["id"] for refusal in refusals] == ["a", "2", "3", "4"]
    causes = ("text: Input should be", "`text` or `html`", "JSON object", "1,000,000")
    assert all(cause in one["error"] for cause, one in zip(causes, refusals, strict=True))
    assert_same_answers([last], versioned(predictor.predict(ROW), predictor))


def unfinished_upload(url, chunks):
    """A chunked request whose end never comes."""
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    headers = {"Content-Type": "application/json", "Transfer-Encoding": "chunked"}
    connection.request("POST", "/v1/predict", headers=headers)
    for chunk in chunks:
        connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk))
    return closing(connection)


def test_a_chunked_body_is_refused_before_it_ends(url):
    with unfinished_upload(url, [b" " * 1_000_001] * 10) as connection:
        assert connection.getresponse().status == 413


def test_a_body_that_stalls_is_timed_out(predictor):
    with (
        served(predictor, limits=Limits(timeout_seconds=0.05)) as url,
        unfinished_upload(url, [b"{"]) as connection,
    ):
        assert connection.getresponse().status == 408


def test_large_bodies_share_a_budget_that_small_ones_are_outside(url, monkeypatch):
    monkeypatch.setattr(guard, "MOST_BYTES_IN_ALL", 300_000)
    with unfinished_upload(url, [b" " * 400_000]) as connection:
        response = connection.getresponse()
        assert (response.status, response.headers["Retry-After"]) == (429, "1")
    assert post(url, "predict", ROW | {"padding": " " * 200_000}).ok
    monkeypatch.setattr(guard, "MOST_BYTES_IN_ALL", 0)
    assert post(url, "predict", ROW).ok


@pytest.mark.parametrize(
    ("address", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200), ("::1", 200)]
)
def test_without_a_token_only_loopback_is_answered(address, status):
    """No socket is opened: the guard is only told which address the request came to."""
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "path": "/v1/model", "headers": [], "server": (address, 8000)}
    asyncio.run(guard.Guard(Response(), None, 60)(scope, None, send))
    assert sent[0]["status"] == status


def test_with_a_token_only_the_page_is_open(predictor):
    with served(predictor, "secret") as url:
        page = requests.get(url, timeout=60)
        assert "default-src &#39;none&#39;" in page.text
        assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
        assert post(url, "explain", ROW).status_code == 401
        assert requests.get(f"{url}/v1/model", timeout=60).status_code == 401
        assert requests.get(f"{url}/metrics", timeout=60).status_code == 401
        headers = {"Authorization": "Bearer secret"}
        model = requests.get(f"{url}/v1/model", headers=headers, timeout=60).json()
        assert model["colours"] == colours(["left", "right"])
