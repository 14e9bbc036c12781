"""A worked example of each feature. The sentences are model-written."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.config.settings import configure
from mean_ray.errors import MeanRayError
from mean_ray.systems.regression.groups import Expanded
from mean_ray.systems.regression.handcrafted import bias_words, polar_words
from mean_ray.systems.regression.measures import Sources, values_of
from mean_ray.text.tokenizer import Tokenizer

tokenize = Tokenizer()


def measured(group, text):
    measure = Sources.of(configure({"features.groups": group})).measures([group])[group]
    return values_of(Expanded.of(tokenize(text)), measure).tolist()


def test_contractions_are_written_out_but_possessives_stay():
    text = "We shan’t go, he won't and I can't. It's Ann's; let's say they've tried."
    assert Expanded.of(tokenize(text)).sentences == [
        "We shall not go, he will not and I can not.",
        "It is Ann's; let us say they have tried.",
    ]


@given(st.lists(st.sampled_from(["ca", "n't", "it", "'s", "’ll", " ", ".", "\n", "-", "🎉"])))
def test_expanding_keeps_a_piece_for_every_token(parts):
    tokens = tokenize("a " + "".join(parts))
    expanded = Expanded.of(tokens)
    assert len(expanded.lowered) == len(tokens) and all(expanded.lowered)


@pytest.mark.parametrize(
    ("group", "text", "expected"),
    [
        ("bias", "The so-called Regime is a disgraceful regime.", [4]),
        ("article_polarity", "I think the brave reject disgraceful lies today.", [1 / 8, 2 / 8]),
        ("sentence_polarity", "It is good. It isn't good. It is awful. It is Monday.", [1, 2, 1]),
        # "good" has subjectivity 0.6. "might" weighs 4 at -0.25, and "must" 4 at 1.
        ("subjectivity", "It might be good.", [0.6, -0.25]),
        ("subjectivity", "It might rain, and he must go.", [0, (-1 + 4) / 8]),
        ("subjectivity", "The Senate met.", [0, 1]),
        ("degrees", "The biggest and best firms want a lower tax more urgently.", [1, 2, 1, 0]),
        ("degrees", "This is the most wasteful plan.", [0, 0, 0, 1]),
    ],
)
def test_a_worked_example(lexicons, group, text, expected):
    assert measured(group, text) == pytest.approx(expected)


def test_an_intensifier_adds_weight_and_a_negation_turns_a_cue():
    modality = measured("subjectivity", "It is very likely, but not certain.")[1]
    assert modality == pytest.approx((2 * 0.25 + 1 * -0.5) / 3)


def test_a_file_that_is_no_lexicon_is_named(lexicons):
    (lexicons / "subjclueslen1-HLTEMNLP05.tff").write_text("<html>Not found</html>")
    with pytest.raises(MeanRayError, match="is not the lexicon mpqa"):
        polar_words()


def test_the_published_lexicons_are_read_whole(real_data):
    assert list(map(len, bias_words() + polar_words())) == [654, 2304, 4154]


def test_modality_and_subjectivity_follow_pattern(real_data):
    reference = json.loads((real_data / "lexicons/pattern-reference.json").read_text())
    ours = np.array([measured("subjectivity", one["text"]) for one in reference])
    theirs = np.array([[one["subjectivity"], one["modality_with_lemmata"]] for one in reference])
    assert ours[:, 0] == pytest.approx(theirs[:, 0])
    assert np.corrcoef(ours[:, 1], theirs[:, 1])[0, 1] > 0.9
    assert np.abs(ours - theirs)[:, 1].mean() < 0.15
