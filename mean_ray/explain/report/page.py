"""The report as one HTML file: its findings in words, and the data that its script draws."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from mean_ray import __version__
from mean_ray.corpus.tables import storable
from mean_ray.explain.documents import colours
from mean_ray.explain.report.evidence import Evidence
from mean_ray.explain.report.findings import FEWEST_TO_RANK, Coverage, Findings
from mean_ray.explain.report.tables import WORKBOOK
from mean_ray.explain.report.tally import CLOSE_CALL
from mean_ray.resources.ready import FOLDER
from mean_ray.systems import Profile

# Among many names, one would seem to divide the outlets by chance alone.
_LEADING_NAMES = 5
# What a section of a card says of its articles, and then their accuracy.
_ACCURACY = r"(?:(?!\n## ).)*?\| This model \| (?P<accuracy>[\d.]+)"
_TEST = (
    r"scores the (?P<articles>[\d,]+) articles of `(?P<corpus>\w+).*? (?P<unseen>[\d,]+) are from"
)
_RATED = r"## Articles rated one by one\n.*?(?P<articles>\d[\d,]*) articles"


class Model(NamedTuple):
    """`description` is a predictor's. `name` is empty if the user gave none."""

    name: str
    profile: Profile
    description: Mapping[str, Any]

    @property
    def ready_made(self) -> str | None:
        digest = self.description["digest"]
        stored = {
            at.parent.name: json.loads(at.read_bytes()) for at in FOLDER.glob("*/bundle.json")
        }
        return next((name for name in stored if stored[name]["digest"] == digest), None)

    @property
    def test(self) -> dict[str, str] | None:
        """A ready-made model's figures on its test set, which only its card holds."""
        return self._in_card(_TEST)

    @property
    def rated(self) -> dict[str, str] | None:
        """Those on articles that have ratings of their own, where the test has their outlets'."""
        return self._in_card(_RATED)

    def _in_card(self, section: str) -> dict[str, str] | None:
        card = (FOLDER / name / "README.md").read_text("utf-8") if (name := self.ready_made) else ""
        found = re.search(section + _ACCURACY, card, re.DOTALL)
        return found.groupdict() if found else None


def render(findings: Findings, corpus: str, model: Model, tables: str) -> bytes:
    """`corpus` and `tables` are the names of the input and of the tables' folder."""
    templates = Environment(
        loader=PackageLoader("mean_ray.explain", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "percent": "{:.0%}".format, "signed": _signed}
    compact = {"separators": (",", ":"), "ensure_ascii": False}
    templates.policies["json.dumps_kwargs"] = compact
    tally, evidence = findings.tally, Evidence(findings)
    script = (files("mean_ray.explain") / "assets" / "report.js").read_text("utf-8")
    palette = colours(tally.labels)
    page = templates.get_template("report.html").render(
        findings=findings,
        evidence=evidence,
        data=evidence.data() | {"colours": [palette[label] for label in tally.labels]},
        predicted=Counter(one.label for one in tally.judged),
        leading=_leading(evidence),
        colours=palette,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        name=corpus,
        model=model,
        tables=tables,
        workbook=WORKBOOK,
        fewest=FEWEST_TO_RANK,
        close_call=CLOSE_CALL,
        version=__version__,
    )
    return storable(page).encode()


def _leading(evidence: Evidence) -> list[Coverage]:
    """The names that were asked for; or else the main one on which outlets differ most surely."""

    def gap(coverage: Coverage) -> float:
        if not (ends := coverage.ends()):
            return -2
        return (coverage.tones[ends[1]].low or 0) - (coverage.tones[ends[0]].high or 0)

    findings = evidence.findings
    if asked := dict.fromkeys(names[0] for names in findings.followed.values() if names):
        return [findings.coverage[name] for name in asked]
    return sorted(evidence.names[:_LEADING_NAMES], key=gap, reverse=True)[:1]


def _signed(figure: float) -> str:
    return f"{figure:+z.2f}".replace("-", "−").replace("+0.00", "0.00")
