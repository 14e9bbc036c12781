"""Folders that are complete or absent: files, and a manifest with their checksums."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

Files = dict[str, bytes]

_UNFINISHED = ".mean-ray-unfinished"


def fingerprint(*parts: Any) -> str:
    """A short name for these values, so that changed ones never meet old results."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def require_free(folder: Location) -> None:
    if folder.is_occupied() and not (folder.is_dir() and (folder / _UNFINISHED).exists()):
        raise MeanRayError(f"{folder} already exists; choose another --out, or remove it")
    if folder.is_in_ray_job:
        raise MeanRayError("Ray deletes a job's own folder; give --out an absolute path or a URI")
    if folder.is_local:
        above = next(parent for parent in Path(folder.path).parents if parent.exists())
        if not (above.is_dir() and os.access(above, os.W_OK)):
            raise MeanRayError(f"cannot write {folder}: {above} is not a writable folder")


@dataclass(frozen=True)
class Format:
    noun: str
    manifest: str
    version: int

    def holds(self, folder: Location) -> bool:
        return folder.is_dir() and (folder / self.manifest).exists()

    def write_manifest(self, folder: Location, manifest: Mapping[str, Any]) -> None:
        (folder / self.manifest).write_json({"format": self.version, **manifest})

    def read_manifest(self, folder: Location) -> dict[str, Any]:
        if not folder.exists():
            raise MeanRayError(f"there is no {self.noun} at {folder}")
        if not self.holds(folder):
            raise MeanRayError(f"{folder} is not a {self.noun}: it has no {self.manifest}")
        try:
            manifest = dict((folder / self.manifest).read_json())
            version = int(manifest.pop("format"))
        except (ValueError, TypeError, KeyError) as error:
            raise self._damaged(folder, f"{self.manifest} is unreadable") from error
        if version > self.version:
            raise MeanRayError(f"{folder} has format {version}, which needs a newer mean-ray")
        return manifest

    def require_free_or_begun(self, folder: Location, key: str) -> None:
        """For a folder that fills up piece by piece: only the same job may go on in it."""
        if not (self.holds(folder) and self.read_manifest(folder).get("key") == key):
            require_free(folder)

    def write(self, folder: Location, manifest: Mapping[str, Any], files: Files) -> None:
        require_free(folder)
        content = {**manifest, "files": {name: _sha256(data) for name, data in files.items()}}
        # Only a new folder on a disk can be renamed into place. In any other the manifest goes
        # last, and until then a marker lets the next attempt start over.
        with (
            folder.drafted()
            if folder.is_local and not folder.exists()
            else nullcontext(folder) as draft
        ):
            (draft / _UNFINISHED).write_bytes(b"")
            for name, data in files.items():
                (draft / name).write_bytes(data)
            self.write_manifest(draft, content | {"digest": fingerprint(content)})
            (draft / _UNFINISHED).remove()

    def read(self, folder: Location) -> tuple[dict[str, Any], Files]:
        manifest = self.read_manifest(folder)
        content = {name: value for name, value in manifest.items() if name != "digest"}
        if manifest.get("digest") != fingerprint(content):
            raise self._damaged(folder, f"{self.manifest} has changed")
        files = {}
        for name, checksum in manifest["files"].items():
            if not (folder / name).exists():
                raise self._damaged(folder, f"{name} is missing")
            files[name] = (folder / name).read_bytes()
            if _sha256(files[name]) != checksum:
                raise self._damaged(folder, f"{name} has changed")
        return manifest, files

    def _damaged(self, folder: Location, cause: str) -> MeanRayError:
        return MeanRayError(f"the {self.noun} at {folder} is damaged: {cause}")


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
