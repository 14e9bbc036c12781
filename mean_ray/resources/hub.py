"""An encoder's files, from the Hugging Face Hub or from a folder."""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path

from mean_ray.errors import MeanRayError
from mean_ray.progress import stage
from mean_ray.resources import USER_AGENT

PINNED = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "distilbert/distilroberta-base": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/distiluse-base-multilingual-cased-v1": (
        "826fee3d516ebb14987355af373f5b69101c7006"
    ),
}

_WEIGHTS = "model*.safetensors"
# No pickle and no code.
_FILES = ["*.json", "*.txt", "*.model", _WEIGHTS, f"*_Dense/{_WEIGHTS}"]
_PLAIN = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


def is_folder(name: str) -> bool:
    """By its spelling, so that a Hub name means the same from every folder."""
    return name.startswith(("/", ".", "~"))


def locate_encoder(name: str, revision: str = "") -> tuple[Path, str]:
    """Its folder, and the revision that pins it: a commit, or the digest of a folder's files.

    A commit that is in the Hub's cache is found without the network.
    """
    if is_folder(name):
        folder = Path(name).expanduser().resolve()
        digest = _digest(folder)
        if revision not in ("", digest):
            raise MeanRayError(f"the encoder in {folder} is not the one this was trained with")
        return folder, digest

    revision = revision or PINNED.get(name, "")
    if found := _cached(name, revision):
        return found, revision

    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    snapshot = partial(snapshot_download, name, revision=revision or None, allow_patterns=_FILES)
    if revision:
        # Otherwise the Hub's client goes online even for files that it has.
        with suppress(OSError, ValueError):
            return (found := Path(str(snapshot(local_files_only=True)))), found.name
    try:
        with stage(f"Fetching {name}"), disable_progress_bars():
            return (found := Path(str(snapshot(user_agent=USER_AGENT)))), found.name
    except Exception as error:  # The Hub's errors have no common base.
        raise MeanRayError(
            f"cannot get the encoder {name} from the Hugging Face Hub ({type(error).__name__}); "
            "check its name and the connection, or copy the Hub's cache from another machine"
        ) from error


def _cached(name: str, commit: str) -> Path | None:
    """A plain model that is whole. Importing the Hub's client would take a tenth of a start."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", commit)
    is_whole = all((folder / file).exists() for file in _PLAIN)
    return folder if commit and is_whole and not (folder / "modules.json").exists() else None


def _digest(folder: Path) -> str:
    if not any(folder.glob(_WEIGHTS)):
        raise MeanRayError(f"{folder} holds no encoder: it has no model.safetensors")
    checksum = hashlib.sha256()
    for path in sorted(path for pattern in _FILES for path in folder.glob(pattern)):
        with path.open("rb") as file:
            checksum.update(hashlib.file_digest(file, "sha256").digest())
    return checksum.hexdigest()[:16]
