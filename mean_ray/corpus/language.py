"""Whether a text is English: by its small words if they suffice, and otherwise by py3langid."""

import re
from functools import cache
from typing import Any

_PIECE_CHARACTERS = 500
# They would mislead the detector.
_LINKS_AND_HANDLES = re.compile(r"[/@][!-~]+")
# Frequent in English and rare elsewhere, unlike "a", "in", "is", "of", "on", "to" and "was".
_SMALL_WORDS = frozenset(
    """the and that with this from have has were been they their them there these those which what
    who when where why how would could should said says about after before into than then not but
    you your our his she its it if""".split()  # noqa: SIM905
)
# They are a fifth of English, so this is enough for a report that quotes at length.
_WORDS_TO_A_SMALL_WORD = 18
# On a few words the detector hesitates, so another language must be this many times as likely.
_ODDS = 20
_ENGLISH, _NO_LANGUAGE = "en", "zxx"
# Short texts in their large neighbours, English among them, are often taken for these.
_DIALECTS = {"an", "ary", "arz", "ext", "gcf", "gcr", "pcm", "wuu", "yue"}
_NAMES = dict(
    pair.split(":")
    for pair in """ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech da:Danish de:German
    el:Greek es:Spanish fa:Persian fi:Finnish fr:French he:Hebrew hi:Hindi hr:Croatian hu:Hungarian
    id:Indonesian it:Italian ja:Japanese ko:Korean ms:Malay nl:Dutch no:Norwegian pl:Polish
    pt:Portuguese ro:Romanian ru:Russian sr:Serbian sv:Swedish sw:Swahili ta:Tamil th:Thai
    tl:Tagalog tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese zh:Chinese""".split()  # noqa: SIM905
)


def sample_of(text: str) -> str:
    """The text's start, middle and end, so that a long one costs no more than a short one."""
    size, middle = _PIECE_CHARACTERS, len(text) // 2
    if len(text) > 3 * size:
        text = f"{text[:size]} {text[middle : middle + size]} {text[-size:]}"
    return _LINKS_AND_HANDLES.sub(" ", text)


def why_not_english(sample: str) -> str | None:
    words = sample.lower().split()
    small = list(filter(_SMALL_WORDS.__contains__, words))
    # One alone may be part of a name, such as The New York Times.
    if len(small) * _WORDS_TO_A_SMALL_WORD >= len(words) and len(set(small)) > 1:
        return None
    language = _language(sample)
    if language == _ENGLISH or _is_english_between_names(sample):
        return None
    if language == _NO_LANGUAGE:
        return "the article is not in English (no language was recognised)"
    return f"the article is not in English (it reads as {_NAMES.get(language, 'another language')})"


def _is_english_between_names(sample: str) -> bool:
    """Names sound like their bearers' language, so where they abound the other words decide."""
    words = sample.split()
    between = [word for word in words if not word[0].isupper()]
    if 2 * len(between) > len(words) or not any(map(str.islower, between)):
        return False
    return _language(" ".join(between), odds=2) == _ENGLISH


def _language(text: str, odds: float = _ODDS) -> str:
    """Its ISO 639 code."""
    ranked = _detector().rank(text.lower())
    language, likelihood = ranked[0]
    is_clear = language == _NO_LANGUAGE or likelihood > odds * dict(ranked)[_ENGLISH]
    return language if is_clear else _ENGLISH


@cache
def _detector() -> Any:
    """It takes a third of a second and 100 MB, and about one article in a thousand needs it."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages([code for code in detector.labels if code not in _DIALECTS])
    return detector
