"""A ready-made model on its test set, beside TF-IDF or its teacher. It writes the model's card."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from torch import Tensor

from benchmarks.distilling_text import ALLSIDES_ARTICLES_AN_OUTLET, UNDERSTUDIED
from benchmarks.mastheads import dressed, mastheads
from mean_ray.answers import Answer
from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.evaluation.card import CARD, model_card, with_interval
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.paired import paired_difference
from mean_ray.predictor import Predictor
from mean_ray.resources.locate import cache_folder
from mean_ray.resources.ready import FOLDER
from mean_ray.storage import Location
from mean_ray.systems.networks.system import Networks
from mean_ray.text.encoder import Encoder, EncodingCache
from mean_ray.text.tokens import Tokens

DRESSED_ARTICLES = 400
# A line in more training articles than this is left out of the baseline's.
MOST_REPEATS = 2

_FIGURES = (
    "Figures are in per cent, with 95% intervals over outlets; the difference is paired. "
    "A refused article counts as wrong."
)
_TFIDF = (
    "TF-IDF is words and word pairs with sublinear counts and a class-weighted linear SVM, trained "
    "on the same articles without their repeated lines."
)
_BYLINES = (
    f"The byline check takes {DRESSED_ARTICLES} evenly spaced test articles. Each gets a made-up "
    "reporter's byline, and the opening and closing lines that an AllSides training outlet with "
    "another label repeats most. The cleaning rules were written with those outlets in view."
)


@dataclass(frozen=True)
class ReadyMade:
    name: str
    corpus: str
    headline: str
    about: str
    limits: Sequence[str]
    teacher: str = ""

    def distilled(self) -> Self:
        openings = ", plus its other articles' openings" if self.corpus == UNDERSTUDIED else ""
        about = (
            f"It imitates [`{self.name}`](../{self.name}/README.md) with static word vectors. It "
            "learnt that model's answers for SemEval's training articles (Kiesel et al. 2019, "
            f"CC BY 4.0) and up to {ALLSIDES_ARTICLES_AN_OUTLET} from each AllSides training "
            f"outlet{openings} (Baly et al. 2020, Apache-2.0), without the outlets of "
            f"`{self.corpus}:test`. `make {self.name}-fast` rebuilds the model and this card."
        )
        return replace(self, name=f"{self.name}-fast", about=about, teacher=self.name)

    @property
    def method(self) -> str:
        return " ".join([_FIGURES, _BYLINES] if self.teacher else [_FIGURES, _TFIDF, _BYLINES])

    def measure(self) -> dict[str, Any]:
        bundle = Bundle.load(Location.of(FOLDER / self.name))
        predictor, articles = (
            Predictor(remembering(bundle)),
            list(open_corpus(f"{self.corpus}:test")),
        )
        ours, theirs = predictor.predict(articles), self._rival(articles)
        figures = evaluate(zip(articles, ours, strict=True), predictor.labels, bundle.seen)
        triples = zip(articles, ours, theirs, strict=True)
        result = {
            "ratio": figures[self.headline],
            "method": self.method,
            "model": figures,
            self._rival_key: evaluate(zip(articles, theirs, strict=True), predictor.labels),
            "difference": paired_difference(triples, predictor.labels),
            "changed_by_bylines": _changed_by_bylines(predictor, articles),
        }
        for system in ("model", self._rival_key):
            del result[system]["by_outlet"]
        card = model_card(self.name, bundle, self.about, {"Test": self._test(result)}, self.limits)
        (FOLDER / self.name / CARD).write_text(card)
        return result

    @property
    def _rival_key(self) -> str:
        return "teacher" if self.teacher else "tfidf"

    def _rival(self, articles: Sequence[Article]) -> list[Answer]:
        if self.teacher:
            return Predictor(remembering(Bundle.load(Location.of(FOLDER / self.teacher)))).predict(
                articles
            )
        return _tfidf(list(open_corpus(self.corpus)), articles)

    def _test(self, result: dict[str, Any]) -> str:
        def row(title: str, key: str, sign: str = "") -> str:
            own = result[key]
            cells = (
                with_interval(own[m], own["intervals"][m], sign) for m in ("accuracy", "macro_f1")
            )
            return f"| {title} | {' | '.join(cells)} |"

        ours = result["model"]
        calibration = ours["calibration"]
        low, high = calibration["ece_interval"]
        by_label = ", ".join(f"`{name}` {own['f1']:.1%}" for name, own in ours["per_class"].items())
        return "\n".join(
            [
                f"`python -m benchmarks {self.name}` scores the {ours['n']:,} articles of "
                f"`{self.corpus}:test`. Of them, {ours['unseen_outlets']['n']:,} are from outlets "
                f"that the model has not seen. Repeats of a training text: {ours['in_training']}. "
                f"Refused: {ours['refused']}.\n",
                "| | Accuracy | Macro F1 |\n|---|---|---|",
                row("This model", "model"),
                row(f"`{self.teacher}`" if self.teacher else "TF-IDF", self._rival_key),
                row("Difference", "difference", "+"),
                f"\n- F1 by label: {by_label}",
                f"- Expected calibration error: {calibration['ece']:.3f} ({low:.3f} to {high:.3f})",
                "- Labels changed by another outlet's byline and footer: "
                f"{result['changed_by_bylines']:.1%}",
                f"\n{self.method}",
            ]
        )


def remembering(bundle: Bundle) -> Bundle:
    """Keeps the encoder's vectors in the cache, so that a benchmark resumes and repeats fast."""
    system, config = bundle.system, bundle.system.config.encoder
    if not (isinstance(system, Networks) and config.name):
        return bundle
    encoder, cache = Encoder(config), EncodingCache.within(Location.of(cache_folder()), config)

    def encode(tokens: Tokens) -> Tensor:
        cache.add(tokens, encoder)
        return cache(tokens)

    return replace(bundle, system=replace(system, encode=encode))


def _tfidf(training: Sequence[Article], articles: Sequence[Article]) -> list[Answer]:
    repeats = Counter(line for article in training for line in set(article.text.splitlines()))

    def content(article: Article) -> str:
        lines = (line for line in article.text.splitlines() if repeats[line] <= MOST_REPEATS)
        return replace(article, text="\n".join(lines)).content

    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=3),
        LinearSVC(class_weight="balanced", random_state=0),
    )
    model.fit(list(map(content, training)), [article.label for article in training])
    return [cast(Answer, {"label": label}) for label in model.predict(list(map(content, articles)))]


def _changed_by_bylines(predictor: Predictor, articles: Sequence[Article]) -> float:
    chosen = [articles[n * len(articles) // DRESSED_ARTICLES] for n in range(DRESSED_ARTICLES)]
    before = predictor.predict(chosen)
    after = predictor.predict(dressed(chosen, mastheads(open_corpus("allsides"))))
    pairs = zip(before, after, strict=True)
    return sum(old.get("label") != new.get("label") for old, new in pairs) / len(chosen)
