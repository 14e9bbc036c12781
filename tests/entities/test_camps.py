"""The texts are model-written."""

import re
from itertools import compress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mean_ray.entities import camps
from mean_ray.entities.camps import find_camps, stated_sides
from mean_ray.systems.stance.stand_ins import anonymous_pieces
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.stance.examples import documents_of_sentences


def document_of(text):
    return documents_of_sentences([text])[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The left has lost its way, and the far-right knows it.", ["The left", "The right"]),
        ("The right is angry, and so are left-wing activists.", ["The right", "The left"]),
        ("Liberals defend Obamacare.", ["Liberals", "Affordable Care Act"]),
        ("She marched with pro-life groups.", ["Opposition to abortion"]),
        ("He had the right to turn into the left lane.", []),
        ("By a conservative estimate, liberal arts degrees pay.", []),
        ("The right wing of the aircraft was damaged.", []),
        ("The Conservative Party met.", []),
        ("Voting is sacred, and the right is being stripped away.", []),
        ("The left winger took a conservative approach.", []),
        ("The anti-MAGA crowd jeered.", []),
    ],
)
def test_groups_and_causes_are_found_and_their_namesakes_are_not(text, names):
    document = document_of(text)
    assert [one.entity for one in find_camps(document.tokens, document.mentions, False)] == names


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("Republican strategist Dana Whitlock said no.", "right"),
        ("Democratic strategist Dana Whitlock said no.", "left"),
        ("Rep. Dana Whitlock (D-Ohio) said no.", "left"),
        ("Rep. Dana Whitlock, R-Ohio, said no.", "right"),
        ("Dana Whitlock, an Ohio Republican, said no.", "right"),
        ("Dana Whitlock, a Democrat from Ohio, said no.", "left"),
        ("Dana Whitlock, a Republican critic, said no.", None),
        ("Wei Chang (L) greets President Dana Whitlock (R) on Monday.", None),
        ("Mr. Dana Whitlock, D-Day veteran, said no.", None),
        ("Unlike the Democrats, Dana Whitlock said no.", None),
    ],
)
def test_an_article_can_give_a_stranger_a_side(text, side):
    document = document_of(text)
    assert "Dana Whitlock" in {one.entity for one in document.mentions}
    assert stated_sides(document.tokens, document.mentions).get("Dana Whitlock") == side


def test_the_encoder_reads_the_same_words_whoever_is_named():
    texts = (
        "Donald Trump's anti-Biden smears delighted Republicans, and Trump knew it.",
        "Joe Biden's anti-Trump smears delighted Democrats, and Biden knew it.",
    )
    read = {"".join(anonymous_pieces(d.tokens, d.mentions)) for d in map(document_of, texts)}
    assert read == {" Parker's anti-Turner smears delighted Unionists, and Parker knew it."}


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('He said "never again" and left.', '" never again'),
        ("“One. Two.” Three.", "“ One . Two ."),
        ("“One.\n\n“Two.” Three.", "“ One . “ Two ."),
        ("He said “never. Nobody closed it.", "“ never ."),
        ('A 12" record played.', ""),
    ],
)
def test_a_quotation_ends_with_its_mark_or_else_its_sentence(text, quoted):
    tokens = Tokenizer()(text)
    assert " ".join(compress(tokens.words, tokens.is_quoted)) == quoted


@settings(max_examples=15)
@given(
    st.tuples(
        *(st.from_regex(re.compile(own, re.I), fullmatch=True) for *_, own in camps._CAMPS.values())
    )
)
def test_every_phrase_begins_with_one_of_the_openings(phrases):
    text = " the Left, x/".join(phrases)
    everywhere = [one.span() for one in camps._PHRASES.finditer(text)]
    assert [one.span() for one in camps._phrases(text)] == everywhere
    assert len(everywhere) > len(phrases)
