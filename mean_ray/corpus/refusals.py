"""Whether a text is an article, or only a notice, an excerpt or headlines."""

import re

# A notice is short. In a longer text, the same words are quoted, or a banner beside the article.
_LONGEST_NOTICE = 2500
_LONGEST_EXCERPT = 800
_LEAST_HEADLINES = 6

_CUT_OFF = re.compile(r"\[\+? ?\d[\d,]* (?:chars|characters|symbols)\]$", re.I)
_EXCERPT = re.compile(
    r"(?:\[(?:…|\.\.\.)\]|(?:…|\.\.\.) ?\[?(?:read more|continue reading)\b.{0,100})$"
    r"|(?:subscribe|sign in|log in|register)\s(?:\w+\s){0,3}to\s(?:continue|keep|read|unlock)"
    r"|already a subscriber|this (?:article|story|content) is (?:\w+ ){0,2}(?:for|to) subscribers",
    re.I,
)
_PLACEHOLDER = re.compile(r"only available in [\w ]{1,40} plans?\W*|\[removed\]", re.I)
_NOTICES = {
    "a robot check": r"\b(?:ro)?bots?\b|captcha|\bhuman\b|your browser|javascript|ad.?block"
    r"|access (?:\w+ ){0,5}denied|been blocked|permission to access|(?:unusual|suspicious) [at]",
    "an error page": r"\b(?:40[34]|50[023])\b|(?:n't|not)(?: \w+){0,2} (?:found|find|exist)"
    r"|no longer (?:exists|available)|(?:not |un)available|you.{0,6} looking for",
    "a cookie notice": r"\bcookies?\b|\bconsent\b",
}
# The words of a site that speaks of its own workings.
_WEB_WORD = re.compile(
    r"""\b(brows|cookie|javascript|captcha|robot|bots?\b|human\b|automat|verif|traffic|network
    |(?:home|web)?\ ?pages?\b|url|links?\b|server|(?:web)?sites?\b|search|click|tick\b|box|button
    |device|partners|consent|accept|reject|preference|setting|privacy|personali|data\b|ads?\b
    |error|access|security|connection|block|enable|disable|(?:re)?load|refresh|puzzle|moved|deleted
    |removed|exists?\b|found|40[34]|50[023]|(?:un)?available|request|sorry|oops|please|experience)""",
    re.VERBOSE,
)
_LEAST_WEB_WORDS = 4
_WORDS_TO_A_WEB_WORD = 9
_REPORTS = re.compile(r"""\b(?:said|says|told|according to)\b""")
_SPEAKS_TO_YOU = re.compile(r"\b(?:you|your|we|please|sorry|this (?:page|server|(?:web)?site))\b")
_PROSE = re.compile(r"[a-z]{4}\. |[a-z][.,;:][\"”’')]*$|^[a-z•*-]|^\d+[.)]")


def why_no_article(text: str) -> str | None:
    text = text.strip()
    if _CUT_OFF.search(text[-40:]) or (len(text) <= _LONGEST_EXCERPT and _EXCERPT.search(text)):
        return "the text is cut off, as in a news API's or a feed's excerpt; give the whole article"
    if _PLACEHOLDER.fullmatch(text):
        return "the text holds no article, only a news API's placeholder"
    if len(text) <= _LONGEST_NOTICE and (kind := _notice(text)):
        return f"the text holds no article, only {kind}"
    if text.count(".") < text.count("\n") and _is_headlines(text):
        return "the text holds no article, only headlines"
    return None


def _notice(text: str) -> str | None:
    """A notice speaks to its reader about the site throughout, and a report on one does not."""
    words = text.lower().replace("’", "'").split()
    text = " ".join(words)
    if _REPORTS.search(text) or not _SPEAKS_TO_YOU.search(text):
        return None
    found = _WEB_WORD.findall(text)
    if len(set(found)) < _LEAST_WEB_WORDS or len(found) * _WORDS_TO_A_WEB_WORD < len(words):
        return None
    signs = {kind: len(re.findall(pattern, text)) for kind, pattern in _NOTICES.items()}
    return max(signs, key=signs.__getitem__) if any(signs.values()) else None


def _is_headlines(text: str) -> bool:
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    headlines = [line for line in lines if len(line) <= 160 and not _PROSE.search(line)]
    is_all = sum(map(len, headlines)) >= 0.9 * sum(map(len, lines))
    return len(headlines) >= _LEAST_HEADLINES and is_all
