import gzip
import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest

from mean_ray.cli.main import main
from mean_ray.errors import MeanRayError
from mean_ray.resources.hub import locate_encoder
from mean_ray.resources.locate import NAMES, PIPELINES, cache_folder, locate
from mean_ray.resources.sources import SOURCES, Download, Source


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        # As Zenodo does, it refuses a client that goes by its library's name.
        is_named = self.headers["User-Agent"].startswith("mean-ray/")
        body = self.server.files.get(self.path[1:]) if is_named else None
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"") + self.server.withheld))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        """Leaves standard error to the progress bar."""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MEAN_RAY_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def server(cache, monkeypatch):
    """Every resource now comes from this server, and `toy` is one more."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.withheld = {"toy.zip": TOY}, [], 0
        url = f"http://127.0.0.1:{server.server_port}"
        for name, source in SOURCES.items():
            files = (download.address.rpartition("/")[2] for download in source.downloads)
            downloads = tuple(Download(f"{url}/{file}") for file in files)
            monkeypatch.setitem(SOURCES, name, replace(source, downloads=downloads))
        toy = Download(f"{url}/toy.zip", hashlib.sha256(TOY).hexdigest())
        monkeypatch.setitem(SOURCES, "toy", Source("toy", ("toy.txt",), (toy,)))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def zipped(files):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


def tarred(name, files):
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"{SOURCES[name].root}/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return sink.getvalue()


def publish(server, name, archive):
    server.files[SOURCES[name].downloads[0].address.rpartition("/")[2]] = archive


def publish_repository(server, name, files):
    publish(server, name, gzip.compress(tarred(name, files)))


def leftovers(cache):
    return [path.name for path in cache.iterdir() if path.suffix != ".lock"]


TOY = zipped({"toy.txt": "content"})


def test_downloads_once_with_progress_on_standard_error(server, cache, capsys):
    assert locate("toy") == locate("toy") == cache / "toy"
    assert (cache / "toy/toy.txt").read_text() == "content"
    assert server.asked == ["/toy.zip"]
    assert leftovers(cache) == ["toy"]
    output = capsys.readouterr()
    assert (output.out, "Downloading toy" in output.err) == ("", True)


def test_callers_at_the_same_time_share_one_download(server, cache):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(locate, ["toy"] * 4)) == {cache / "toy"}
    assert server.asked == ["/toy.zip"]


def test_what_a_killed_download_left_is_cleared(server, cache):
    (cache / ".toy.draft/unpacked").mkdir(parents=True)
    (cache / ".toy.draft/unpacked/half.txt").touch()
    assert [path.name for path in locate("toy").iterdir()] == ["toy.txt"]


@pytest.mark.parametrize(
    ("files", "withheld", "cause"),
    [
        ({}, 0, "HTTP 404"),
        ({"toy.zip": zipped({"toy.txt": "altered"})}, 0, "wrong checksum"),
        ({"toy.zip": TOY}, 10, "connection failed"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(
    server, cache, files, withheld, cause
):
    server.files, server.withheld = files, withheld
    with pytest.raises(MeanRayError, match=rf"^.*{cause}.*toy\.txt.*\$MEAN_RAY_DATA/toy/$"):
        locate("toy")
    assert leftovers(cache) == []


def test_an_unusable_cache_is_named(server, cache):
    cache.touch()
    with pytest.raises(MeanRayError, match="set MEAN_RAY_CACHE"):
        locate("toy")


def test_an_archive_cannot_write_outside_its_folder(server, cache):
    publish_repository(server, "basil", {"../../../escaped": b""})
    with pytest.raises(MeanRayError, match="cannot download basil"):
        locate("basil")
    assert leftovers(cache) == []


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", zipped({"other.xml": ""})])
def test_a_download_without_a_checksum_is_judged_by_its_contents(server, cache, body):
    for name in SOURCES["semeval:test"].contents:
        server.files[name.replace(".xml", ".zip")] = body
    with pytest.raises(MeanRayError, match="cannot download semeval:test"):
        locate("semeval:test")
    assert leftovers(cache) == []


def test_allsides_needs_every_test_article(server):
    files = {f"data/jsons/{number}.json": b"{}" for number in range(1299)}
    files["data/splits/media/test.tsv"] = b"ID\tbias\n" + b"".join(
        b"%d\t0\n" % number for number in range(1300)
    )
    publish_repository(server, "allsides", files)
    with pytest.raises(MeanRayError, match="not the expected"):
        locate("allsides")
    publish_repository(server, "allsides", files | {"data/jsons/1299.json": b"{}"})
    assert (locate("allsides") / "data/splits").is_dir()


@pytest.mark.parametrize(
    "contents", [("train.parquet", "test.parquet"), ("data/jsons", "data/splits")]
)
def test_the_data_folder_wins_in_either_layout(server, cache, tmp_path, monkeypatch, contents):
    monkeypatch.setenv("MEAN_RAY_DATA", str(tmp_path))
    for name in contents:
        (tmp_path / "allsides" / name).mkdir(parents=True)
    assert locate("allsides") == tmp_path / "allsides"
    assert not cache.exists()


def test_a_pipeline_is_unpacked_from_its_conda_package(server, cache):
    name = "en_core_web_sm"
    tar = tarred(name, dict.fromkeys(SOURCES[name].contents, b"content"))
    publish(server, name, zipped({"pkg-model.tar.zst": pa.compress(tar, "zstd", asbytes=True)}))
    assert (locate(name) / "meta.json").read_text() == "content"
    assert leftovers(cache) == [name]


def test_an_installed_pipeline_wins(server, tmp_path, monkeypatch):
    pipeline = tmp_path / "en_core_web_sm/en_core_web_sm-3.8.0"
    pipeline.mkdir(parents=True)
    for name in ("../__init__.py", *SOURCES["en_core_web_sm"].contents):
        (pipeline / name).touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert locate("en_core_web_sm") == pipeline


@pytest.mark.parametrize(
    ("preset", "needs"),
    [
        ("default", "en_core_web_sm en_core_web_lg"),
        ("contextual", "en_core_web_sm en_core_web_md distilbert/distilroberta-base"),
        ("bert", "en_core_web_sm en_core_web_lg google-bert/bert-base-cased"),
        ("vernon-glove", "bias-lexicon mpqa en_core_web_lg"),
        ("skip-thought", "sentence-transformers/all-MiniLM-L6-v2"),
        ("own.yaml", "en_core_web_sm"),
    ],
)
def test_fetching_a_preset_gets_all_that_it_needs(preset, needs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.yaml").write_text("vectors: glove.txt\nlinking.knowledge: [legislators]")
    asked = []
    for finder in ("locate.locate", "hub.locate_encoder"):
        monkeypatch.setattr(f"mean_ray.resources.{finder}", lambda n, *_: (asked.append(n), ""))
    assert main(["fetch", preset]) == 0
    assert sorted(asked) == sorted(needs.split())


def test_the_hub_is_told_who_asks(monkeypatch, tmp_path):
    told = {}
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, **given: told.update(given) or tmp_path
    )
    locate_encoder("someone/encoder")
    assert told["user_agent"].startswith("mean-ray/")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(MeanRayError, match="semeval:test, allsides"):
        locate("semevil")


def test_the_cache_is_the_users_by_default(monkeypatch):
    monkeypatch.delenv("MEAN_RAY_CACHE", raising=False)
    assert "mean-ray" in cache_folder().parts


def test_finding_a_fetched_resource_loads_no_network_library():
    locate("en_core_web_sm")
    script = (
        "import sys; from mean_ray.resources.locate import locate; locate('en_core_web_sm');"
        "print({'requests', 'rattler'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("name", [name for name in NAMES if name not in PIPELINES])
def test_the_real_corpora_are_recognised(real_data, name):
    assert SOURCES[name].is_in(real_data / SOURCES[name].folder)


@pytest.mark.parametrize("name", ["semeval:test", "basil", "legislators"])
def test_the_real_corpora_pass_their_content_checks(real_data, name):
    assert SOURCES[name].check(real_data / SOURCES[name].folder)
