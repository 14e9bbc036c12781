"""Whether a text is English, by Compact Language Detector 2."""

import re

_PIECE_CHARACTERS = 500
# Enough for a report that quotes at length in another language.
_LEAST_ENGLISH_PERCENT = 30
_UNKNOWN = "Unknown"
_ENGLISH = "English"
# The detector rejects control characters, and links and handles mislead it.
_NOT_WORDS = re.compile(
    r"[/@][!-~]+|[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]"
)
_SMALL_WORDS = re.compile(r"\b(?:the|and|of|to|in|for|with|that|on|at|is|was|said|says)\b", re.I)


def sample_of(text: str) -> str:
    """The text's start, middle and end, so that a long one costs no more than a short one."""
    size, middle = _PIECE_CHARACTERS, len(text) // 2
    if len(text) > 3 * size:
        text = f"{text[:size]} {text[middle : middle + size]} {text[-size:]}"
    return _NOT_WORDS.sub(" ", text)


def why_not_english(sample: str) -> str | None:
    language = _language(sample)
    if language == _ENGLISH or _is_mostly_names(sample, language):
        return None
    if language != _UNKNOWN:
        return f"the article is not in English (it reads as {language})"
    # The detector abstains on a terse sentence as well as on gibberish.
    if len(_SMALL_WORDS.findall(sample)) * 25 >= max(len(sample.split()), 1):
        return None
    return "the article is not in English (no language was recognised)"


def _language(sample: str, must_guess: bool = False) -> str:
    import pycld2  # Training's tasks run without it.

    _, _, found = pycld2.detect(sample, isPlainText=True, bestEffort=must_guess)
    if any(code == "en" and share >= _LEAST_ENGLISH_PERCENT for _, code, share, _ in found):
        return _ENGLISH
    return str(found[0][0]).replace("ChineseT", "Chinese").replace("_", " ").title()


def _is_mostly_names(sample: str, language: str) -> bool:
    """Names sound like their bearers' language, so the words between them decide."""
    words = sample.split()
    between = [word for word in words if not word[0].isupper()]
    if 2 * len(between) > len(words) or not words:
        return False
    if not any(map(str.islower, between)):
        return language == _UNKNOWN and not sample.isupper()
    return _language(" ".join(between), must_guess=True) in (_ENGLISH, _UNKNOWN)
