"""The ready-made `leaning` on articles that people rated one by one, and on two sets by outlet."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, cast

import numpy as np

from benchmarks.intervals import Column, Resampler, rank_correlation, with_interval
from benchmarks.measuring_sets import Rated, ad_fontes, is_here, predictor_of, rated, remembering
from benchmarks.ready_made import ReadyMade, comparison, tfidf_answers
from mean_ray.answers import Answer
from mean_ray.entities.camps import CAMP_SIDES
from mean_ray.entities.documents import Document
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.paired import paired_difference
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import LEANINGS

_RATINGS = {"far left": -3, "left": -2, "lean left": -1, "center": 0}
_RATINGS |= {name.replace("left", "right"): -value for name, value in _RATINGS.items()}

MODEL = ReadyMade(
    name="leaning",
    corpus="allsides",
    headline="macro_f1",
    about=(
        "It learnt from AllSides' ratings of outlets; "
        "from model-labelled ratings of articles from Baly et al. 2020 (Apache-2.0) and "
        "SemEval-2019 (Kiesel et al. 2019, CC BY 4.0); and from sentences of NewsMTSC (Hamborg and "
        "Donnay 2021, MIT), of Anno-lexical (Horych et al. 2025, MIT) and model-written ones. No "
        "article is from a test outlet. `make leaning` rebuilds the model and this card."
    ),
    limits=(
        "Left and right mean what they do in US politics. It learnt from text up to 2023.",
        "Blame for someone counts toward the other side, even when it comes from their own.",
        "Someone who attacks or mocks another is often read as criticised too.",
        "AllSides labels outlets, so its test set calls many straight reports `left` or `right`.",
    ),
)


def measure(model: ReadyMade = MODEL) -> dict[str, Any]:
    if not (is_here("adfontes") and is_here("stories-2025")):
        return model.measure()
    own, stories = by_article(model.name, ad_fontes(unseen=True)), _stories(model.name)
    sections = {"Articles rated one by one": _section(own), "News of 2025": _news(stories)}
    result = model.measure(sections) | {"ratio": own["spearman"]["model"]["value"]}
    return result | {"ad_fontes": own, "stories": stories}


def _section(own: dict[str, Any]) -> str:
    spearman = {name: _bracketed(figure) for name, figure in own["spearman"].items()}
    return (
        f"Ad Fontes Media's analysts rated these {own['model']['n']:,} articles (Spinde et al. "
        "2023), mostly of 2020 and 2021. Their outlets are neither in the training text nor among "
        "those that settings were chosen on. `center` is a rating within ±6. The method is that of "
        f"the test below.\n\n{comparison(own)}\n"
        f"- Spearman between `score` and the rating: {spearman['model']}. TF-IDF has "
        f"{spearman['tfidf']}; the lead is {spearman['over_tfidf']}\n"
        f"- That falls by {spearman['over_without_sides']} when nobody has a side, and by "
        f"{spearman['over_shuffled_sides']} when sides are dealt at random"
    )


def _news(own: dict[str, Any]) -> str:
    spearman = {name: _bracketed(figure) for name, figure in own["spearman"].items()}
    return (
        f"On {own['n']:,} articles of August 2025, many not about the US, Spearman between `score` "
        f"and Ground News' rating of the outlet is {spearman['model']}. TF-IDF has "
        f"{spearman['tfidf']}; the difference is {spearman['over_tfidf']}."
    )


def _bracketed(figure: dict[str, Any]) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(figure["value"], *figure["interval"])


def by_article(name: str, sample: Sequence[Rated]) -> dict[str, Any]:
    """Intervals resample outlets, and differences are paired."""
    predictor, articles = predictor_of(name), [one.article for one in sample]
    ours, theirs = predictor.predict(articles), tfidf_answers("allsides", articles)
    truth = np.array([one.row["score"] for one in sample])
    resampled = Resampler(np.array([article.outlet for article in articles]))
    scores = {"model": _scores(ours), "tfidf": _scores(theirs), **_ablations(name, sample)}
    spearman = {name: resampled(rank_correlation, own, truth) for name, own in scores.items()}
    leads = {f"over_{name}": spearman["model"] - own for name, own in list(spearman.items())[1:]}
    return {
        "spearman": {name: with_interval(own) for name, own in (spearman | leads).items()},
        "model": _brief(evaluate(zip(articles, ours, strict=True), LEANINGS, predictor.seen)),
        "tfidf": _brief(evaluate(zip(articles, theirs, strict=True), LEANINGS)),
        "difference": paired_difference(zip(articles, ours, theirs, strict=True), LEANINGS),
    }


def _scores(answers: Sequence[Answer]) -> Column:
    return np.array([cast(dict[str, float], answer).get("score", 0.0) for answer in answers])


def _ablations(name: str, sample: Sequence[Rated]) -> dict[str, Column]:
    """The scores when nobody has a side, and when those who have one are dealt one at random."""
    system = cast(Stance, remembering(name).system).loaded("fp32")
    annotate, rng = system.annotator(None, ()), Random(0)
    dealt = dict[str, Any]()

    def score(document: Document, shuffles: bool) -> float:
        own = system.reading(document).sides
        for name in filter(own.get, own):
            dealt.setdefault(name, rng.choice(("left", "right")))
        sides = {name: dealt.get(name) if shuffles else None for name in (*own, *CAMP_SIDES)}
        return system.predict([replace(document, sides=sides)])[0]["score"]

    rows = [
        (0, 0) if article.refusal else [score(annotate([article])[0], how) for how in (False, True)]
        for article, _ in sample
    ]
    return dict(zip(("without_sides", "shuffled_sides"), np.array(rows).T, strict=True))


def _stories(name: str) -> dict[str, Any]:
    """Against the rating of each article's outlet."""
    sample = rated("stories-2025")
    truth = np.array([_RATINGS[one.row["rating"].lower()] for one in sample])
    articles = [one.article for one in sample]
    resampled = Resampler(np.array([article.outlet for article in articles]))
    ours, theirs = (
        resampled(rank_correlation, _scores(answers), truth)
        for answers in (
            predictor_of(name).predict(articles),
            tfidf_answers("allsides", articles),
        )
    )
    figures = {"model": ours, "tfidf": theirs, "over_tfidf": ours - theirs}
    return {"n": len(sample), "spearman": {name: with_interval(v) for name, v in figures.items()}}


def _brief(figures: dict[str, Any]) -> dict[str, Any]:
    return {name: own for name, own in figures.items() if name != "by_outlet"}
