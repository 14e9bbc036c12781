"""Overload, time-outs and faults, with a real model that the test can hold up or trip."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Timer

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.sample import sample_articles
from mean_ray.serving import batching, guard, replica
from mean_ray.serving.batching import FairQueue, Job, QueuedRequest
from mean_ray.serving.work import Batch, Limits
from tests.on_ray.processes import wait_until
from tests.serving.server import LocalReplica, metric, post, served

ARTICLE = next(iter(sample_articles("test")))
ROW = {"text": ARTICLE.text}
HELD = ROW | {"id": "held"}


class Rigged:
    """Waits at an article with the id "held", and fails, quoting it, at one with the id "bad"."""

    def __init__(self, predictor):
        self.predictor, self.description = predictor, predictor.description
        self.holding, self.released, self.seen = Event(), Event(), []

    def predict(self, articles):
        for article in articles:
            self.seen.append(article.id)
            if article.id == "bad":
                raise ValueError(article.text)
            if article.id == "held":
                self.holding.set()
                assert self.released.wait(120)
        return self.predictor.predict(articles)


@pytest.fixture
def rigged(predictor, monkeypatch):
    # So that nothing else is sent while a batch is held.
    monkeypatch.setattr(batching, "BATCHES_A_REPLICA", 1)
    return Rigged(predictor)


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "mean_ray.serving")
    return lambda: [one.message for one in caplog.records if one.name == "mean_ray.serving"]


@contextmanager
def holding(rigged, url, body):
    """Yields a pool for further requests. On leaving, the held batch must be answered in full."""
    with ThreadPoolExecutor() as pool:
        held = pool.submit(post, url, "batch", {"articles": body})
        try:
            assert rigged.holding.wait(120)
            yield pool
        finally:
            rigged.released.set()
        assert all("label" in answer for answer in held.result().json()["predictions"])


def test_overload_is_refused_while_the_work_still_waits(rigged):
    with served(rigged, limits=Limits(queue_seconds=0.001)) as url:
        with holding(rigged, url, [HELD] * 40):
            response = post(url, "predict", ROW)
            assert response.status_code == 429
            assert int(response.headers["Retry-After"]) >= 1
            assert "busy" in response.json()["error"]
            assert post(url, "predict", {"text": "a" * 1_000_001}).status_code == 413
        assert post(url, "predict", ROW).ok


def test_open_requests_are_bounded(rigged, monkeypatch):
    monkeypatch.setattr(guard, "MOST_REQUESTS", 1)
    with served(rigged) as url, holding(rigged, url, [HELD]):
        assert post(url, "predict", ROW).status_code == 429
        assert requests.get(f"{url}/healthz", timeout=60).ok


def test_a_huge_article_holds_up_no_other(rigged):
    huge = HELD | {"text": ARTICLE.text * (50_000 // len(ARTICLE.text) + 1)}
    with served(rigged) as url, holding(rigged, url, [huge]):
        assert post(url, "predict", ROW).ok


def test_an_article_that_trips_the_model_fails_alone_and_stays_out_of_the_log(rigged, lines):
    bad = ROW | {"id": "bad"}
    with served(rigged) as url:
        answers = post(url, "batch", {"articles": [ROW, bad, ROW, ROW]}).json()["predictions"]
        assert post(url, "predict", bad).status_code == 500
    assert ["label" in answer for answer in answers] == [True, False, True, True]
    assert "ValueError at test_queueing.py" in answers[1]["error"]
    failed = f"An article failed: {answers[1]['error']}"
    assert lines() == [failed, failed, "500 Internal Server Error: /v1/predict from 127.0.0.1"]
    assert ARTICLE.text[:30] not in failed


def test_each_refusal_is_a_line_that_holds_nothing_of_the_clients(url, lines):
    post(url, "predict", ROW)
    post(url, "Quixotically", ROW)
    post(url, "batch", {"articles": [ROW, {"text": "Quixotically"}]})
    assert lines() == ["404 Not Found: other from 127.0.0.1", "Refused 1 of a batch's 2 articles"]


def test_a_fault_in_the_gateway_is_json_and_quotes_nothing(url, lines, monkeypatch):
    monkeypatch.setattr(batching, "admissible", lambda article: {}[article.text])
    response = post(url, "predict", ROW)
    assert (response.status_code, list(response.json())) == (500, ["error"])
    assert "KeyError" in lines()[0]
    assert ARTICLE.text[:30] not in str(lines())


def test_stopping_waits_for_the_open_requests(rigged, monkeypatch):
    """The server's clock is hurried, so that any limit on the wait would pass at once."""
    with ThreadPoolExecutor() as pool, served(rigged, limits=Limits(1e6, 1e6)) as url:
        held = pool.submit(post, url, "predict", HELD)
        assert rigged.holding.wait(120)
        monkeypatch.setattr(asyncio, "timeout", lambda s, real=asyncio.timeout: real(s and s / 1e3))
        Timer(0.8, rigged.released.set).start()
    assert "label" in held.result().json()


