"""The models that come with the package."""

from pathlib import Path

READY_MADE = ("hyperpartisan", "leaning", "hyperpartisan-fast", "leaning-fast")
FOLDER = Path(__file__).parents[1] / "ready"


def ready_made(model: str) -> Path | None:
    """The folder that a name stands for. A model of the user's own by that name comes first."""
    if model in READY_MADE and not (Path(model) / "bundle.json").is_file():
        return FOLDER / model
    return None
