"""Results as a person reads them, on standard output."""

from collections.abc import Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, Any, cast

from mean_ray.answers import Answer, AspectEvidence, Explanation, Part, Prediction, Sentence, Word
from mean_ray.cli.evaluation_view import show_evaluation
from mean_ray.cli.terminal import show_line, show_passage, show_table
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.workflows.train import Trained


STRONGEST_SENTENCES = 5
# The page has the same, in view.js and view-tables.js.
MUCH_UNREAD, CLOSE_CALL = 0.2, 0.1
MOST_PARTS, LEAST_PART, MOST_NAMES = 8, 0.01, 12
_SPECTRUM = ("left", "center", "centre", "right")
_TREATMENT = {"negative": "critical", "neutral": "neutral", "positive": "favourable"}
_STEPS_A_SIDE = 10


def show_answer(answer: Answer) -> None:
    if error := answer.get("error"):
        show_line(f"{answer['id']}: refused, as {error}", "yellow")
        return
    prediction = cast(Prediction, answer)
    label = prediction["label"]
    show_line(f"{answer['id']}: {label} ({prediction['probabilities'][label]:.0%})", "bold")
    _show_measures(prediction)
    _show_unread(prediction)
    rows = [
        [view["name"], view["mentions"], *_percentages(view["probabilities"]).values()]
        for view in prediction["aspects"]
    ]
    if rows:
        labels = _in_order(prediction["probabilities"])
        show_table(["the article, read through", "mentions", *labels], rows)


def _in_order(by_label: Mapping[str, float]) -> dict[str, float]:
    """From left to right, if that is what the labels are."""
    if all(label.lower() in _SPECTRUM for label in by_label):
        return dict(sorted(by_label.items(), key=lambda own: _SPECTRUM.index(own[0].lower())))
    return dict(by_label)


def _percentages(probabilities: Mapping[str, float]) -> dict[str, str]:
    return {label: f"{share:.0%}" for label, share in _in_order(probabilities).items()}


def _likely(probability: float) -> str:
    """Rounding must not make it sound certain."""
    shown = f"{probability:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(shown, shown) + " likely"


def _show_measures(answer: Prediction | Explanation) -> None:
    if "score" not in answer:
        return
    scale = [*"-" * _STEPS_A_SIDE, "|", *"-" * _STEPS_A_SIDE]
    scale[_STEPS_A_SIDE + round(_STEPS_A_SIDE * answer["score"])] = "O"
    line = f"left {''.join(scale)} right   score {answer['score']:+z.2f}"
    if "hyperpartisan" in answer:
        line += f", {_likely(answer['hyperpartisan'])} to be hyperpartisan"
    show_line(line)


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
    shares = ", ".join(map(" ".join, _percentages(explanation["probabilities"]).items()))
    best, second = nlargest(2, explanation["probabilities"].values())
    aside = ", a close call" * (best - second < CLOSE_CALL)
    show_line(f"{explanation['id']}: reads as {explanation['label']!r} ({shares}){aside}", "bold")
    _show_measures(explanation)
    # A model that has learnt bias has learnt tone too.
    is_learnt = "parts" in explanation or any("bias" in one for one in explanation["sentences"])
    basis = "and who is on which side" if is_learnt else "alone"
    show_line(f"A model's estimate from the writing {basis}. It is not a fact check.", "dim")
    _show_unread(explanation)
    if "parts" in explanation:
        _show_parts(explanation["parts"], explanation["score"])
    if explanation["features"]:
        _show_features(explanation)
    if is_learnt:
        _show_tones(explanation)
    _show_strongest(explanation, is_learnt)
    if explanation["aspects"] and not is_learnt:
        _show_aspects(explanation)
    for aspect in explanation["aspects"]:
        if aspect["kind"] != "relation" and aspect["evidence"]:
            _show_evidence(aspect, explanation["sentences"])
    show_line("")


def _show_parts(parts: Sequence[Part], score: float) -> None:
    shown = [part for part in parts[:MOST_PARTS] if abs(part["value"]) >= LEAST_PART]
    if len(parts) == len(shown) + 1:
        shown = list(parts)
    # A part's text ends with its value, which has a column of its own here.
    rows = [(part["value"], part["text"].rsplit(": ", 1)[0]) for part in shown]
    if rest := parts[len(shown) :]:
        rows.append((sum(part["value"] for part in rest), f"{len(rest)} smaller parts"))
    show_line("\nHow the score adds up", "bold")
    for value, text in rows:
        show_line(f"  {value:+z.2f}  {text}")
    show_line(f"  {score:+z.2f}  in all", "bold")


def _show_tones(explanation: Explanation) -> None:
    if not (entities := explanation["entities"]):
        return
    show_table(
        ["how the article treats", "side", "mentions", "tone", "-1 to 1"],
        [
            [
                entity["name"],
                entity["side"] or "",
                entity["mentions"],
                _TREATMENT[entity["tone"]],
                f"{entity['tone_score']:+z.2f}",
            ]
            for entity in entities[:MOST_NAMES]
        ],
    )
    if more := len(entities[MOST_NAMES:]):
        show_line(f"And {more:,} more, which --json lists.", "dim")
    show_line("A row describes the article, not the person. A side comes from a table", "dim")
    show_line("of names and groups, or from what the article says.", "dim")


def _show_features(explanation: Explanation) -> None:
    show_table(
        ["feature", "value", *_in_order(explanation["probabilities"])],
        [
            [
                feature["name"],
                "" if feature["value"] is None else f"{round(feature['value'], 3):,g}",
                *(f"{logit:+z.2f}" for logit in _in_order(feature["contributions"]).values()),
            ]
            for feature in explanation["features"]
        ],
    )
    show_line("What each adds to a label's log odds, against an average training article.", "dim")


def _show_strongest(explanation: Explanation, is_learnt: bool) -> None:
    sentences = explanation["sentences"]
    heading = "most likely to be slanted" if is_learnt else "with most weight"
    show_line(f"\nThe sentences {heading}", "bold")
    for sentence in sorted(sentences, key=lambda own: -own["weight"])[:STRONGEST_SENTENCES]:
        if is_learnt:
            show_line(f"  {_likely(sentence['bias'])}; {_alone(sentence['favours'])}", "dim")
        else:
            share = f"{sentence['weight']:.0%} of the evidence"
            show_line(f"  {share}, for {sentence['favours']}", "dim")
        _show_sentence(sentence, sentence["words"])
    if title := explanation["title"]:
        share = "slant" if is_learnt else "evidence"
        show_line(f"  {explanation['title_weight']:.0%} of the {share}, in the headline", "dim")
        show_passage([(title, False)])
    gaps = (gap for sentence in sentences for gap in sentence.get("unread", ()))
    read = sum(_visible(sentence["text"]) for sentence in sentences)
    read -= sum(_visible(explanation["text"][gap["start"] : gap["end"]]) for gap in gaps)
    if unread := _visible(explanation["text"]) - read:
        show_line(f"  {unread:,} characters were left out as boilerplate, and not read.", "dim")


def _alone(label: str) -> str:
    """A sentence can be there to sway a reader, and yet not toward the left or the right."""
    return "toward neither side" if label == "center" else f"read alone, it is {label}"


def _show_aspects(explanation: Explanation) -> None:
    show_table(
        [
            "the article, read through",
            "mentions",
            *_in_order(explanation["probabilities"]),
            "wording\naround",
        ],
        [
            [
                aspect["name"],
                aspect["mentions"],
                *_percentages(aspect["probabilities"]).values(),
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
