"""Whether a report ranks outlets as published ratings do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from scipy.stats import spearmanr

from benchmarks.measuring_sets import Rated, predictor_of, rated
from mean_ray.corpus.dates import read_date
from mean_ray.explain.report.estimates import means_by, without_story_effects
from mean_ray.explain.report.findings import FEWEST_TO_RANK
from mean_ray.explain.report.stories import group_stories, terms_of
from mean_ray.systems.attribution import Attribution

MODEL = "leaning"
RATINGS = ("Far Left", "Left", "Lean Left", "Center", "Lean Right", "Right", "Far Right")


def measure() -> dict[str, Any]:
    predictor = predictor_of(MODEL)
    result: dict[str, Any] = {"model": MODEL}
    for name in ("adfontes", "stories-2025"):
        articles = [one for one in rated(name) if not one.article.refusal]
        attributions = (predictor.attribute(one.article) for one in articles)
        result[name] = agreement(articles, attributions)
    return result


def agreement(articles: Sequence[Rated], attributions: Iterable[Attribution]) -> dict[str, Any]:
    """Spearman's correlation over the outlets that a report ranks, with its own stories."""
    read = [(one.prediction["score"], terms_of(one.document.tokens)) for one in attributions]
    scores, outlets = [score for score, _ in read], [one.article.outlet for one in articles]
    dates = [read_date(one.row.get("date") or "").month_first for one in articles]
    days = [date.toordinal() if date else None for date in dates]
    stories = group_stories([terms for _, terms in read], days)
    ours = {
        "score": means_by(outlets, without_story_effects(scores, outlets, stories)),
        "plain_score": means_by(outlets, scores),
    }
    ratings = defaultdict(list)
    for article, row in articles:
        rating = row["score"] if "score" in row else RATINGS.index(row["rating"])
        ratings[article.outlet].append(rating)
    ranked = [outlet for outlet, own in ratings.items() if len(own) >= FEWEST_TO_RANK]
    unseen = {article.outlet for article, row in articles if row.get("unseen")}

    def among(chosen: list[str | None]) -> dict[str, float]:
        theirs = [fmean(ratings[outlet]) for outlet in chosen]
        return {"outlets": len(chosen)} | {
            name: round(float(spearmanr([own[one].mean for one in chosen], theirs).statistic), 3)
            for name, own in ours.items()
        }

    groups = {"all": ranked, "unseen": [outlet for outlet in ranked if outlet in unseen]}
    return {name: among(chosen) for name, chosen in groups.items() if chosen}
