"""The page and the saved explanation: each one HTML document that loads nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader

from mean_ray.answers import Explanation
from mean_ray.corpus.pages import MAX_PAGE_BYTES
from mean_ray.explain.palette import colours


def page() -> str:
    """The same for every model, so that it can be shown to someone without the token."""
    data = {
        "examples": [_asset("example-slanted.txt"), _asset("example-plain.txt")],
        "mostBytes": MAX_PAGE_BYTES,
    }
    return _document("page", data, title="mean-ray", connect="'self'")


def explanation_file(explanations: Sequence[Explanation]) -> str:
    """One article, or two side by side."""
    data = {"explanations": explanations, "colours": colours([*explanations[0]["probabilities"]])}
    title = " | ".join(one["title"] or one["id"] for one in explanations)
    return _document("saved", data, title, connect="'none'")


def _document(name: str, data: dict[str, Any], title: str, connect: str) -> str:
    style = _asset("base.css") + _asset("view.css")
    script = _asset("view.js") + _asset(f"{name}.js")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        f"connect-src {connect}; img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )
    templates = Environment(loader=FunctionLoader(_asset), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {}  # Sorting would change the labels' order.
    return templates.get_template(f"{name}.html").render(
        title=title, policy=policy, style=style, script=script, data=data
    )


def _asset(name: str) -> str:
    return (files("mean_ray.explain") / "assets" / name).read_text(encoding="utf-8")


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
