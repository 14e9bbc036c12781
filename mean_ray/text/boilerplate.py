"""Sentences that a publisher puts around an article: bylines, captions, appeals, legal lines."""

import re

from mean_ray.text.outlets import OUTLET

LONGEST_WORDS = 70

_PERSON = r"[A-Z][\w.'-]+(?: [A-Z][\w.'-]*){1,3}"
_TRADE = (
    "reporter|writer|editor|columnist|correspondent|contributor|journalist|producer|"
    "blogger|fellow|intern|commentator|author(?! of [a-su-z]| of th[^e])"
)
_NO_CLAUSE = r"(?:$|[,|/(]| and | for | [-|(@])(?!.*(?: [a-z]+){3})"
_POST = r"\.|,| (?:at|for|with|of|in|on|and|based|covering|who)\b"
_LINK = r"more|also|next|now|live|stories|coverage|video|(?:more )?(?:on|from|at) [\w' ]{1,30}"
_NETWORK = "twitter|facebook|instagram|linkedin|youtube|parler|telegram|social media"
_AGENCY = "ap|afp|epa|getty|reuters|bloomberg|shutterstock|flickr|istock|wikimedia"
_PICTURE = r"(?:photo(?:graph)?s?|image|illustration|credit|screenshot)(?::| by\b)"

# Each line is one pattern. These must fit from the sentence's start.
_BYLINES = rf"""
    (?:By|BY|(?:Written|Posted|Analysis|Opinion) by):? {_PERSON}{_NO_CLAUSE}
    (?:By|BY):? (?:{OUTLET}|Staff)
    {_PERSON}(?: and {_PERSON})?, {OUTLET}(?: U[SK])?(?:$|[.,] ?(?:$|Updated|\d))
    \(?(?:Additional reporting|Reporting|Editing|Writing|With assistance|Contributing)(?: by|:)
    {OUTLET}\.?$
    -+ ?.{{1,60}}\(@\w+\)
    \(?(?:Updated?|UPDATED?|Published|Posted|Last (?:updated|modified))\b.{{0,20}}\d+[:/,]
    FILE ?[-:]
"""
_OPENINGS = rf"""
    click\b|editor's note|advertisement|(?:\w+ )?{_PICTURE}
    (?:please )?(?:sign[ -]up|subscribe|donate|log in)\b
    (?:you can )?(?:follow|like|find|join|connect with)\b.{{0,70}}(?:\b(?:{_NETWORK})\b|@\w)
    \W*(?:read|see|watch|also|related|more|recommended|trending|don't miss)(?: (?:{_LINK}))? ?:
    (?:read more|continue reading|story continue[sd]|share this|read or share)\b
    (?:download|get) (?:the|our)\b.{{0,40}}\b(?:app|alerts|updates|stories)\b
    (?:\.+ ?)?(?:since|as|while) you're (?:here|joining us)|before you go\b
    become a (?:member|subscriber|supporter)|thanks? (?:you )?for (?:reading|watching)
    (?:got|have|do you have) a (?:\w+ )?(?:tip|story)\b
    (?:like|enjoy(?:ed)?|love) (?:this (?:story|article|post)|what you)
"""
# These may start at any word.
_CAPTIONS = rf"""
    getty images|ap photo|reuters/|file photo|via (?:{_AGENCY})\b
    (?:toggle|hide|show|image) caption\b|enlarge this image
"""
_NOTICES = r"""
    copyright (?:\(c\) )?\d{4}|all rights reserved|may not be (?:published|reproduced)
    re(?:print|publish)(?:ed)?\b.{0,30}\b(?:permission|this article|licen[sc]e)
    contributed (?:reporting|to th(?:is|e) (?:report|story|article|post))
    this (?:story|article|post|report|piece|column) (?:\w+ ){0,3}(?:updated|appeared|published)
    (?:views|opinions) expressed (?:here|in this|are|above|by (?:contributors|columnists))
    is an? (?:\w+ )?non-?profit newsroom|rush transcript|be in its final form|unsubscribe
    our (?:privacy policy|terms of)|we use cookies|site uses cookies
"""
_APPEALS = rf"""
    click (?:here|for more|to )|tap here|sign up (?:here|now|today)|subscribe (?:here|now|today)
    our\b.{{0,40}}\bnewsletter|free\b.{{0,40}}\bnewsletter|your inbox
    follow (?:us|him|her|me) (?:on|at|@)|like us on|can be (?:reached|contacted|followed) (?:at|on)
    support (?:\w+'s |our |independent |quality )(?:\w+ ){{0,2}}journalism
    our (?:readers|journalism|newsroom)\b|readers like you\b|small favou?r to ask
    please\b.{{0,40}}\b(?:donat|contribut|subscri|support(?:ing)? us|share this)
    let us know\b.{{0,50}}\b(?:comments?|{_NETWORK})\b|share your\b.{{0,50}}\bcomments?\b
"""
# These may start at any character.
_SIGNS = rf"""
    ©|@\w+\.[a-z]{{2}}|/ ?(?:{_AGENCY})\b|\((?:\w+ )?{_PICTURE}|\| ?{_PICTURE}
"""
_AUTHOR_NOTES = rf"""
    (?:He|She) is (?:also )?(?:the )?(?:co-?)?author of (?:[A-Z"]|the (?:\w+ )?book)
    {_PERSON} is (?:[A-Z][\w-]+ ){{0,3}}(?:Editor|Correspondent|Writer)\b
    {_PERSON}(?:, [^,]{{1,40}},)? is (?:an?|the) (?:[\w'.-]+ ){{0,5}}(?:{_TRADE})(?:{_POST})
    {_PERSON} (?:covers|writes (?:about|for|on)|reports (?:on|for)|reported from)\b
"""
# Ordinary in an article's body, but at its end they are the publisher's own voice.
_SHOP_TALK = r"""
    subscri|newsletter|paywall|podcast|newsroom|email address|javascript
    transcript (?:is|was|has|may)|rush deadline
    readers?\b|journalism|editorial (?:standards|policy)
    our (?:standards|mission|staff|work|content)
    chip in|donate (?:now|today)|your (?:email|support|contribution|financial)
    (?:this|our) (?:article|column|content|page|site)|stories like this|contributed\.
    is (?:a|the) (?:\w+ )?(?:host|column)\b|content created by|join (?:us|now|today)
"""
_OF_ITSELF = r"you\b|your\b|our\b|we\b|support|visit|for more|more from|is an? |members\b"


