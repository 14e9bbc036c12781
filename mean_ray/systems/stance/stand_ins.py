"""An article's words with the names of people and parties taken out."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from mean_ray.entities.mentions import Mention
from mean_ray.text.tokens import Tokens

_SURNAMES = ("Parker", "Turner", "Bennett", "Hayes", "Ellis", "Palmer")
_PARTIES = ("Unionist", "Federalist")
_PARTY_NAMES = ("Democratic Party (United States)", "Republican Party (United States)")
# Part of a name to the linker, and of the writer's tone to us.
_TAUNTS = ("crooked", "sleepy")


def anonymous_pieces(tokens: Tokens, mentions: Sequence[Mention]) -> list[str]:
    """`tokens.pieces`, with the stand-ins. A name's later pieces are empty."""
    pieces = list(tokens.pieces)
    for start, end, stand_in in stand_ins(tokens, mentions):
        space = " " * pieces[start].startswith(" ")
        pieces[start:end] = [space + stand_in] + [""] * (end - start - 1)
    return pieces


def stand_ins(tokens: Tokens, mentions: Sequence[Mention]) -> Iterator[tuple[int, int, str]]:
    """Where each person and party is named, and what to read there.

    An encoder that knew who is meant would read "Trump" as a little blame. This one cannot, so
    the same words about someone of the other side give the same tone.
    """
    sentence, given = -1, dict[bool, list[str]]()
    bounds = tokens.sentence_bounds.tolist()
    for name, kind, start, end in mentions:
        if not (is_party := name in _PARTY_NAMES) and kind != "person":
            continue
        if (here := bisect_right(bounds, start)) != sentence:
            sentence, given = here, {True: [], False: []}
        if name not in (earlier := given[is_party]):
            earlier.append(name)
        choices = _PARTIES if is_party else _SURNAMES
        stand_in = choices[earlier.index(name) % len(choices)]
        last = tokens.words[end - 1].lower()
        if is_party:
            stand_in += " Party" if last == "party" else "s" * last.endswith("s")
        start += end - start > 1 and tokens.words[start].lower() in _TAUNTS
        yield start, end, stand_in
