"""How long whole commands take beside `predict`, from a new process to the last file written.

MEAN_RAY_MOST_ARTICLES lowers the largest size, as in `MEAN_RAY_MOST_ARTICLES=1000`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus

SIZES = {"leaning-fast": (1, 100, 10_000), "leaning": (1, 100)}
SHORT_CHARACTERS = 500
OUT = {"predict": "answers.csv", "evaluate": None, "report": "report.html", "explain": None}


def measure() -> dict[str, Any]:
    most = int(os.environ.get("MEAN_RAY_MOST_ARTICLES", max(map(max, SIZES.values()))))
    long = list(islice((one for one in open_corpus("allsides") if not one.refusal), most))
    short = [replace(one, text=one.text[:SHORT_CHARACTERS].rpartition(" ")[0]) for one in long]
    articles, result = {"short": short, "long": long}, dict[str, Any]()
    for model, sizes in SIZES.items():
        compare(model, long[:1], ["predict"])  # Fills the caches.
        result[model] = {
            f"{size} {length}": compare(model, [*islice(cycle(articles[length]), size)])
            for size, length in product(sorted({min(size, most) for size in sizes}), articles)
        }
    result["ratio"] = max(
        cell[f"{verb}_over_predict"]
        for cells in result.values()
        for cell, verb in product(cells.values(), ("evaluate", "report"))
    )
    result["method"] = (
        "Wall seconds of one run each, on AllSides training articles in JSON Lines: whole, or "
        f"their first {SHORT_CHARACTERS} characters. `ratio` is the worst beside `predict`."
    )
    return result


def compare(model: str, articles: list[Article], verbs: Sequence[str] = ()) -> dict[str, float]:
    verbs = verbs or [verb for verb in OUT if verb != "explain" or len(articles) == 1]
    with TemporaryDirectory() as folder:
        data = Path(folder) / "news.jsonl"
        data.write_text("".join(f"{json.dumps(asdict(one))}\n" for one in articles))
        seconds = {verb: _seconds(verb, model, data) for verb in verbs}
    ratios = {f"{verb}_over_predict": seconds[verb] / seconds["predict"] for verb in verbs[1:]}
    return {name: round(figure, 2) for name, figure in (seconds | ratios).items()}


def _seconds(verb: str, model: str, data: Path) -> float:
    options = ["--out", str(data.with_name(out))] if (out := OUT[verb]) else []
    command = [sys.executable, "-m", "mean_ray", verb, model, str(data), *options]
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"{verb} failed: {ended.stderr}")
    return time.perf_counter() - start