def test_health_waits_for_no_busy_replica_and_tells_of_a_lost_one(predictor):
    class Busy(LocalReplica):
        async def describe(self):
            while self.running:
                await asyncio.sleep(0.01)
            raise ConnectionError

    busy = Busy(predictor)
    with served(busy, replica=lambda own: own) as url:
        try:
            assert requests.get(f"{url}/healthz", timeout=30).ok
        finally:
            busy.running = 0
        wait_until(lambda: requests.get(f"{url}/healthz", timeout=30).status_code == 503)


def test_a_large_request_is_checked_beside_the_event_loop(url, monkeypatch):
    checking, may_finish, real = Event(), Event(), batching.admissible

    def slowly(article):
        checking.set()
        may_finish.wait(60)
        return real(article)

    monkeypatch.setattr(batching, "admissible", slowly)
    with ThreadPoolExecutor() as pool:
        large = pool.submit(post, url, "batch", {"articles": [{"text": "a" * 60_000}]})
        assert checking.wait(60)
        assert requests.get(f"{url}/healthz", timeout=30).ok
        may_finish.set()
    assert large.result().ok


def test_an_article_that_brings_replicas_down_fails_alone(predictor):
    class Fragile(LocalReplica):
        async def run(self, batch):
            if any(article.id == "fatal" for article in batch.items):
                raise ConnectionError
            return await super().run(batch)

    fatal = ROW | {"id": "fatal"}
    with served(predictor, replica=Fragile) as url:
        answers = post(url, "batch", {"articles": [ROW, fatal, ROW, ROW]}).json()["predictions"]
        assert ["label" in answer for answer in answers] == [True, False, True, True]
        assert metric(url, "retries_total") == 3
        response = post(url, "predict", fatal)
        assert (response.status_code, response.headers["Retry-After"]) == (503, "10")


def test_a_request_that_waits_too_long_gets_504_and_is_never_run(rigged):
    short = {"id": "late", "text": "The Senate passed the bill on Monday after a long debate."}
    with served(rigged, limits=Limits(1000, 0.5)) as url:
        with holding(rigged, url, [HELD | {"padding": " " * 50_000}] * 40):
            response = post(url, "predict", short)
        assert response.status_code == 504
        assert "no answer within" in response.json()["error"]
    assert "late" not in rigged.seen


def test_a_client_that_leaves_takes_its_articles_along(rigged):
    with served(rigged) as url, holding(rigged, url, [HELD] * 40):
        with pytest.raises(requests.Timeout):
            post(url, "predict", ROW | {"id": "left"}, timeout=(60, 0.1))
        wait_until(lambda: metric(url, "requests_total", status="499"))
    assert "left" not in rigged.seen


def test_a_batch_that_never_ends_marks_its_replica(rigged, monkeypatch):
    monkeypatch.setattr(replica, "_STUCK", Limits(timeout_seconds=-1000))
    local = LocalReplica(rigged)
    with served(local, replica=lambda own: own) as url, holding(rigged, url, [HELD]):
        assert local.worker.is_stuck
    assert not local.worker.is_stuck


def test_a_batch_waits_even_for_one_that_was_cancelled():
    started, may_finish, finished = Event(), Event(), []

    class Held:
        def run(self, batch):
            started.set()
            if batch.task == "explain":
                may_finish.wait(60)
            finished.append(batch.task)

    async def race():
        worker = replica.Worker()
        explaining = asyncio.create_task(worker.run(Held(), Batch("explain", False, [], 0)))
        await asyncio.to_thread(started.wait, 60)
        explaining.cancel()
        predicting = asyncio.create_task(worker.run(Held(), Batch("predict", False, [], 0)))
        await asyncio.wait([predicting], timeout=0.05)
        may_finish.set()
        await predicting

    asyncio.run(race())
    assert finished == ["explain", "predict"]


def test_metrics_count_requests_batches_and_labels(predictor):
    (answer,) = predictor.predict(ROW)
    with served(predictor) as url:
        post(url, "batch", {"articles": [ROW] * 6})
        post(url, "predict", {"text": "Too short."})
        requests.get(f"{url}/made-up", timeout=60)
        assert metric(url, "labels_total", label=answer["label"]) == 6
        assert metric(url, "batch_articles_sum") == 6 > metric(url, "batch_articles_count")
        assert metric(url, "requests_total", route="/v1/predict", status="422") == 1
        assert metric(url, "requests_total", route="other", status="404") == 1
        assert metric(url, "request_seconds_count", route="/v1/batch") == 1


@given(st.lists(st.integers(1, 20), min_size=1, max_size=8), st.integers(1, 10))
def test_requests_take_turns_and_the_wait_is_foreseen(sizes, most):
    queue, size = FairQueue(), sizes[-1]
    for request, count in enumerate(sizes):
        foreseen = queue.seconds_ahead_of(count)
        queue.add(QueuedRequest(Job((turn, request), 0, None) for turn in range(count)))
    order = []
    while queue:
        order += [job.item for job in queue.take(most, 1000)]
    assert order == sorted((turn, request) for request, n in enumerate(sizes) for turn in range(n))
    others = order.index((size - 1, len(sizes) - 1)) - (size - 1)
    assert foreseen == pytest.approx(others * 0.01)
