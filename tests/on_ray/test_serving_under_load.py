"""`serve/local.yaml` under load, overload and faults. The tests share one service, in order."""

import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Event

import joblib
import psutil
import pytest
import requests
import yaml

import mean_ray
from mean_ray.corpus.sample import sample_articles
from tests.answers import assert_same_answers
from tests.on_ray.processes import ROOT, Command, bare_environment, free_port, wait_until
from tests.serving.server import metric, post
from tests.serving.versions import ALIAS, BROKEN, FIRST, SECOND, Registry

SECRET = "Quixotically"
ROWS = [{"id": a.id, "text": f"{SECRET}, {a.text} " * 4} for a in sample_articles("test")][:32]
PATIENCE = 400
ENSEMBLE = "ray::ServeReplica:mean-ray:Ensemble"

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="two replicas need two CPUs")


class Service:
    def __init__(self, command, url, registry):
        self.command, self.url, self.registry = command, url, registry
        self.expected = {
            (version, answer["id"]): answer | {"model_version": version}
            for version in (FIRST, SECOND)
            for answer in mean_ray.load(registry.folders[version]).predict(ROWS)
        }
        self.answers = []

    def ask(self, rows):
        """The response, whose answers must be those of the versions that they name."""
        if len(rows) == 1:
            response = post(self.url, "predict", rows[0])
        else:
            response = post(self.url, "batch", {"articles": rows})
        if response.ok:
            answers = response.json().get("predictions", [response.json()])
            pairs = zip(answers, rows, strict=True)
            keys = [(answer["model_version"], row["id"]) for answer, row in pairs]
            assert_same_answers(answers, [self.expected[key] for key in keys])
            self.answers += [version for version, _ in keys]
        return response

    @contextmanager
    def under_load(self):
        """Four clients keep asking, and not one of their requests may fail."""
        stop = Event()

        def client(size):
            for turn in count():
                response = self.ask(ROWS[turn % 24 :][:size])
                assert response.ok, response.text
                # Single articles cost the proxy more than a replica, and would slow every start.
                if stop.wait(0.2 if size == 1 else 0):
                    return

        with ThreadPoolExecutor() as pool:
            self.clients = [pool.submit(client, size) for size in (1, 1, 8, 8)]
            try:
                yield
            finally:
                stop.set()
        for finished in self.clients:
            finished.result()

    def wait_until(self, condition):
        def is_met():
            for client in self.clients:
                if client.done():
                    client.result()  # Raises what stopped it.
            return condition()

        wait_until(is_met, PATIENCE)

    def wait_for_answers(self):
        """The versions of the next forty."""
        start = len(self.answers)
        self.wait_until(lambda: len(self.answers) >= start + 40)
        return set(self.answers[start:])

    def replicas(self):
        time.sleep(0.3)  # Each count is a question to Serve's controller.
        return metric(self.url, "replicas")

    def processes(self, *titles):
        found = []
        for process in self.command.family():
            with suppress(psutil.NoSuchProcess):
                found += [process] if " ".join(process.cmdline()).startswith(titles) else []
        return found

    def description(self):
        return requests.get(f"{self.url}/v1/model", timeout=120).json()


