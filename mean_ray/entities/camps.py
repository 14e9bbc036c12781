"""Groups and causes that have a side, and the sides that an article itself gives to people."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from mean_ray.entities.mentions import Kind, Mention, Side
from mean_ray.text.tokens import Tokens

_NO_IDEOLOGY = (
    r"(?! (?:arts?|assumption|democrac\w+|disease|dress|estimate|guess|insurance|order|party"
    r"|projection|tax|treatment|use|amounts?|sprinkling|rock)s?\b)"
)
# "The left" as a noun, and not the left lane.
_AS_A_NOUN = (
    r"(?= (?:is|was|has|had|are|have|and|will|would|can|does|wants|loves|hates|keeps|thinks|likes"
    r"|needs|must|should)\b|'s\b)"
)


def _wing(side: str) -> str:
    kinds = "far|hard|radical|extreme|political|american|religious|christian|woke|alt"
    return (
        rf"(?:{kinds})[ -]{side}|{side}[ -]?wing(?:ers?)?(?! of)|{side}ists?|{side}ism"
        rf"|(?<=the )(?:{side}{_AS_A_NOUN}|(?-i:{side.title()})\b(?! (?-i:[A-Z])| to\b))"
    )


# Model-written. To champion one of these is to take its side, in US politics.
_CAMPS: dict[str, tuple[Kind, Side, str]] = {
    "The left": ("group", "left", _wing("left") + "|lefties"),
    "The right": ("group", "right", _wing("right")),
    "Liberals": ("group", "left", rf"liberal{_NO_IDEOLOGY}|liberals|libs"),
    "Conservatives": ("group", "right", rf"conservative{_NO_IDEOLOGY}|conservatives|conservatism"),
    "Progressives": ("group", "left", rf"progressive{_NO_IDEOLOGY}|progressives|progressivism"),
    "MAGA movement": ("group", "right", "(?-i:MAGA)|trumpis[mt]s?|trumpers"),
    "Socialists": ("group", "left", "socialis[mt]s?|marxis[mt]s?"),
    "Christian nationalists": ("group", "right", "christian nationalis[mt]s?"),
    "Feminists": ("group", "left", "feminis[mt]s?"),
    "Environmentalists": ("group", "left", "environmentalists?|climate activists?"),
    "Trade unions": ("group", "left", "(?:labou?r|trade|teachers'?) unions?|organi[sz]ed labou?r"),
    "Abortion rights": ("cause", "left", "abortion[ -]rights|pro-choice|reproductive rights"),
    "Opposition to abortion": ("cause", "right", "anti-abortion|pro-life(?:rs)?|abortion bans?"),
    "Gun control": ("cause", "left", "gun[ -]control"),
    "Gun rights": ("cause", "right", "gun[ -]rights|gun lobby"),
    "Affordable Care Act": ("cause", "left", "affordable care act|obamacare"),
    "Medicare for All": ("cause", "left", "medicare[ -]for[ -]all|single-payer"),
    "Green New Deal": ("cause", "left", "green new deal"),
    "Diversity programmes": ("cause", "left", "(?-i:DEI)|affirmative action|critical race theory"),
    "Sanctuary policies": ("cause", "left", "sanctuary (?:city|cities|states?|polic(?:y|ies))"),
    "Defunding the police": ("cause", "left", "defund(?:ing)? the police"),
    "Border wall": ("cause", "right", "border wall"),
    "Mass deportation": ("cause", "right", "mass deportations?"),
    "Voter ID": ("cause", "right", "voter[ -]id"),
    "School choice": ("cause", "right", "school choice|school vouchers?"),
    "Tax cuts": ("cause", "right", "tax cuts"),
    "Project 2025": ("cause", "right", "project 2025"),
}
CAMP_SIDES: dict[str, Side] = {name: side for name, (_, side, _) in _CAMPS.items()}
_PHRASES = re.compile(
    rf"(?<!anti-)(?<!non-)\b(?:{'|'.join(f'({own})' for *_, own in _CAMPS.values())})\b", re.I
)
# How every phrase above begins. To try them at every word is slow.
_OPENING = re.compile(
    rb" (?=left|right|(?:far|hard|radical|extreme|political|american|religious|woke|alt) (?:le|ri)"
    rb"|christian|lib|conservati|progressiv|maga|trump[ie]|socialis|marxis|feminis|environmentali"
    rb"|climate a|labo|trade u|teachers|organi[sz]ed|abortion|pro |reproductive|anti a|gun |obamac"
    rb"|affordable|medicare|single p|green n|dei|affirmative|critical r|sanctuary|defund|border w"
    rb"|mass d|voter |school [cv]|tax c|project 2)"
)
_LOWER_CASE_OR_SPACE = bytes(
    ord(one.lower() if one.isascii() and one.isalnum() else " ") for one in map(chr, range(256))
)
# To a pattern that ignores case, these are plain letters.
_ODD_LETTERS = {"İ": "i", "ı": "i", "ſ": "s", "\u212a": "k"}
_EVERYDAY = re.compile(
    r"(?:left|right)(?: ?wing|[ -]?wingers?)?|(?:far|hard) (?:left|right)|liberal|conservative"
    r"|progressive",
    re.I,
)

_WORDS: dict[Side, str] = {
    "left": "democrat(?:ic)?|liberal|progressive|left-wing|far-left",
    "right": "republican|gop|conservative|right-wing|far-right",
}
_ROLES = (
    r"(?:activist|candidate|challenger|columnist|commentator|congress\w+|councilm\w+|donor|gov"
    r"|governor|host|lawmaker|leader|mayor|nominee|pundit|rep|representative|sen|senator"
    r"|strategist)\.?"
)
_BEFORE = {
    side: re.compile(rf"\b(?:{words})(?: (?:state|u\.s\.|radio|senate|house))? {_ROLES}$", re.I)
    for side, words in _WORDS.items()
}
_AFTER = {
    side: re.compile(
        rf"(?: \(|, )(?-i:{letter}-(?!Day|List|Rated)[A-Z])"
        rf"|, (?:an?|the) (?:(?-i:[A-Z])\w+ ){{0,2}}"
        rf"(?:(?:{_WORDS[side]}) {_ROLES}|{party}(?=[,.]| (?:from|of|who)))|, {party} of ",
        re.I,
    )
    for side, letter, party in zip(_WORDS, "DR", ("democrat", "republican"), strict=True)
}
_IS_ROLE = re.compile(_ROLES, re.I).fullmatch
_REACH = 8


def find_camps(tokens: Tokens, taken: Sequence[Mention], is_political: bool) -> list[Mention]:
    """The mentions of groups and causes that lie outside those `taken`.

    Words with an everyday sense count only in a text that `is_political`, or names a camp plainly.
    "The right" may be one to vote, so it needs a second mention of the left or the right.
    """
    found = [
        (one, "".join(tokens.pieces[one.start : one.end]).strip()) for one in _camps(tokens, taken)
    ]
    is_political = is_political or any(not _EVERYDAY.fullmatch(text) for _, text in found)
    wings = {text for one, text in found if one.entity in ("The left", "The right")}
    return [
        one
        for one, text in found
        if (len(wings) > 1 if text in ("left", "right") else is_political)
    ]


def _camps(tokens: Tokens, taken: Sequence[Mention]) -> Iterator[Mention]:
    pieces = list(tokens.pieces)
    for first in tokens.sentence_bounds[:-1].tolist():
        pieces[first] = f"\n{pieces[first]}"  # No phrase looks beyond its sentence.
    if not (found := list(_phrases("".join(pieces)))):
        return
    named = {token for one in taken for token in range(one.start, one.end)}
    names, ends = list(_CAMPS), list(accumulate(map(len, pieces)))
    for match in found:
        start, end = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1) + 1
        if named.isdisjoint(range(start, end)):
            named.update(range(start, end))
            name = names[(match.lastindex or 1) - 1]
            yield Mention(name, _CAMPS[name][0], start, end)


def _phrases(text: str) -> Iterator[re.Match[str]]:
    """What `_PHRASES.finditer` finds."""
    plain, reached = f" {text}", 0
    for odd, letter in _ODD_LETTERS.items():
        plain = plain.replace(odd, letter)
    words = plain.encode("ascii", "replace").translate(_LOWER_CASE_OR_SPACE)
    for opening in _OPENING.finditer(words):
        if opening.start() >= reached and (match := _PHRASES.match(text, opening.start())):
            reached = match.end()
            yield match


def stated_sides(tokens: Tokens, mentions: Sequence[Mention]) -> Mapping[str, Side]:
    """From "Republican strategist Ann Lee" or "Ann Lee (D-Ohio)", unless the article says both."""
    stated: dict[str, set[Side]] = defaultdict(set)
    for name, kind, start, end in mentions:
        if kind == "person":
            before = "".join(tokens.pieces[max(start - _REACH, 0) : start])
            after = "".join(tokens.pieces[end : end + _REACH])
            sides = stated[name]
            if _IS_ROLE(before.rpartition(" ")[2]):
                sides.update(side for side in _WORDS if _BEFORE[side].search(before))
            if after.startswith((" (", ", ")):
                sides.update(side for side in _WORDS if _AFTER[side].match(after))
    return {name: sides.pop() for name, sides in stated.items() if len(sides) == 1}