def _any_line_of(*blocks: str) -> str:
    return "|".join(line.strip() for block in blocks for line in block.strip().splitlines())


_AS_WRITTEN = re.compile(_any_line_of(_BYLINES)).match
# Lower-casing the sentence once is several times faster than ignoring case in each pattern.
_IN_LOWER_CASE = (
    re.compile(rf" (?:{_any_line_of(_OPENINGS)})").match,
    re.compile(rf" (?:{_any_line_of(_CAPTIONS, _NOTICES, _APPEALS)})").search,
    re.compile(_any_line_of(_SIGNS)).search,
)
_IS_AUTHOR_NOTE = re.compile(_any_line_of(_AUTHOR_NOTES)).match
_HAS_SHOP_TALK = re.compile(rf" (?:{_any_line_of(_SHOP_TALK)})").search
_IS_OF_ITSELF = re.compile(rf" (?:{_OF_ITSELF})").search
_NAMES_AN_OUTLET = re.compile(rf"\b{OUTLET}").search
_REPORTS_SPEECH = re.compile(r'^"|[,.]"| (?:said|says|told|wrote|reported|according to)\b').search


def is_publishers_voice(sentence: str) -> bool:
    """A looser test than `is_boilerplate`, for the end of an article."""
    lower = f" {sentence.lower()}"
    speaks = _HAS_SHOP_TALK(lower) or (_IS_OF_ITSELF(lower) and _NAMES_AN_OUTLET(sentence))
    return bool(speaks or _IS_AUTHOR_NOTE(sentence)) and not _REPORTS_SPEECH(sentence)


def is_boilerplate(sentence: str) -> bool:
    """For a sentence with single spaces and plain quotes and dashes."""
    if sentence.count(" ") >= LONGEST_WORDS:
        return False
    lower = f" {sentence.lower()}"
    return bool(_AS_WRITTEN(sentence)) or any(finds(lower) for finds in _IN_LOWER_CASE)
