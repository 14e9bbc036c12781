"""The articles in an export of Nexis, Factiva or ProQuest, whatever file its text came from."""

import re
from collections.abc import Callable, Iterable, Iterator

from mean_ray.corpus.dates import read_date
from mean_ray.corpus.tables import Row


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[^\S\n]{{0,200}}(?:{pattern})[^\S\n]*$", re.M)


_NEXIS_START = _line(r"(?:FOCUS - )?\d+ of \d+ DOCUMENTS?")
_NEXIS_HEAD = _line(r"(?:BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|SOURCE):.*")
_NEXIS_END = _line("LOAD-DATE:.*|LANGUAGE: ENGLISH")
_NEXIS_TAIL = _line(r"(?:[A-Z]+-TYPE|JOURNAL-CODE|GRAPHIC|URL):.*|Copyright \d{4} .{0,80}")
_UNI_END, _UNI_BODY = _line("End of Document"), _line("Body")
_UNI_TAIL = _line(r"Load-Date:.*|Classification\s+Language:.*")
_FACTIVA_END = _line(r"(?:AN\s+)?Document [A-Za-z0-9]{5,12}\d{6}[A-Za-z0-9]{2,12}")
_FACTIVA_LENGTH = _line(r"(?:WC\s+)?[\d,]+ words")
_FACTIVA_CODE = re.compile(
    r"^[^\S\n]{0,200}(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|LA|CY|LP|TD|ART|CT|RF|CO|IN|NS|RE|IPC|IPD"
    r"|PUB)(?:\s|$)",
    re.M,
)
_FACTIVA_RIGHTS = re.compile(
    r".{0,40}(?:copyright|©|\(c\)).{0,80}\b\d{4}\b|.*rights reserved", re.I
)
_PROQUEST_RULE, _PROQUEST_ID = _line("_{20,}"), _line(r"ProQuest document ID:?\s+\d+")
_PROQUEST_TEXT = re.compile(r"^[^\S\n]{0,200}(?:Full [tT]ext:|FULL TEXT$)", re.M)
_PROQUEST_DETAILS = _line("DETAILS|Publication title:.*")
_PROQUEST_FIELD = re.compile(
    r"^[^\S\n]{0,200}(Full [tT]ext|Abstract|Author|Links|Title|Subject|Location|People|Credit"
    r"|Company / organization|Business indexing term|Identifier / keyword|URL|Publication (?:info"
    r"|title|date|year|subject)|Pages|First page|Volume|Issue|Year|Section|Publisher|ISSN|CODEN"
    r"|(?:Place|Country|Language) of publication|Source type|Document (?:type|URL)|Copyright"
    r"|ProQuest document ID|Last updated|Database):|^(FULL TEXT|DETAILS|ABSTRACT|LINKS)$",
    re.M,
)


def exported_rows(text: str) -> Iterator[Row] | None:
    """A row for each article; None if the text is no export."""
    read: Callable[[str], Row]
    if _NEXIS_START.search(text):
        documents, read = _NEXIS_START.split(text)[1:], _nexis
    elif _UNI_END.search(text) and _UNI_BODY.search(text):
        documents, read = _ended(_UNI_END.split(text), _UNI_BODY), _nexis_uni
    elif _FACTIVA_END.search(text) and _FACTIVA_LENGTH.search(text):
        documents, read = _ended(_FACTIVA_END.split(text), _FACTIVA_LENGTH), _factiva
    elif "ProQuest" in text and {"full text", "publication title"} <= _proquest_fields(text).keys():
        parts = (_PROQUEST_RULE if _PROQUEST_RULE.search(text) else _PROQUEST_ID).split(text)
        wanted = {"full text", "publication title", "title"}
        documents, read = [p for p in parts if wanted & _proquest_fields(p).keys()], _proquest
    else:
        return None
    return map(read, documents)


def _ended(parts: list[str], sign: re.Pattern[str]) -> list[str]:
    """What follows the last end mark is a summary, or else an article that was cut off."""
    return parts if sign.search(parts[-1]) else parts[:-1]


