"""The text is model-written, and its people are fictional."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.evidence import precision
from mean_ray.corpus.article import Article
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.systems.attribution import Attribution
from mean_ray.text.tokens import Tokens

TEXT = "Voss lied Rain fell Voss Okra"
STARTS = np.arange(0, 30, 5)
DOCUMENT = Document(
    Article(TEXT),
    Tokens(TEXT, STARTS, STARTS + 4, np.array([2, 2, 2])),
    [Mention(TEXT[5 * n : 5 * n + 4], "person", n, n + 1) for n in (0, 4, 5)],
)
ASPECTS = [Aspect(("Voss",), "person", 2), Aspect(("Okra", "Voss"), "relation", 1)]


def attributed(effects, attention=(1 / 6,) * 6):
    attention = np.array(attention)
    by_aspect = dict(zip(ASPECTS, [attention, attention[::-1]], strict=True))
    return Attribution.of(DOCUMENT, {}, np.asarray(effects, float), attention, by_aspect)


def test_a_weight_is_attention_times_the_push_for_the_favoured_label():
    pushes = [3, -1, -2, -2, 1, 0]
    seen = attributed([[push, -push] for push in pushes], [0.25, 0.25, 0.05, 0.05, 0.1, 0.3])
    assert seen.favoured_labels.tolist() == [0, 1, 0]
    assert seen.sentence_weights == pytest.approx(np.array([1.5, 0.4, 0.4]) / 2.3)


@given(seed=st.integers(0, 1000), labels=st.integers(2, 5))
def test_weights_are_shares_whatever_the_labels_and_their_order(seed, labels):
    effects = torch.randn(6, labels, generator=torch.Generator().manual_seed(seed))
    effects -= effects.mean(dim=1, keepdim=True)
    weights = attributed(effects).sentence_weights
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)
    assert attributed(effects.flip(1)).sentence_weights == pytest.approx(weights)


def test_a_row_shares_its_own_attention_among_the_sentences_that_name_it():
    seen = attributed(torch.zeros(6, 2), [0.1, 0.2, 0.3, 0.3, 0.05, 0.05])
    assert seen.aspect_sentence_weights(ASPECTS[0]) == pytest.approx([0.75, 0, 0.25])
    assert seen.aspect_sentence_weights(ASPECTS[1]).tolist() == [0, 0, 1]


def test_scores_of_zero_still_give_shares():
    seen = attributed(torch.zeros(6, 2), [0.0, 0, 1, 0, 0, 0])
    assert seen.sentence_weights == pytest.approx([1 / 3] * 3)
    assert seen.aspect_sentence_weights(ASPECTS[0]) == pytest.approx([0.5, 0, 0.5])


def test_the_benchmark_gives_tied_sentences_no_order():
    wanted = np.array([True, True, False, False, False])
    assert precision(np.zeros(5), wanted) == pytest.approx(2 / 5)
    assert precision(np.array([2, 1, 1, 1, 1]), wanted) == pytest.approx((1 + 2 / 4) / 3)
