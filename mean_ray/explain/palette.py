"""A colour for each label, the same on the page and in reports."""

from collections.abc import Sequence
from itertools import cycle

# Hues chosen for colour-blind readers, mid-toned so that they show on light and dark paper.
_BLUE, _VERMILION, _GREY = "#2f7cc4", "#d5512b", "#8b8d92"
_COLOURS = (_BLUE, _VERMILION, "#169c78", "#c76fa3", "#d9a013", "#62b6e8", "#7356b8", _GREY)

_CUSTOMARY = {
    "left": _BLUE,
    "right": _VERMILION,
    "center": _GREY,
    "centre": _GREY,
    # Neither red nor blue, which would suggest a side.
    "hyperpartisan": "#d98511",
    "mainstream": "#2b8a9e",
}


def colours(labels: Sequence[str]) -> dict[str, str]:
    """As `#rrggbb`. Beyond eight labels they repeat, so always show a label's name as well."""
    taken = {_CUSTOMARY.get(label.lower()) for label in labels}
    free = cycle([colour for colour in _COLOURS if colour not in taken])
    return {label: _CUSTOMARY.get(label.lower()) or next(free) for label in labels}
