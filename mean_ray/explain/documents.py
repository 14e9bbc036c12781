"""The page and the saved explanation, each one HTML document, and the labels' colours."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import cycle
from typing import Any

from jinja2 import Environment, FunctionLoader

from mean_ray.answers import Explanation


def page(most_file_bytes: int) -> str:
    """The same for every model, so that it can be shown to someone without the token."""
    data = {
        "examples": [_asset("example-slanted.txt"), _asset("example-plain.txt")],
        "mostBytes": most_file_bytes,
    }
    return _document("page", data, title="mean-ray", connect="'self'")


def explanation_file(
    explanations: Sequence[Explanation], origin: Mapping[str, str] | None = None
) -> str:
    """One article, or two side by side. `origin` is shown above them, each fact by its name."""
    data = {"explanations": explanations, "colours": colours([*explanations[0]["probabilities"]])}
    title = " | ".join(one["title"] or one["id"] for one in explanations)
    return _document("saved", data, title, connect="'none'", origin=origin)


def _document(name: str, data: dict[str, Any], title: str, connect: str, **shown: Any) -> str:
    style = _asset("base.css") + _asset("view.css")
    script = "".join(_asset(f"{part}.js") for part in ("view", "view-tables", name))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        f"connect-src {connect}; img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )
    templates = Environment(loader=FunctionLoader(_asset), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {}  # Sorting would change the labels' order.
    return templates.get_template(f"{name}.html").render(
        title=title, policy=policy, style=style, script=script, data=data, **shown
    )


def _asset(name: str) -> str:
    return (files("mean_ray.explain") / "assets" / name).read_text(encoding="utf-8")


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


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
