"""spaCy's English stop words and rules for tokens, without the seconds that importing it takes."""

import re
import runpy
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import chain, combinations, pairwise
from pathlib import Path
from typing import Any, cast

from mean_ray.manifest import fingerprint
from mean_ray.resources.locate import cache_folder
from mean_ray.storage import Location

_SPACY = Path(cast(Any, find_spec("spacy")).origin).parent
# That file imports nothing, unlike the packages above it.
STOP_WORDS = frozenset[str](runpy.run_path(str(_SPACY / "lang/en/stop_words.py"))["STOP_WORDS"])
# Raised whenever `_ask_spacy` gives something else.
_FORMAT = 1


class Rules:
    """Cuts a run of non-space characters as spaCy's tokenizer does."""

    def __init__(
        self, patterns: list[str], exceptions: dict[str, list[str]], stops: list[str]
    ) -> None:
        self._prefix, self._suffix, self._infix, self._url = map(re.compile, patterns)
        self._exceptions = exceptions
        # The words that are cut by their spelling, and not by their shape alone.
        self.special_words = frozenset(re.findall("[A-Za-z]+", " ".join(exceptions)))
        # The marks that end a sentence.
        self.stops = frozenset(stops)

    def cut(self, run: str) -> list[str]:
        return self._with_exceptions_whole(self._cut(run, self._exceptions))

    def _cut(self, run: str, exceptions: dict[str, list[str]]) -> list[str]:
        """Marks come off both ends, until an exception or a bare core is left."""
        if run in exceptions:
            return exceptions[run]
        if run.isascii() and run.isalpha():
            return [run]
        prefix = _found(self._prefix, run)
        if prefix and (rest := run.removeprefix(prefix)) in exceptions:
            return [prefix, *exceptions[rest]]
        suffix = _found(self._suffix, run.removeprefix(prefix))
        if suffix and (rest := run.removesuffix(suffix)) in exceptions:
            return [*exceptions[rest], suffix]
        if not (prefix or suffix):
            return self._cut_core(run)
        inner = self._cut(run.removeprefix(prefix).removesuffix(suffix), exceptions)
        return [token for token in (prefix, *inner, suffix) if token]

    def _cut_core(self, core: str) -> list[str]:
        infixes = [found.span() for found in self._infix.finditer(core) if found.start()]
        if infixes and self._url.match(core):
            return [core]
        edges = [0, *chain.from_iterable(infixes), len(core)]
        return [core[start:end] for start, end in pairwise(edges) if start < end]

    def _with_exceptions_whole(self, tokens: list[str]) -> list[str]:
        """Mends those that were cut up inside a longer run: the longest, and then the first."""
        spans = [
            (start, end)
            for start, end in combinations(range(len(tokens) + 1), 2)
            if end - start > 1
            and (text := "".join(tokens[start:end])) in self._exceptions
            and self._cut(text, {}) == tokens[start:end]
        ]
        parts, claimed = [[token] for token in tokens], set[int]()
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            if claimed.isdisjoint((start, end - 1)):
                whole = self._exceptions["".join(tokens[start:end])]
                parts[start:end] = [whole] + [[]] * (end - start - 1)
            claimed.update(range(start, end))
        return list(chain.from_iterable(parts))


def _found(pattern: re.Pattern[str], text: str) -> str:
    return match[0] if (match := pattern.search(text)) else ""


@cache
def english_rules() -> Rules:
    """Those of the installed spaCy, which is asked once: its answer stays in the cache folder."""
    name = fingerprint(_FORMAT, (_SPACY / "about.py").read_text())
    kept = Location.of(cache_folder() / "token-rules" / f"{name}.json")
    with suppress(OSError, ValueError, TypeError):
        return Rules(**kept.read_json())
    answer = _ask_spacy()
    with suppress(OSError):  # A read-only cache costs only time.
        kept.write_json(answer)
    return Rules(**answer)


def _ask_spacy() -> dict[str, Any]:
    from spacy.attrs import ORTH
    from spacy.lang.en import English
    from spacy.pipeline import Sentencizer

    own: Any = English().tokenizer
    searches = (own.prefix_search, own.suffix_search, own.infix_finditer, own.url_match)
    return {
        "patterns": [search.__self__.pattern for search in searches],
        "exceptions": {run: [one[ORTH] for one in tokens] for run, tokens in own.rules.items()},
        "stops": Sentencizer.default_punct_chars,
    }