@pytest.fixture(scope="module")
def service(small, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("under-load"), free_port()
    registry = Registry(small.model, folder)
    config = yaml.safe_load((ROOT / "serve/local.yaml").read_text())
    config["http_options"]["port"] = port
    changes = {"model": ALIAS, "max_replicas": 2, "queue_seconds": 3, "downscale_seconds": 4}
    config["applications"][0]["args"] |= changes
    (folder / "serve.yaml").write_text(yaml.safe_dump(config))
    environment = bare_environment(folder) | {"MLFLOW_TRACKING_URI": registry.uri}
    arguments = [sys.executable, Path(__file__).with_name("serve_run.py"), "serve.yaml"]
    with Command(arguments, folder, environment) as command:
        service = Service(command, f"http://127.0.0.1:{port}", registry)

        def is_up():
            assert not command.ended(), command.err
            with suppress(requests.ConnectionError):
                return requests.get(f"{service.url}/healthz", timeout=PATIENCE).ok

        wait_until(is_up, PATIENCE, lambda: command.err)
        yield service
        command.family()
        command.process.send_signal(signal.SIGINT)
        wait_until(command.ended)
        assert not Path(environment["OUTSIDE_CONTACTS"]).exists()


def test_load_adds_a_replica(service):
    wait_until(lambda: service.replicas() == 1)
    with service.under_load():
        service.wait_until(lambda: service.replicas() == 2)
        assert service.wait_for_answers() == {FIRST}


def test_moving_the_alias_rolls_out_with_no_failed_request(service):
    with service.under_load():
        service.wait_until(lambda: service.replicas() == 2)
        service.registry.promote(SECOND)
        service.wait_until(lambda: service.wait_for_answers() == {SECOND})


def test_a_killed_replica_loses_nothing_and_its_successor_shuns_a_broken_model(service):
    with service.under_load():
        service.wait_until(lambda: service.replicas() == 2)
        service.registry.promote(BROKEN)
        service.wait_until(lambda: "rejected" in service.description())
        start = len(service.answers)
        victim, _ = service.processes(ENSEMBLE)
        victim.kill()
        service.wait_until(lambda: service.replicas() == 1)
        service.wait_until(lambda: service.replicas() == 2)
        service.wait_for_answers()
    assert set(service.answers[start:]) == {SECOND}
    assert service.description()["model"] == SECOND


def test_at_five_times_capacity_all_is_answered_or_refused_and_memory_is_flat(service):
    def flood(interval):
        """Sends at a steady rate, whatever comes back, until twenty-five have been refused."""
        sent, deadline = [], time.monotonic() + PATIENCE
        while sum(one.done() and not one.result().ok for one in sent) < 25:
            assert time.monotonic() < deadline, "nothing is refused"
            sent.append(pool.submit(service.ask, ROWS))
            time.sleep(interval)
        return sent

    def megabytes():
        processes = service.processes("ray::ServeReplica", "ray::ProxyActor")
        return {process.pid: process.memory_info().rss / 1e6 for process in processes}

    with ThreadPoolExecutor(256) as pool:
        started = time.monotonic()
        assert all(response.ok for response in pool.map(service.ask, [ROWS[:16], ROWS[16:]]))
        interval = (time.monotonic() - started) / 5
        sent = flood(interval)
        first = megabytes()
        sent += flood(interval) + flood(interval)
        last = megabytes()
    responses = [one.result() for one in sent]
    assert {response.status_code for response in responses} == {200, 429}
    for refused in (response for response in responses if not response.ok):
        assert int(refused.headers["Retry-After"]) >= 1
        assert "busy" in refused.json()["error"]
    assert max(last[pid] - first[pid] for pid in first.keys() & last.keys()) < 50
    assert metric(service.url, "waiting_articles") == 0


def test_quiet_removes_the_replica_and_the_metrics_still_hold_all_its_answers(service):
    wait_until(lambda: service.replicas() == len(service.processes(ENSEMBLE)) == 1)
    assert service.ask(ROWS[:1]).ok
    for version, answers in Counter(service.answers).items():
        assert metric(service.url, "labels_total", model_version=version) == answers


def test_no_log_holds_any_article_text(service):
    page = f"<html><body><p>{SECRET}</p></body></html>"
    for body in ({"text": SECRET}, {"text": [SECRET]}, {"html": page}, {"html": f"\0{SECRET}<"}):
        assert post(service.url, "predict", body).status_code == 422
    assert post(service.url, "explain", ROWS[0]).ok
    (head,) = service.command.named("gcs_server")
    (folder,) = (a.partition("=")[2] for a in head.cmdline() if a.startswith("--log_dir="))
    logs = [
        file.read_text(errors="replace") for file in Path(folder).rglob("*.*") if file.is_file()
    ]
    assert any("Not rolling out" in log for log in logs)
    assert not any(SECRET in log for log in [*logs, service.command.out, service.command.err])
