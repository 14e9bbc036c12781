"""The XML files of SemEval-2019 Task 4."""

import html
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import is_text_column
from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, MAX_RECORD_VALUES, open_text, suffix_of
from mean_ray.corpus.hosts import host_of
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_LABELS = {"true": "hyperpartisan", "false": "mainstream"}
_BLOCKS = frozenset({"p", "q", "br"})
# The semicolon is required, or "&copy=1" in an address would become a copyright sign.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w+;)?")
# Tags that survive parsing, because the corpus escaped them or `_text_of` put them back.
_PARAGRAPH_TAG = re.compile(r"</?p>")
_EMBED_TAG = re.compile(r"</?(?:script|iframe)\b[^<>]*>")


def read_semeval(location: Location) -> Iterator[Article]:
    """The articles, labelled if their ground-truth file lies beside them."""
    truth_file = ground_truth_beside(location)
    truth = _read_ground_truth(truth_file) if truth_file else {}
    for number, element in enumerate(_article_elements(location), start=1):
        article_id = element.get("id", "").strip() or str(number)
        if "hyperpartisan" in element.attrib and not "".join(element.itertext()).strip():
            raise MeanRayError(
                f"{location} holds only ground truth; give the articles file, named like this "
                "one with 'articles' for 'ground-truth'"
            )
        if any(is_text_column(child.tag) for child in element):
            raise _other_xml(location)
        if truth_file and article_id not in truth:
            raise MeanRayError(f"{truth_file} has no label for article {article_id}; add one")
        label, url = truth.get(article_id, (None, ""))
        yield Article(
            text=_text_of(element),
            id=article_id,
            title=_tidy(element.get("title", "")),
            label=label,
            outlet=host_of(url),  # Not its site: the published folds go by host.
            url=url or None,
            date=element.get("published-at") or None,
        )


def ground_truth_beside(location: Location) -> Location | None:
    """`ground-truth-X.xml` for `articles-X.xml`, compressed or not."""
    if suffix_of(location) != ".xml" or "articles" not in location.name:
        return None
    name = location.name.replace("articles", "ground-truth", 1).removesuffix(".gz")
    candidates = (location.parent / name, location.parent / f"{name}.gz")
    return next((candidate for candidate in candidates if candidate.exists()), None)


def semeval_file(folder: Location, split: str) -> Location:
    """The by-article file of a split in the corpus's folder."""
    prefix = f"articles-{'training' if split == 'train' else split}-byarticle"
    for file in folder.files(recursive=True):
        if file.name.startswith(prefix) and ground_truth_beside(file):
            return file
    raise MeanRayError(f"{folder} needs {prefix}-*.xml with its ground-truth file beside it")


def _read_ground_truth(location: Location) -> dict[str, tuple[str, str]]:
    """Each id's label and URL. The two files list their articles in different orders."""
    truth = {}
    for element in _article_elements(location):
        article_id = element.get("id", "").strip()
        label = _LABELS.get(element.get("hyperpartisan", "").strip().lower())
        if label is None:
            raise MeanRayError(
                f'{location}: article {article_id} needs hyperpartisan="true" or "false"'
            )
        truth[article_id] = label, element.get("url", "").strip()
    return truth


def _article_elements(location: Location) -> Iterator[Element]:
    parser: Any = ElementTree.XMLPullParser(events=("start", "end"))
    root, length, tags = None, 0, 0
    with open_text(location) as file:
        try:
            while chunk := file.read(1 << 16):
                length, tags = length + len(chunk), tags + chunk.count("<")
                if length > MAX_RECORD_CHARACTERS or tags > MAX_RECORD_VALUES:
                    raise MeanRayError(
                        f"{location} has an article of over {MAX_RECORD_CHARACTERS:,} characters "
                        f"or {MAX_RECORD_VALUES:,} tags"
                    )
                parser.feed(chunk)
                for event, element in parser.read_events():
                    root = element if root is None else root
                    if root.tag != "articles":
                        raise _other_xml(location)
                    if event == "end" and element.tag == "article":
                        yield element
                        root.clear()
                        length = tags = 0
            parser.close()
        except ElementTree.ParseError as error:
            raise MeanRayError(f"{location} is not well-formed XML: {error}") from error


def _other_xml(location: Location) -> MeanRayError:
    return MeanRayError(f"{location} is not SemEval XML; convert it to CSV or JSON Lines")


def _text_of(article: Element) -> str:
    for element in article.iter():
        if element.tag in _BLOCKS:
            element.text = f"<p>{element.text or ''}"
            element.tail = f"</p>{element.tail or ''}"
    paragraphs = map(str.strip, _PARAGRAPH_TAG.split(_tidy("".join(article.itertext()))))
    return "\n\n".join(filter(None, paragraphs))


def _tidy(text: str) -> str:
    """Undo the corpus's extra rounds of escaping, and drop the embed tags that they hid."""
    text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}") if found[1] else "&", text)
    return " ".join(_EMBED_TAG.sub(" ", text).split())
