"""AllSides (Baly et al.) and BASIL (Fan et al.), in the layouts of their repositories."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import cast

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.formats import suffix_of
from mean_ray.corpus.hosts import site_of
from mean_ray.corpus.readers import read_rows
from mean_ray.storage import Location

MEDIA_SPLITS = "data/splits/media"
_ARTICLES = "data/jsons"

# BASIL's three outlets appear under ten hosts.
_OUTLETS = {"fox": "foxnews.com", "hpo": "huffpost.com", "nyt": "nytimes.com"}


def read_allsides(repository: Location, split: str) -> Iterator[Article]:
    """The released test set, or every article of the other outlets.

    The released training split shares outlets with the test set, and lacks most of the others.
    """
    listed = read_rows(repository / MEDIA_SPLITS / "test.tsv")
    test = _read_files(repository / _ARTICLES / f"{row['id']}.json" for row in listed)
    if split == "test":
        return test
    test_outlets = {article.outlet for article in test}
    files = (file for file in (repository / _ARTICLES).files() if suffix_of(file) == ".json")
    return (article for article in _read_files(files) if article.outlet not in test_outlets)


def _read_files(files: Iterable[Location]) -> Iterator[Article]:
    for file in files:
        for row in read_rows(file):
            # "content" is a tokenised copy, with spaces around its punctuation.
            fields = {**row, "text": row["content_original"], "label": row["bias_text"]}
            fields.pop("source", None)  # A name, where the outlet must be a site.
            article = article_from_row(fields, PurePosixPath(file.name).stem)
            yield replace(article, outlet=article.outlet or site_of(str(row["source_url"])))


def read_basil(folder: Location) -> Iterator[Article]:
    """Its annotations mark spans, and give no article a label."""
    for file in (folder / "articles").files(recursive=True):
        if suffix_of(file) != ".json":
            continue
        for row in read_rows(file):
            paragraphs = cast(list[list[str]], row["body-paragraphs"])
            text = "\n\n".join(" ".join(map(str.strip, sentences)) for sentences in paragraphs)
            fields = {**row, "text": text, "outlet": _OUTLETS.get(str(row["source"]).lower())}
            yield article_from_row(fields, PurePosixPath(file.name).stem)
