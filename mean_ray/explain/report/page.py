"""The report as one HTML file. The plots are SVG in its templates, so they reflow on a phone."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mean_ray import __version__
from mean_ray.config.settings import configure
from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.tables import storable
from mean_ray.explain.documents import colours
from mean_ray.explain.report.tally import CLOSE_CALL, Findings, Outlet
from mean_ray.systems import profile_of

_SHOWN = {"outlets": 20, "entities": 15, "lemma_rows": 8, "lemmas": 5, "extremes": 5}
# With fewer articles, a share or a tone is drawn faint, and a tone has no dot at all.
_FEWEST = {"share": 10, "tone": 3}
_PERIOD_FORMS = {4: ("%Y", "%Y"), 7: ("%Y-%m", "%b %Y"), 10: ("%Y-%m-%d", "%d %b %Y")}


def render(findings: Findings, corpus: str, model: Mapping[str, Any], tables: str) -> bytes:
    """`model` is a predictor's description, and `tables` the name of the tables' folder."""
    templates = Environment(
        loader=PackageLoader("mean_ray.explain", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "percent": _percent, "period": _period}
    templates.tests["url"] = is_url
    templates.globals |= {
        "labels": findings.tally.labels,
        "colours": colours(findings.tally.labels),
        "shown": _SHOWN,
        "fewest": _FEWEST,
    }
    profile = profile_of(configure(model["settings"]))
    page = templates.get_template("report.html").render(
        **vars(findings),
        source=corpus,
        # A report gets passed on, and its author's folders are nobody's business.
        name=PurePosixPath(corpus).name or corpus,
        model=model,
        finds_names=profile.links_names,
        has_aspects=profile.has_aspects,
        ends=_ends(findings),
        tables=tables,
        close_call=CLOSE_CALL,
        version=__version__,
    )
    return storable("\n".join(filter(str.strip, page.splitlines()))).encode()


def _ends(findings: Findings) -> list[Outlet]:
    """The sizeable outlets with the least and the most of the first label, if they differ."""
    label = findings.tally.labels[0]
    sizeable = [one for one in findings.outlets if one.articles >= _FEWEST["share"]]
    sizeable.sort(key=lambda one: one.share(label))
    differ = sizeable and sizeable[0].share(label) < sizeable[-1].share(label)
    return [sizeable[0], sizeable[-1]] if differ else []


def _percent(share: float) -> str:
    """Only none and all are 0% and 100%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _period(iso: str) -> str:
    written, shown = _PERIOD_FORMS[len(iso)]
    return datetime.strptime(iso, written).strftime(shown).lstrip("0")
