"""An encoder's files, from the Hugging Face Hub or from a folder."""

import hashlib
from contextlib import nullcontext
from pathlib import Path

from mean_ray.errors import MeanRayError
from mean_ray.progress import stage

# No pickle and no code.
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


def is_folder(name: str) -> bool:
    """By its spelling, so that a Hub name means the same from every folder."""
    return name.startswith(("/", ".", "~"))


def locate_encoder(name: str, revision: str = "") -> tuple[Path, str]:
    """Its folder, and the revision that pins it: a commit, or the digest of a folder's weights.

    A commit that is in the Hub's cache is found without the network.
    """
    if is_folder(name):
        folder = Path(name).expanduser().resolve()
        digest = _digest(folder)
        if revision not in ("", digest):
            raise MeanRayError(f"the encoder in {folder} is not the one this was trained with")
        return folder, digest

    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        is_cached = try_to_load_from_cache(name, "config.json", revision=revision or None)
        with nullcontext() if is_cached else stage(f"Downloading {name}"):
            found = snapshot_download(name, revision=revision or None, allow_patterns=_FILES)
    except Exception as error:  # The Hub's errors have no common base.
        raise MeanRayError(
            f"cannot get the encoder {name} from the Hugging Face Hub ({type(error).__name__}); "
            "check its name and the connection, or copy the Hub's cache from another machine"
        ) from error
    return Path(found), Path(found).name


def _digest(folder: Path) -> str:
    if not (files := sorted(folder.glob("model*.safetensors"))):
        raise MeanRayError(f"{folder} holds no encoder: it has no model.safetensors")
    checksum = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            checksum.update(hashlib.file_digest(file, "sha256").digest())
    return checksum.hexdigest()[:16]
