"""A cell of any type as text, for a format that has no such type."""

import json
import math

from mean_ray.corpus.columns import storable


def as_text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple | dict | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return storable(str(value))
