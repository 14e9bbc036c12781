"""The routes, over real HTTP."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import requests

from mean_ray.corpus import columns
from mean_ray.corpus.pages import article_from_html
from mean_ray.corpus.sample import sample_articles
from mean_ray.explain.palette import colours
from mean_ray.serving.turns import TakingTurns
from tests.answers import assert_same_answers
from tests.pages import PAGE, TEXT
from tests.serving.server import served

ARTICLE = next(iter(sample_articles("test")))
ROW = {"id": "007", "title": ARTICLE.title, "text": f"🌉 {ARTICLE.text}"}


def post(url, route, body):
    return requests.post(f"{url}/v1/{route}", json=body, timeout=60)


def test_an_explanation_is_the_one_that_python_gives(url, predictor):
    explanation = post(url, "explain", ROW).json()
    assert explanation == predictor.explain(ROW)
    assert explanation["aspects"]
    assert all(ROW["text"][s["start"] : s["end"]] == s["text"] for s in explanation["sentences"])


def test_a_page_stands_in_for_the_text_on_every_route(url, predictor):
    page, text = {"id": "p", "html": PAGE}, {"id": "p", "title": "Bridge wins vote", "text": TEXT}
    assert post(url, "explain", page).json() == predictor.explain(text)
    assert_same_answers([post(url, "predict", page).json()], predictor.predict(text))
    answers = post(url, "batch", {"articles": [ROW, {"html": "<p></p>"}, page]}).json()
    first, last = predictor.predict([ROW, text])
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


def test_others_are_answered_while_a_page_is_read(url, monkeypatch):
    started, may_finish = Event(), Event()

    def held(html):
        started.set()
        assert may_finish.wait(60)
        return article_from_html(html)

    monkeypatch.setattr(columns, "article_from_html", held)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(post, url, "predict", {"html": PAGE})
        assert started.wait(60)
        assert post(url, "predict", ROW).ok
        may_finish.set()
        assert slow.result().ok


def test_a_batch_waits_even_for_an_explanation_that_was_cancelled():
    started, may_finish, calls = Event(), Event(), []

    class Held:
        def explain(self, article):
            started.set()
            may_finish.wait(60)
            calls.append("explain")

        def predict(self, articles):
            calls.append("predict")

    async def race():
        turns = TakingTurns(Held())
        explaining = asyncio.create_task(turns.explain(ARTICLE))
        await asyncio.to_thread(started.wait, 60)
        explaining.cancel()
        predicting = asyncio.create_task(turns.predict([ARTICLE]))
        await asyncio.wait([predicting], timeout=0.05)
        may_finish.set()
        await predicting

    asyncio.run(race())
    assert calls == ["explain", "predict"]


def test_with_a_token_only_the_page_is_open(predictor):
    with served(predictor, "secret") as url:
        page = requests.get(url, timeout=60)
        assert "default-src &#39;none&#39;" in page.text
        assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
        assert post(url, "explain", ROW).status_code == 401
        assert requests.get(f"{url}/v1/model", timeout=60).status_code == 401
        headers = {"Authorization": "Bearer secret"}
        model = requests.get(f"{url}/v1/model", headers=headers, timeout=60).json()
        assert model["colours"] == colours(["left", "right"])
