"""`python -m benchmarks.distilling_text CORPUS FILE`: the text that a fast model learns from.

It is both training corpora without their labels, and without the outlets of CORPUS's test set.
"""

import sys
from dataclasses import replace

from mean_ray.corpus.seen import Seen
from mean_ray.corpus.shards import table_of
from mean_ray.corpus.sources import open_corpus
from mean_ray.storage import Location
from mean_ray.training.sampling import Sample

# The teacher's encoder takes a second an article.
ALLSIDES_ARTICLES_AN_OUTLET = 15


def write_text(corpus: str, file: Location) -> None:
    test, allsides = Seen.of(open_corpus(f"{corpus}:test")), list(open_corpus("allsides"))
    sample = Sample.of(allsides, ALLSIDES_ARTICLES_AN_OUTLET)
    articles = [
        replace(article, label=None)
        for article in [*open_corpus("semeval"), *filter(sample.holds, allsides)]
        if not (article.refusal or test.has_outlet(article) or test.has_article(article))
    ]
    file.write_table(table_of(articles))


if __name__ == "__main__":
    write_text(sys.argv[1], Location.of(sys.argv[2]))
