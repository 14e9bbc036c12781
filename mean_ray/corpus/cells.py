"""A cell of any type as text, for a format that has no such type."""

import json
import math
import re

from mean_ray.corpus.columns import storable

_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?%?")


def as_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple | dict | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return storable(str(value))


def never_a_formula(value: object) -> str:
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
