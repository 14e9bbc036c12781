"""An article as the models see it, and its form in a prepared corpus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import articles_of
from mean_ray.entities.mentions import Linker, Mention, Side
from mean_ray.entities.pronouns import resolve_pronouns
from mean_ray.text.tokens import Tokens

_INTEGERS = pa.list_(pa.int32())
_TOKEN_COLUMNS = ("starts", "ends", "sentence_lengths")
_MENTIONS = pa.list_(
    pa.struct({"entity": pa.string(), "kind": pa.string(), "start": pa.int32(), "end": pa.int32()})
)


@dataclass(frozen=True)
class Document:
    article: Article
    tokens: Tokens
    mentions: list[Mention]
    # By entity. It may hold others too.
    sides: Mapping[str, Side | None] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def pronouns(self) -> list[Mention]:
        """Kept apart from `mentions`, which alone choose a model's aspects."""
        return resolve_pronouns(self.tokens, self.mentions)


@dataclass(frozen=True)
class Annotator:
    """The one way from article to document, in training and in prediction."""

    tokenize: Callable[[str], Tokens]
    linker: Linker
    sides: Mapping[str, Side | None] = field(default_factory=dict)

    def __call__(self, articles: Sequence[Article]) -> list[Document]:
        tokens = [self.tokenize(article.content) for article in articles]
        parts = zip(articles, tokens, self.linker.link(tokens), strict=True)
        return [Document(*part, self.sides) for part in parts]

    def annotate_table(self, table: pa.Table) -> pa.Table:
        """A table of articles, with their tokens and mentions as further columns."""
        documents = self(articles_of(table))
        for name in _TOKEN_COLUMNS:
            values = [getattr(document.tokens, name) for document in documents]
            table = table.append_column(name, pa.array(values, _INTEGERS))
        mentions = [[tuple(mention) for mention in document.mentions] for document in documents]
        return table.append_column("mentions", pa.array(mentions, _MENTIONS))


def documents_of(table: pa.Table) -> list[Document]:
    documents = []
    for row, article in enumerate(articles_of(table)):
        arrays = [np.array(table[name][row].values) for name in _TOKEN_COLUMNS]
        mentions = [Mention(**mention) for mention in table["mentions"][row].as_py()]
        documents.append(Document(article, Tokens(article.content, *arrays), mentions))
    return documents
