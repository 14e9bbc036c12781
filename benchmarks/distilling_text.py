"""`python -m benchmarks.distilling_text CORPUS FILE`: the text that a fast model learns from.

It is both training corpora without their labels, and without the outlets of CORPUS's test set.
"""

import sys
from dataclasses import replace
from itertools import accumulate

from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.shards import table_of
from mean_ray.corpus.sources import open_corpus
from mean_ray.storage import Location
from mean_ray.training.data_loader import Sample

# The teacher's encoder takes a second an article.
ALLSIDES_ARTICLES_AN_OUTLET = 15
# An understudy needs far more text. Openings give it many topics for few words.
OPENING_WORDS = 350
UNDERSTUDIED = "semeval"


def write_text(corpus: str, file: Location) -> None:
    test, allsides = Seen.of(open_corpus(f"{corpus}:test")), list(open_corpus("allsides"))
    sample = Sample.of(allsides, ALLSIDES_ARTICLES_AN_OUTLET)

    def allowed(article: Article) -> bool:
        return not (article.refusal or test.has_outlet(article) or test.has_article(article))

    articles = list(filter(allowed, [*open_corpus("semeval"), *filter(sample.holds, allsides)]))
    if corpus == UNDERSTUDIED:
        openings = (_opening(one) for one in allsides if allowed(one) and not sample.holds(one))
        articles += filter(allowed, openings)
    file.write_table(table_of([replace(article, label=None) for article in articles]))


def _opening(article: Article) -> Article:
    lines = article.text.splitlines(keepends=True)
    before = accumulate((len(line.split()) for line in lines), initial=0)
    kept = (line for line, words in zip(lines, before, strict=False) if words < OPENING_WORDS)
    return replace(article, text="".join(kept).rstrip())


if __name__ == "__main__":
    write_text(sys.argv[1], Location.of(sys.argv[2]))
