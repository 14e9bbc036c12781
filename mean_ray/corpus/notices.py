"""What a scraper or a news API gives in an article's place."""

import re

# A notice is short. In a longer text, the same words are quoted, or a banner beside the article.
_LONGEST_NOTICE = 2500
_LONGEST_EXCERPT = 700
_LEAST_HEADLINES = 6

_CUT_OFF = re.compile(r"\[\+? ?\d[\d,]* (?:chars|characters|symbols)\]$", re.I)
_EXCERPT = re.compile(
    r"(?:\[(?:…|\.\.\.)\]|(?:…|\.\.\.) ?\[?(?:read more|continue reading)\b.{0,100})$", re.I
)
_NOTICES = {
    "an API's placeholder": r"only available in .{0,40}plans?|^\[removed\]|upgrade your plan",
    "a robot check": r"""not a (?:ro)?bot|(?:you(?: a|')re|are you) (?:a )?(?:human|robot)
        |(?:complete|solve) the (?:captcha|security check|challenge|action)|press (?:&|and) hold
        |(?:unusual|suspicious|automated) (?:traffic|activity|requests) .{0,30}\byour?\b
        |(?:checking|verifying) (?:your browser|if the site|that you)|security of your connection
        |(?:enable|turn on|supports?) (?:javascript|js\b|cookies)|javascript is (?:dis|not en)abled
        |\bray id\b|^just a moment|^access (?:to this page has been )?denied|you have been blocked
        |(?:don't|do not) have permission to access|you were a bot|disable .{0,20}ad.?blocker""",
    "a cookie notice": r"""\b(?:we|our partners|this (?:web)?site) (?:\w+ ){0,4}uses? cookies
        |(?:accept|reject|allow) (?:all|cookies)\b|(?:cookie|privacy|consent) (?:settings|pref)
        |our (?:use of cookies|cookie|privacy policy)|your (?:consent|privacy|preferences|choices)
        |on your device|personali[sz]ed? (?:ads|advert|content)""",
    "an error page": r"""^\W*(?:error |http )?(?:40[34]|410|50[023])\b(?! [a-z]+s\b)|\berror 404
        |\b404 error|page not found|service (?:is )?(?:temporarily )?unavailable
        |(?:page|article|story|content|url|link) (?:that )?you.{0,6} (?:look|request|follow|tried)
        |(?:this|that|requested) (?:page|url|content) (?:\S+ ){0,2}(?:not|no longer|\w+n't)
        |(?:can't|cannot|couldn't|could not) (?:seem to )?find (?:the|that|this) page
        |(?:go|return|head|back) (?:\w+ ){0,2}(?:the|our) home ?page
        |(?:not |un)available in (?:your|most european) (?:region|countr|location)""",
    "a paywall": r"""(?:subscribe|sign in|log in) (?:\w+ ){0,3}to (?:continue|keep|read|unlock)
        |already (?:a subscriber|have an account)|(?:for|to) (?:\w+ )?subscribers(?: only|\W*$)
        |you(?:'ve| have) (?:reached|read|used) .{0,30}(?:limit|free articles)""",
}
_IMPERSONAL = ("an API's placeholder", "an error page")
_FINDERS = {
    kind: re.compile(re.sub(r"\n +", "", pattern)).search for kind, pattern in _NOTICES.items()
}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*+(?![a-z])")
_REPORTS = re.compile(r"""\b(?:said|says|told|according to)\b|[,.]["”]""")
_SPEAKS_TO_YOU = re.compile(r"\b(?:you|your|we|our|please|sorry)\b")
_PROSE = re.compile(r"[a-z]{2}[.!?][\"”’')]*(?:\s|$)|^[a-z•*-]|^\d+[.)]|[,;:]$")


def why_no_article(title: str, text: str) -> str | None:
    text = text.strip()
    if _CUT_OFF.search(text[-40:]) or (len(text) <= _LONGEST_EXCERPT and _EXCERPT.search(text)):
        return "the text is cut off, as in a news API's or a feed's excerpt; give the whole article"
    if len(text) <= _LONGEST_NOTICE and (kind := _notice(title[:200], text)):
        return f"the text holds no article, only {kind}"
    if text.count(".") < text.count("\n") and _is_headlines(text):
        return "the text holds no article, only headlines"
    return None


def _notice(title: str, text: str) -> str | None:
    """A notice speaks to its reader nearly throughout, and a report about one does not."""
    if _REPORTS.search(text):
        return None
    parts = _SENTENCE_END.split(text.replace("’", "'"))
    sentences = [" ".join(part.lower().split()) for part in parts]
    found = {kind: set(filter(finds, sentences)) for kind, finds in _FINDERS.items()}
    sure = set().union(*found.values())
    likely = sure | set(filter(_SPEAKS_TO_YOU.search, sentences))
    is_titled = any(finds(title.lower()) for finds in _FINDERS.values())
    size = sum(map(len, set(sentences))) / (2 if is_titled else 1)
    if not sure or 3 * sum(map(len, sure)) < size or 2 * sum(map(len, likely)) < size:
        return None
    kind = max(found, key=lambda kind: len(found[kind]))
    return kind if kind in _IMPERSONAL or _SPEAKS_TO_YOU.search(text.lower()) else None


def _is_headlines(text: str) -> bool:
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    headlines = [line for line in lines if len(line) <= 160 and not _PROSE.search(line)]
    is_all = sum(map(len, headlines)) >= 0.9 * sum(map(len, lines))
    return len(headlines) >= _LEAST_HEADLINES and is_all
