"""What `explain --about` prints: every sentence that refers to each name, with its tone."""

from collections.abc import Iterable, Sequence

from mean_ray.answers import Refusal
from mean_ray.cli.output import Refusals
from mean_ray.cli.terminal import show_line, show_passage
from mean_ray.cli.views import show_answer
from mean_ray.corpus.article import Article
from mean_ray.explain.about import entities_meant, is_meant
from mean_ray.predictor import Predictor
from mean_ray.systems.attribution import Attribution


def print_about(predictor: Predictor, articles: Iterable[Article], names: Sequence[str]) -> None:
    about, refusals = entities_meant(names, predictor.attribute), Refusals()
    for article in articles:
        if reason := article.refusal:
            show_answer(refusal := Refusal(id=article.id, error=reason))
            refusals.count(refusal)
            continue
        attribution = predictor.attribute(article)
        show_answer({**attribution.prediction, "aspects": []})
        refusals.count(attribution.prediction)
        for asked, meant in about.items():
            _show_name(attribution, asked, meant)
    refusals.require_an_answer()
    refusals.mention()


def _show_name(attribution: Attribution, asked: str, meant: list[str]) -> None:
    tokens = attribution.document.tokens
    found = [one for one in attribution.tones if is_meant(asked, meant, one.name, one.kind)]
    if not found:
        show_line(f"  {asked} is not named.", "dim")
    for entity in found:
        tone, spans = attribution.tones[entity], tokens.sentence_spans
        mentions = f"{entity.mentions} mention{'s' * (entity.mentions > 1)}"
        show_line(f"  {entity.name}: {mentions}, {tone.label} in tone ({tone.score:+z.2f})")
        for number, score in sorted(tone.sentences.items()):
            show_passage([(f"{score:+z.2f} {tokens.text[slice(*spans[number])]}", False)])
