"""Fan et al.'s BASIL corpus, whose annotations mark spans and give no article a label."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import cast

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.formats import suffix_of
from mean_ray.corpus.rows import read_rows
from mean_ray.storage import Location

# Its three outlets appear under ten hosts.
_OUTLETS = {"fox": "foxnews.com", "hpo": "huffpost.com", "nyt": "nytimes.com"}


def read_basil(folder: Location) -> Iterator[Article]:
    for file in (folder / "articles").files(recursive=True):
        if suffix_of(file) != ".json":
            continue
        for row in read_rows(file):
            paragraphs = cast(list[list[str]], row["body-paragraphs"])
            text = "\n\n".join(" ".join(map(str.strip, sentences)) for sentences in paragraphs)
            fields = {**row, "text": text, "outlet": _OUTLETS.get(str(row["source"]).lower())}
            yield article_from_row(fields, PurePosixPath(file.name).stem)
