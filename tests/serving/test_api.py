"""The routes, over real HTTP."""

import asyncio
import base64
import gzip
import re
import socket
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests
from starlette.responses import Response

from mean_ray.corpus.sample import sample_articles
from mean_ray.explain.documents import colours
from mean_ray.serving import guard, listener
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


def test_a_file_stands_in_for_the_text_or_gets_its_cause(url, predictor):
    export = (Path(__file__).parents[1] / "corpus/cases/nexis-export.txt").read_bytes()
    files = {
        "../../a.txt": TEXT.encode("utf-16"),
        "a.txt.gz": gzip.compress(TEXT.encode()),
        "a.csv": b"id,text\n1,Words\n",
        "b.txt": export,
        "c.txt": b"",
    }
    given = [{"id": k, "file_base64": base64.b64encode(v).decode()} for k, v in files.items()]
    body = {"articles": [*given, {"file_base64": "é!"}]}
    answer, *refusals = post(url, "batch", body).json()["predictions"]
    expected = predictor.predict({"id": "../../a.txt", "text": TEXT})
    assert_same_answers([answer], versioned(expected, predictor))
    assert [refusal["error"].partition(";")[0] for refusal in refusals] == [
        "a.txt.gz is gzipped",
        "a.csv is a table or a feed",
        "b.txt holds several articles",
        "the article is empty",
        "file_base64 is not Base64",
    ]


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
    asyncio.run(guard.Guard(Response(), None, 60, guard.Traffic())(scope, None, send))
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


@pytest.mark.parametrize("path", ["/", "/v1/model"])
def test_without_a_token_only_a_loopback_name_is_answered(url, path):
    def status(host):
        return requests.get(f"{url}{path}", headers={"Host": host}, timeout=60).status_code

    own = ("localhost", "LocalHost:8000", "127.0.0.1:1", "[::1]:8000")
    foreign = ("news.example", "localhost.example:8000", "127.0.0.1.example", "0.0.0.0", "[", "")
    assert [status(host) for host in own] == [200] * len(own)
    assert [status(host) for host in foreign] == [403] * len(foreign)


def test_the_scheme_is_read_in_any_case_and_the_token_exactly(predictor):
    offers = {"bearer secret": 200, "BEARER  secret": 200, "Bearer SECRET": 401, "secret": 401}
    with served(predictor, "secret") as url:
        for offer, status in offers.items():
            headers = {"Authorization": offer, "Host": "news.example"}
            response = requests.get(f"{url}/v1/model", headers=headers, timeout=60)
            assert response.status_code == status


@pytest.mark.parametrize("before", [b"", b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"])
def test_a_client_that_never_ends_its_headers_is_dropped(url, monkeypatch, before):
    monkeypatch.setattr(listener, "HEADER_SECONDS", 0.2)
    monkeypatch.setattr(listener, "KEEP_ALIVE_SECONDS", 0.2)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as client:
        client.sendall(before + b"GET / HTTP/1.1\r\nPadding: ")
        with pytest.raises(ConnectionError):
            for _ in range(600):
                client.sendall(b"a")
                time.sleep(0.05)


def test_the_docs_need_no_web_and_can_take_a_token(predictor):
    with served(predictor, "secret") as url:
        links = re.findall(r'(?:src|href)="(.*?)"', requests.get(f"{url}/docs", timeout=60).text)
        assert links
        assert all(link[0] == "/" and requests.get(url + link, timeout=60).ok for link in links)
        schema = requests.get(f"{url}/openapi.json", timeout=60).json()
    (name,) = schema["paths"]["/v1/predict"]["post"]["security"][0]
    assert schema["components"]["securitySchemes"][name]["scheme"] == "bearer"
