"""Results as a person reads them, on standard output."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from mean_ray.answers import Answer, AspectEvidence, Explanation, Prediction, Sentence, Word
from mean_ray.cli.evaluation_view import show_evaluation
from mean_ray.cli.terminal import show_line, show_passage, show_table
from mean_ray.progress import stage
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.workflows.train import Trained

Item = TypeVar("Item")

STRONGEST_SENTENCES = 5
# The page has the same threshold, in view.js.
MUCH_UNREAD = 0.2


def counted(title: str, items: Iterable[Item]) -> Iterator[Item]:
    with stage(title) as advance:
        for count, item in enumerate(items, start=1):
            advance(count, None, f"{count:,} articles")
            yield item


def show_answer(answer: Answer) -> None:
    if error := answer.get("error"):
        show_line(f"{answer['id']}: refused, as {error}", "yellow")
        return
    prediction = cast(Prediction, answer)
    label = prediction["label"]
    show_line(f"{answer['id']}: {label} ({prediction['probabilities'][label]:.0%})", "bold")
    _show_unread(prediction)
    rows = [
        [view["name"], view["mentions"], *(f"{p:.0%}" for p in view["probabilities"].values())]
        for view in prediction["aspects"]
    ]
    if rows:
        show_table(["the article, read through", "mentions", *prediction["probabilities"]], rows)


def _show_unread(answer: Prediction | Explanation) -> None:
    if (share := answer["unread"]) >= MUCH_UNREAD:
        cause = "were left out as boilerplate or repeats"
        show_line(f"{share:.0%} of the words {cause}, and not read.", "yellow")


def show_training(trained: "Trained", out: Location) -> None:
    from mean_ray.systems import profile_of
    from mean_ray.tracking.store import store_name

    provenance = trained.bundle.provenance
    figures, has_epochs = provenance["validation"], profile_of(trained.bundle.system.config).epochs
    title = "Agreement with the teacher" if "teacher" in provenance else "Validation"
    aside = " that also chose the epoch" if has_epochs else ""
    show_line(f"\n{title}, on held-out {provenance['data']['split_by']}s{aside}:")
    show_evaluation(figures, outlets=False)
    if figures["macro_f1"] <= 1 / len(figures["labels"]):
        more = "epochs" if has_epochs else "features"
        show_line(f"That is no better than chance; try more articles or {more}.", "yellow")
    show_line(f"Model:      {out}")
    show_line(f"Work files: {trained.work} (safe to delete)")
    show_line(f"MLflow run: {trained.run_id} in {store_name()}")
    if address := trained.registered_as:
        aside = "" if "@" in address else " (the champion stays; --promote would replace it)"
        show_line(f"Registered: {address}{aside}")


def show_trials(trials: Sequence[dict[str, Any]]) -> None:
    def brief(value: Any) -> Any:
        return f"{value:.3g}" if isinstance(value, float) else value

    show_table(
        ["loss", "epochs", *(name.replace(".", ".\n") for name in trials[0]["settings"])],
        [
            [f"{t['loss']:.3f}", len(t["curve"]), *map(brief, t["settings"].values())]
            for t in trials
        ],
    )


def show_explanation(explanation: Explanation) -> None:
    shares = ", ".join(f"{label} {p:.0%}" for label, p in explanation["probabilities"].items())
    show_line(f"{explanation['id']}: reads as {explanation['label']!r} ({shares})", "bold")
    show_line("A model's estimate from the writing alone. It is not a fact check.", "dim")
    _show_unread(explanation)
    if explanation["features"]:
        _show_features(explanation)
    _show_strongest(explanation)
    if explanation["aspects"]:
        _show_aspects(explanation)
    for aspect in explanation["aspects"]:
        if aspect["kind"] != "relation" and aspect["evidence"]:
            _show_evidence(aspect, explanation["sentences"])
    show_line("")


def _show_features(explanation: Explanation) -> None:
    show_table(
        ["feature", "value", *explanation["probabilities"]],
        [
            [
                feature["name"],
                "" if feature["value"] is None else f"{round(feature['value'], 3):,g}",
                *(f"{logit:+z.2f}" for logit in feature["contributions"].values()),
            ]
            for feature in explanation["features"]
        ],
    )
    show_line("What each adds to a label's score, against an average training article.", "dim")


def _show_strongest(explanation: Explanation) -> None:
    sentences = explanation["sentences"]
    show_line("\nThe sentences with most weight", "bold")
    for sentence in sorted(sentences, key=lambda own: -own["weight"])[:STRONGEST_SENTENCES]:
        show_line(f"  {sentence['weight']:.0%} of the evidence, for {sentence['favours']}", "dim")
        _show_sentence(sentence, sentence["words"])
    if title := explanation["title"]:
        show_line(f"  {explanation['title_weight']:.0%} of the evidence, in the headline", "dim")
        show_passage([(title, False)])
    read = sum(_visible(sentence["text"]) for sentence in sentences)
    if unread := _visible(explanation["text"]) - read:
        show_line(f"  {unread:,} characters were left out as boilerplate, and not read.", "dim")


def _show_aspects(explanation: Explanation) -> None:
    show_table(
        ["the article, read through", "mentions", *explanation["probabilities"], "wording\naround"],
        [
            [
                aspect["name"],
                aspect["mentions"],
                *(f"{p:.0%}" for p in aspect["probabilities"].values()),
                aspect["tone"],
            ]
            for aspect in explanation["aspects"]
        ],
    )
    show_line("A row rests mostly on the sentences that name it, so it can differ", "dim")
    show_line("from the verdict.", "dim")
    show_line("A row describes the article, not the person. The wording around a name", "dim")
    show_line("is a weak signal from a word list, and not the author's opinion.", "dim")


def _show_evidence(aspect: AspectEvidence, sentences: Sequence[Sentence]) -> None:
    strongest = aspect["evidence"][0]
    sentence = sentences[strongest["sentence"]]
    show_line(f"\nThe weightiest sentence naming {aspect['name']}", "bold")
    _show_sentence(sentence, strongest["words"])


def _show_sentence(sentence: Sentence, words: Sequence[Word]) -> None:
    text, pieces, position = sentence["text"], [], 0
    for word in sorted(words, key=lambda own: own["start"]):
        start, end = word["start"] - sentence["start"], word["end"] - sentence["start"]
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    show_passage([*pieces, (text[position:], False)])


def _visible(text: str) -> int:
    return sum(map(len, text.split()))
