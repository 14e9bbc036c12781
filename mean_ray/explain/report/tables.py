"""The rows behind each part of a report."""

from collections import Counter
from collections.abc import Iterator

from mean_ray.answers import Prediction
from mean_ray.corpus.article import Article
from mean_ray.corpus.tables import Row
from mean_ray.explain.report.tally import Findings, Subject

_DECIMALS = 4


def article_row(article: Article, labels: list[str], prediction: Prediction | None) -> Row:
    """Without a prediction, the row of a refused article."""
    probabilities = prediction["probabilities"] if prediction else {}
    return {
        **_details(article),
        "label": article.label,
        "predicted_label": prediction["label"] if prediction else None,
        **{f"probability_{label}": _rounded(probabilities.get(label)) for label in labels},
        "error": None if prediction else article.refusal,
    }


def tables_of(findings: Findings) -> dict[str, Iterator[Row]]:
    """By name. Any of them can be empty."""
    labels, timeline = findings.tally.labels, findings.timeline
    return {
        "outlets": _outlets(findings),
        "timeline": (
            {timeline.unit: period, **_counts(counts, labels)}
            for period, counts in timeline.periods.items()
        ),
        "entities": (_subject(subject, labels) for subject in findings.entities),
        "pairs": (_subject(subject, labels) for subject in findings.pairs),
        "lemmas": _lemmas(findings),
        "extremes": _extremes(findings),
        "refused": (
            {"reason": one.reason, "articles": one.articles, "first_id": one.first_id}
            for one in findings.tally.refused
        ),
    }


def _outlets(findings: Findings) -> Iterator[Row]:
    for outlet in findings.outlets:
        row: Row = {"outlet": outlet.name, **_counts(outlet.labels, findings.tally.labels)}
        for label in findings.tally.labels:
            figures = map(_rounded, (outlet.share(label), *outlet.interval(label)))
            row |= zip((f"share_{label}", f"low_{label}", f"high_{label}"), figures, strict=True)
        yield row


def _subject(subject: Subject, labels: list[str]) -> Row:
    return {
        "name": subject.name,
        "kind": subject.kind,
        "mentions": subject.mentions,
        **_counts(subject.labels, labels),
        "tone": _rounded(subject.tone),
        **{f"tone_{label}": _rounded(subject.tone_in(label)) for label in labels},
    }


def _lemmas(findings: Findings) -> Iterator[Row]:
    for subject in findings.entities + findings.pairs:
        for label in findings.tally.labels:
            for one in findings.lemmas.get((subject.name, label), ()):
                yield {
                    "name": subject.name,
                    "kind": subject.kind,
                    "predicted_label": label,
                    "lemma": one.lemma,
                    "sentiment": _rounded(one.sentiment),
                    "articles": one.articles,
                    "uses": one.uses,
                    "attention": _rounded(one.total / one.uses),
                    "score": _rounded(one.score),
                }


def _extremes(findings: Findings) -> Iterator[Row]:
    for label, extremes in findings.tally.extremes.items():
        for probability, article, sentence in extremes:
            verdict: Row = {"predicted_label": label, "probability": _rounded(probability)}
            yield {**verdict, **_details(article), "top_sentence": sentence}


def _details(article: Article) -> Row:
    return {name: getattr(article, name) for name in ("id", "title", "outlet", "date", "url")}


def _counts(counts: Counter[str], labels: list[str]) -> Row:
    return {"articles": counts.total(), **{f"articles_{label}": counts[label] for label in labels}}


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DECIMALS)
