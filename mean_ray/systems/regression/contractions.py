"""Contractions written out (Srivastava et al., section 3.1), token for token."""

from functools import cached_property
from itertools import pairwise
from typing import Self

from mean_ray.text.tokens import Tokens

_ENDINGS = {"n't": "not", "'re": "are", "'m": "am", "'ve": "have", "'ll": "will", "'d": "would"}
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
# After any other word, 's is more often a possessive.
_S_AFTER = {"let": "us"} | dict.fromkeys(
    ("he", "she", "it", "that", "there", "here", "what", "who", "where", "how"), "is"
)


class Expanded(Tokens):
    """Its `pieces`, `sentences` and `lowered` have no contractions. Offsets stay as they were."""

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        return cls(tokens.text, tokens.starts, tokens.ends, tokens.sentence_lengths)

    @cached_property
    def pieces(self) -> list[str]:
        pieces = list(super().pieces)
        for index, (first, second) in enumerate(pairwise([piece.lower() for piece in pieces])):
            stem = first.lstrip()
            if ending := _S_AFTER.get(stem) if second == "'s" else _ENDINGS.get(second):
                pieces[index + 1] = f" {ending}"
            if second == "n't" and (verb := _BEFORE_NOT.get(stem)):
                pieces[index] = f" {verb}"
        return pieces

    @cached_property
    def lowered(self) -> list[str]:
        return [piece.lstrip().lower() for piece in self.pieces]
