"""The texts are model-written, and their people are fictional."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import Article
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.aspects import Aspect, top_entities, top_relations
from mean_ray.entities.documents import Annotator
from mean_ray.entities.linker import AliasLinker
from mean_ray.entities.tone import Tones, sentiment_of
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

VOSS, KETTERIDGE = "Maren Voss", "Tobias Ketteridge"
INTRODUCTION = f"Senator {VOSS} arrived on Monday. Governor {KETTERIDGE} came a day later. "


@pytest.fixture(scope="module")
def read():
    annotate = Annotator(Cleaner(Tokenizer()), AliasLinker(AliasTable({}, frozenset())))
    return lambda text, title="": annotate([Article(INTRODUCTION + text, title=title)])[0]


def toward(document, *entities):
    return Tones(document).toward(Aspect(entities, "person", 1))


def test_two_people_in_one_article_get_their_own_tones(read):
    document = read(
        "Voss is a brilliant, honest and principled leader. She won praise for her courage. "
        "Ketteridge botched the budget. His reckless scheme was a disgrace."
    )
    assert toward(document, VOSS).label == "positive"
    assert toward(document, KETTERIDGE).label == "negative"


def test_a_worked_example(read):
    tone = toward(read("Voss botched the vote. The harbour was a disgrace."), VOSS)
    assert tone.sentences == pytest.approx({0: 0, 2: -2 / math.sqrt(2**2 + 15)}, abs=1e-4)
    assert tone.score == pytest.approx(math.tanh(-2 / (2 + 10)))
    assert tone.label == "neutral"


def test_a_word_goes_to_the_nearest_entity(read):
    document = read("Voss was eloquent at the hearing, while the inept Ketteridge stayed home.")
    assert toward(document, VOSS).sentences[2] > 0 > toward(document, KETTERIDGE).sentences[2]


def test_a_pronoun_is_the_person_last_named(read):
    document = read("He misled the council.")
    assert toward(document, KETTERIDGE).score < 0 == toward(document, VOSS).score
    assert toward(read("John Okoro spoke. She misled the council."), "John Okoro").score == 0


@pytest.mark.parametrize("denial", ["is not", "isn’t", "was never"])
def test_a_negation_turns_a_word(read, denial):
    assert toward(read(f"Voss {denial} honest."), VOSS).score < 0


def test_words_in_names_have_no_tone(read):
    document = read("Mayor Grace Goodluck Love met Voss at the Freedom Gardens on Victory Road.")
    aspects = top_entities(document.mentions, 10)
    assert len(aspects) > 2
    assert {Tones(document).toward(aspect).score for aspect in aspects} == {0}


def test_a_headline_counts_despite_its_capitals(read):
    assert toward(read("", title="Voss Caught In Harbour Scandal"), VOSS).sentences[0] < 0


def test_a_pair_has_the_sentences_that_refer_to_both(read):
    document = read("Voss is wonderful. Voss and Ketteridge had an ugly fight.")
    [pair] = top_relations(document.mentions, document.tokens.sentence_lengths, 5)
    tone = Tones(document).toward(pair)
    assert list(tone.sentences) == [3]
    assert tone.score < 0


def test_an_absent_entity_is_neutral(read):
    tone = toward(read("Voss is corrupt."), "Ilse Brandvold")
    assert (tone.score, tone.label, tone.sentences) == (0, "neutral", {})


def test_sentiment_of_a_word():
    assert sentiment_of("Wonderful") > 0 > sentiment_of("stonewalled")
    assert {sentiment_of(word) for word in ("harbour", "party", "parties", "86", ":)", "")} == {0}


WORDS = ["Voss", "Ketteridge", "she", "not", "corrupt", "great", "murder", ".", "“", "\n\n"]


@given(words=st.lists(st.sampled_from(WORDS), max_size=80))
def test_scores_are_bounded_and_cover_every_mention(read, words):
    document = read(" ".join(words))
    tones, bounds = Tones(document), document.tokens.sentence_bounds
    for mention in document.mentions:
        tone = tones.toward(Aspect((mention.entity,), mention.kind, 1))
        assert bounds.searchsorted(mention.start, "right") - 1 in tone.sentences
        assert all(-1 <= score <= 1 for score in (tone.score, *tone.sentences.values()))
