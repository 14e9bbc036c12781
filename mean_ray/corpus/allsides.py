"""Baly et al.'s AllSides corpus, in the layout of its source repository."""

from collections.abc import Iterator
from dataclasses import replace

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.hosts import site_of
from mean_ray.corpus.rows import read_rows
from mean_ray.storage import Location

MEDIA_SPLITS = "data/splits/media"


def read_allsides(repository: Location, split: str) -> Iterator[Article]:
    """The released test set, or the other two "media" splits without the test set's outlets."""
    if split == "test":
        yield from _read_split(repository, "test")
        return
    # The released training split shares outlets with the test set.
    test_outlets = {article.outlet for article in _read_split(repository, "test")}
    for part in ("train", "valid"):
        for article in _read_split(repository, part):
            if article.outlet not in test_outlets:
                yield article


def _read_split(repository: Location, part: str) -> Iterator[Article]:
    for listed in read_rows(repository / MEDIA_SPLITS / f"{part}.tsv"):
        for row in read_rows(repository / f"data/jsons/{listed['id']}.json"):
            # "content" is a tokenised copy, with spaces around its punctuation.
            fields = {**row, "text": row["content_original"], "label": row["bias_text"]}
            fields.pop("source", None)  # A name, where the outlet must be a site.
            article = article_from_row(fields, str(listed["id"]))
            yield replace(article, outlet=article.outlet or site_of(str(row["source_url"])))
