"""Doc2Vec (distributed bag of words), kept as arrays over the words' keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from mean_ray.systems.regression.groups import Array
from mean_ray.text.ngrams import commonest, look_up

WIDTH = 512
MOST_WORDS = 30_000
# One for each pass, in training and in inference.
_RATES = np.linspace(0.05, 0.001, 10).tolist()
# gensim silently ignores whatever follows this many words.
_LONGEST_PASSAGE = 10_000


@dataclass(frozen=True)
class Doc2Vec:
    keys: Array  # [words], sorted
    counts: Array  # [words]
    outputs: Array  # [words, WIDTH]: the layer that predicts an article's words from its vector

    @classmethod
    def fit(cls, articles: Sequence[Array], seed: int) -> Self:
        keys, counts = commonest(np.concatenate([own[0] for own in articles]), MOST_WORDS)
        fitted = cls(keys, counts, np.zeros((len(keys), WIDTH), np.float32))
        rng = np.random.default_rng(seed)
        vectors = (rng.random((len(articles), WIDTH), np.float32) - 0.5) / WIDTH
        fitted._model.random.seed(seed)
        for rate in _RATES:
            for number in rng.permutation(len(articles)):
                fitted._step(articles[number], vectors[number], rate, is_training=True)
        return fitted

    def __reduce__(self) -> tuple[type, tuple[Array, ...]]:
        """Without gensim's model, whose tables Ray would hand over read-only."""
        return type(self), (self.keys, self.counts, self.outputs)

    def vector(self, keys: Array) -> Array:
        """gensim's own inference starts from Python's salted hash, and goes on with its dice."""
        vector = np.zeros(WIDTH, np.float32)
        self._model.random.seed(0)
        for rate in _RATES:
            self._step(keys, vector, rate, is_training=False)
        return vector

    def _step(self, keys: Array, vector: Array, rate: float, is_training: bool) -> None:
        """One pass over an article, which changes `vector` in place."""
        from gensim.models.doc2vec_inner import train_document_dbow

        places, is_known = look_up(keys[0], self.keys)
        words = places[is_known].tolist()
        for start in range(0, len(words), _LONGEST_PASSAGE):
            train_document_dbow(
                self._model,
                words[start : start + _LONGEST_PASSAGE],
                [0],
                rate,
                work=np.zeros(WIDTH, np.float32),  # Its default is freed before it is used.
                learn_hidden=is_training,
                doctag_vectors=vector[None],
                doctags_lockf=np.ones(1, np.float32),
            )

    @cached_property
    def _model(self) -> Any:
        """Its words are places in `keys`, and it writes to `outputs` itself."""
        from gensim.models import doc2vec  # It takes seconds, which other systems are spared.

        model = doc2vec.Doc2Vec(dm=0, vector_size=WIDTH, min_count=1, sorted_vocab=0)
        model.build_vocab_from_freq(dict(enumerate(self.counts.tolist())))
        model.syn1neg = self.outputs
        return model
