"""A large `mean-ray predict` on its private Ray, interrupted and taken up again."""

import json
import os
import shutil
import signal
import socket
from dataclasses import replace
from pathlib import Path

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.cli.main import main
from mean_ray.config.settings import configure
from mean_ray.storage import Location
from tests.answers import assert_same_answers
from tests.on_ray.processes import Command, bare_environment
from tests.spotlight_server import PERSON, SpotlightServer

STORY = "Story {} names Obama, who spoke about the budget on Monday."


class Stalling(SpotlightServer):
    """Keeps a worker in the second of three shards, and tells which articles were read."""

    stalls = True

    def reply_to(self, request):
        if self.stalls and request.form["text"] == STORY.format(300):
            self.closing.wait()
        return super().reply_to(request)


def test_predict_resumes_after_ctrl_c_with_each_article_once_in_order(
    small, tmp_path, monkeypatch, capfd
):
    bundle, cache = Bundle.load(Location.of(small.model)), tmp_path / "cache"
    config = configure(small.settings, {"linking.linker": "spotlight"})
    parts = replace(bundle.system.pretrained, config=config, aliases=None)
    Bundle(replace(bundle.system, pretrained=parts)).save(Location.of(tmp_path / "model"))
    rows = [{"id": f"n{n}", "text": "" if n == 5 else STORY.format(n)} for n in range(540)]
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, rows)))
    predict = ["predict", str(tmp_path / "model"), str(tmp_path / "news.jsonl"), "--json"]

    with Stalling({"Obama": ("Barack_Obama", PERSON)}) as spotlight, socket.socket() as no_cluster:
        no_cluster.bind(("127.0.0.1", 0))
        shared = {"MEAN_RAY_CACHE": str(cache), "MEAN_RAY_SPOTLIGHT_URL": spotlight.url}
        environment = bare_environment(tmp_path) | shared | {"MEAN_RAY_WORKERS": "2"}
        environment["RAY_ADDRESS"] = "{}:{}".format(*no_cluster.getsockname())
        with Command(["mean-ray", *predict], tmp_path, environment) as first:
            first.wait_for("33% done")
            assert first.named("ray::MapWorker")
            os.killpg(first.process.pid, signal.SIGINT)
            assert first.finish(expected=130).family() == []
        assert "Starting a private Ray" in first.err
        assert "Traceback" not in first.err
        assert not Path(environment["OUTSIDE_CONTACTS"]).exists()
        (work,) = cache.glob("unfinished-predictions/*")
        assert work.parent.stat().st_mode & 0o777 == 0o700
        assert {file.suffix for file in work.iterdir()} == {".jsonl"}  # No text stays behind.
        kept = {
            json.loads(line)["id"]
            for file in work.iterdir()
            for line in file.read_text().splitlines()
        }

        assert kept and "n300" not in kept

        shutil.rmtree(cache / "spotlight")
        spotlight.stalls = False
        spotlight.requests.clear()
        for name, value in shared.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("signal.signal", lambda *_: None)
        capfd.readouterr()
        assert main(predict) == 0
        answers = list(map(json.loads, capfd.readouterr().out.splitlines()))
        read_again = sorted(request.form["text"] for request in spotlight.requests)
        assert read_again == sorted(
            row["text"] for row in rows if row["text"] and row["id"] not in kept
        )
        assert_same_answers(answers, mean_ray.load(tmp_path / "model").predict(rows))
    printed = list(map(json.loads, first.out.splitlines()))
    assert printed == answers[: len(printed)]
    assert not work.exists()
