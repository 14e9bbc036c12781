"""Download, check and unpack a resource, so that its folder is complete or absent."""

import hashlib
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import rattler
import requests
from filelock import FileLock
from rattler import package_streaming
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from mean_ray.errors import MeanRayError
from mean_ray.resources import USER_AGENT
from mean_ray.resources.sources import Download, Source

_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 20


class _BadDownload(Exception):
    """What arrived, if anything, is not what was asked for."""


def fetch(name: str, source: Source, target: Path) -> None:
    """Fill `target`. Of several processes that ask at once, one downloads and the rest wait."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(f".{target.name}.lock")):
            if not source.is_in(target):
                _fill(name, source, target)
    except (_BadDownload, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise MeanRayError(f"cannot download {name} ({error}); {_by_hand(source)}") from error
    except OSError as error:
        raise MeanRayError(
            f"cannot keep {name} in {target.parent} ({error.strerror or error}); "
            "set MEAN_RAY_CACHE to a writable folder with room for it"
        ) from error


def _fill(name: str, source: Source, target: Path) -> None:
    # Under the lock the name can be fixed, so what a killed download left is cleared here.
    draft = target.with_name(f".{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    unpacked = draft / "unpacked"
    unpacked.mkdir(parents=True)
    try:
        for download in source.downloads:
            file = draft / (download.name or download.address.rpartition("/")[2])
            _save(name, download, file)
            _unpack(file, unpacked)
        root = unpacked / source.root
        if not _is_sound(source, root):
            raise _BadDownload("its contents are not the expected ones")
        shutil.rmtree(target, ignore_errors=True)
        root.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _is_sound(source: Source, folder: Path) -> bool:
    try:
        return source.is_in(folder) and (source.check is None or source.check(folder))
    except FileNotFoundError:
        return False


def _url(download: Download) -> str:
    base = rattler.Channel(download.channel).base_url if download.channel else ""
    return base + download.address


def _save(name: str, download: Download, file: Path) -> None:
    checksum = hashlib.sha256()
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    try:
        url, headers = _url(download), {"User-Agent": USER_AGENT}
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise _BadDownload(f"HTTP {response.status_code}")
            size = int(response.headers.get("Content-Length", 0)) or None
            with Progress(*columns, console=Console(stderr=True)) as bar, file.open("wb") as sink:
                task = bar.add_task(f"Downloading {name}", total=size)
                for chunk in response.iter_content(_CHUNK_BYTES):
                    sink.write(chunk)
                    checksum.update(chunk)
                    bar.advance(task, len(chunk))
    except requests.RequestException as error:
        raise _BadDownload(f"the connection failed: {type(error).__name__}") from error
    if download.sha256 not in (None, checksum.hexdigest()):
        raise _BadDownload(f"{file.name} has the wrong checksum")


def _unpack(file: Path, folder: Path) -> None:
    if file.suffix == ".conda":
        package_streaming.extract(file, folder)
    elif file.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
    elif file.name.endswith(".tar.gz"):
        with tarfile.open(file) as tar:
            tar.extractall(folder, filter="data")
    else:
        file.rename(folder / file.name)


def _by_hand(source: Source) -> str:
    data = os.environ.get("MEAN_RAY_DATA")
    folder = Path(data or "$MEAN_RAY_DATA") / source.folder
    urls = " and ".join(_url(download) for download in source.downloads)
    origin = f"{source.root}/ in {urls}" if source.root else urls
    advice = f"put {', '.join(source.contents)} (from {origin}) in {folder}/"
    return advice if data else f"set MEAN_RAY_DATA to a folder and {advice}"
