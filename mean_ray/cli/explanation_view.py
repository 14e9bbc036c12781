"""An explanation as a person reads it in a terminal."""

from collections.abc import Sequence

from mean_ray.answers import AspectEvidence, Explanation, Sentence, Word
from mean_ray.cli.terminal import show_line, show_passage, show_table
from mean_ray.cli.views import show_unread

STRONGEST_SENTENCES = 5


def show_explanation(explanation: Explanation) -> None:
    shares = ", ".join(f"{label} {p:.0%}" for label, p in explanation["probabilities"].items())
    show_line(f"{explanation['id']}: reads as {explanation['label']!r} ({shares})", "bold")
    show_line("A model's estimate from the writing alone. It is not a fact check.", "dim")
    show_unread(explanation)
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
