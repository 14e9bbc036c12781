"""Dates as people, spreadsheets and databases write them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

_CLOCK = re.compile(
    r"(?:T|,? (?:at |- )?)(?:\d\d?:\d\d|\d\d?(?:\.\d\d)? ?[ap]\.?m\b).*?(?= (?:19|20)\d\d$|$)", re.I
)
_ASIDES = re.compile(
    r"^(?:first |last )?(?:published|posted|updated)(?: on)?|(?<=\d)(?:st|nd|rd|th)\b(?: of)?"
    r"|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
)
# What a database adds after the year: a weekday, an edition, a page.
_AFTER_THE_YEAR = re.compile(r"(?<=\b\d{4})[,;:)]?\s+(?!jan|feb|ma|apr|ju|aug|sep|oct|nov|dec)\D.*")
_COMPACT = re.compile(r"^((?:18|19|20)\d\d)(\d\d)(\d\d)(?:t?\d{6}z?|\.0)?$")
_PLAIN_FORMS = ("%Y %m %d", "%b %d %Y", "%d %b %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
# Five digits count Excel's days; nine to nineteen count Unix seconds or thousandths of them.
_NUMBER = re.compile(r"(\d{5}|\d{9,10}|\d{12,13}|\d{16}|\d{19})(?:[.,]\d+)?")
_EXCEL_EPOCH, _UNIX_EPOCH = date(1899, 12, 30), date(1970, 1, 1)
_LONGEST = 200


class Written(NamedTuple):
    """What a date can mean: 3/4/20 means either of two days, and 13/4/20 only one."""

    month_first: date | None
    day_first: date | None


def read_date(text: str) -> Written:
    text = " ".join(text[:_LONGEST].split())
    if number := _NUMBER.fullmatch(text):
        counted = _counted(int(number[1]))
        return Written(counted, counted)
    bare = _ASIDES.sub("", _AFTER_THE_YEAR.sub("", _CLOCK.sub("", text).lower()))
    parts = re.findall(r"\d+|[a-z]+", _COMPACT.sub(r"\1 \2 \3", bare))
    plain = " ".join(part if part.isdigit() else part[:3] for part in parts)
    if day := _parse(plain, *_PLAIN_FORMS):
        return Written(day, day)
    return Written(_parse(plain, "%m %d %Y", "%m %d %y"), _parse(plain, "%d %m %Y", "%d %m %y"))


def in_order(text: str, order: str) -> str:
    """A date such as 3/4/20 in ISO form, given "dmy" or "mdy". Any other stays as written."""
    if not order:
        return text
    month_first, day_first = read_date(text)
    day = day_first if order == "dmy" else month_first
    return day.isoformat() if day and month_first != day_first else text


def _counted(number: int) -> date:
    if number < 100_000:
        return _EXCEL_EPOCH + timedelta(days=number)
    while number >= 10**10:
        number //= 1000
    return _UNIX_EPOCH + timedelta(seconds=number)


def _parse(text: str, *forms: str) -> date | None:
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    return None