def _nexis(document: str) -> Row:
    """Blocks of outlet, date and headline; labelled fields; the text; more labelled fields."""
    blocks, gap = [block.strip() for block in re.split(r"\n\s*\n", document.strip())], "\n\n"
    if len(blocks) == 1:  # A PDF has no blank lines.
        blocks, gap = _lines(document), "\n"
    dated = _first_date(block.partition("\n")[0] for block in blocks[:5])
    labelled = [i for i, block in enumerate(blocks[:9]) if _NEXIS_HEAD.match(block)]
    below_date = 0 if dated is None else dated + 1
    start = labelled[0] if labelled else below_date + 1
    title = " ".join(b for b in blocks[below_date:start] if not re.search(r"Edition( \d+)?;?$", b))
    while start in labelled:
        start += 1
    outlet, day = (blocks[dated - 1], blocks[dated].partition("\n")[0]) if dated else ("", "")
    text = _NEXIS_END.split(gap.join(blocks[start:]))[0]
    return _row(title, outlet, day, _without_tail(text, gap, _NEXIS_TAIL))


def _nexis_uni(document: str) -> Row:
    """Lines of headline, outlet and date; labelled fields; "Body"; the text."""
    head, *body = _UNI_BODY.split(document, maxsplit=1)
    lines = _lines(head)
    # The first article may follow a cover that lists them all, so the search runs backwards.
    dated = len(lines) - 1 - (_first_date(reversed(lines)) or 0)
    *titles, outlet = lines[: max(dated, 0)] or [""]
    title = " ".join(titles[-1:] if "Job Number" in head or len(titles) > 3 else titles)
    return _row(title, outlet, lines[dated] if titles else "", _UNI_TAIL.split("".join(body))[0])


def _factiva(document: str) -> Row:
    """Lines of headline, length, date, outlet and rights, then the text; or all under codes."""
    fields = _labelled(_FACTIVA_CODE.split(document)[1:])
    if {"hd", "wc"} <= fields.keys():
        title, outlet, day = (fields.get(code, "") for code in ("hd", "sn", "pd"))
        return _row(title, outlet, day, f"{fields.get('lp', '')}\n\n{fields.get('td', '')}")
    head, *rest = _FACTIVA_LENGTH.split(document, maxsplit=1)
    below = "".join(rest)
    lines = _lines(below)[:10]
    day, *details = [line for line in lines if not re.match(r"\d\d?:\d\d", line)] or [""]
    rights = [line for line in details[1:] if _FACTIVA_RIGHTS.match(line)]
    last = next(iter(rights or {"English"} & set(details) or details), day)
    text = _line(re.escape(last)).split(below, maxsplit=1)[-1]
    # A section's name may stand above the headline, and an author's below it.
    titles = [line for line in _lines(head)[-3:] if not line.lower().startswith("by ")]
    return _row(max(titles, key=len, default=""), "".join(details[:1]), day, text)


def _proquest(document: str) -> Row:
    fields = _proquest_fields(document)
    opening = [line for line in _lines(document) if not re.match(r"Document \d+ of", line)]
    title = fields.get("title") or opening[0]
    outlet = fields.get("publication title", "").partition(";")[0]  # Its city follows.
    text = _PROQUEST_DETAILS.split("".join(_PROQUEST_TEXT.split(document, maxsplit=1)[1:]))[0]
    day = fields.get("publication date", "")
    return _row(title, outlet, day, _without_tail(text, "\n", _PROQUEST_FIELD))


def _proquest_fields(document: str) -> dict[str, str]:
    return _labelled([part for part in _PROQUEST_FIELD.split(document)[1:] if part is not None])


def _without_tail(text: str, separator: str, field: re.Pattern[str]) -> str:
    """Only the fields at the very end go, since a paragraph may open as one does."""
    parts = text.split(separator)
    while parts and (field.match(parts[-1]) or not parts[-1].strip()):
        parts.pop()
    return separator.join(parts)


def _labelled(parts: list[str]) -> dict[str, str]:
    """From labels and values in turn."""
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return {label.lower(): value.strip() for label, value in pairs}


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _first_date(lines: Iterable[str]) -> int | None:
    return next((index for index, line in enumerate(lines) if any(read_date(line))), None)


def _row(title: str, outlet: str, day: str, text: str) -> Row:
    title, outlet, day = (" ".join(field.split()) for field in (title, outlet, day))
    return {"title": title, "outlet": outlet, "date": day, "text": text.strip()}
