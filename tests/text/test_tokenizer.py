import pickle
import re
import textwrap
import zlib
from itertools import islice

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.sources import open_corpus
from mean_ray.text import tokenizer as module
from mean_ray.text.characters import INVISIBLE, word_starts
from mean_ray.text.tokenizer import MAX_SENTENCE_TOKENS, Tokenizer

tokenize = Tokenizer()

CLEAN = (
    "Mr. Holloway didn't attend the U.S. hearing on Monday, and the Riverside Workers Union "
    'noticed. "We won\'t wait," Alice Thornton said. The vote (set for 5 p.m.) failed!\n\n'
    "A heading without a stop\n\n"
    "It cost $3.5 million, according to Helen Lockwood and the Highland Enterprise Association."
)


def sentences(text):
    tokens = tokenize(text)
    words = iter(INVISIBLE.sub("", word) for word in tokens.words)
    return [" ".join(islice(words, length)) for length in tokens.sentence_lengths]


def test_cuts_words_and_sentences():
    assert sentences(CLEAN)[:4] == [
        "Mr. Holloway did n't attend the U.S. hearing on Monday , and the Riverside Workers Union "
        "noticed .",
        '" We wo n\'t wait , " Alice Thornton said .',
        "The vote ( set for 5 p.m. ) failed !",
        "A heading without a stop",
    ]


def test_a_closing_quote_stays_and_an_opening_one_moves_on():
    assert sentences("“It failed.” “Did it?” Yes.") == ["“ It failed . ”", "“ Did it ? ”", "Yes ."]


def test_one_line_break_parts_paragraphs_that_are_not_wrapped():
    assert sentences(CLEAN.replace("\n\n", "\n")) == sentences(CLEAN)


@pytest.mark.parametrize("width", [30, 50, 72, 100])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hard_wrapping_changes_nothing(width, newline):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in CLEAN.split("\n\n"))
    assert sentences(wrapped.replace("\n", newline)) == sentences(CLEAN)


@pytest.mark.parametrize(
    ("old", "new"),
    [(" ", "\xa0"), (" ", " \u200b "), ("o", "o\xad"), (".", ".\ufeff"), (" ", "\t ")],
)
def test_odd_spaces_and_invisible_characters_change_nothing(old, new):
    assert sentences(CLEAN.replace(old, new)) == sentences(CLEAN)


@given(st.text(st.characters() | st.sampled_from(" \n\r.!\"'A\u200b\ud800😀"), max_size=200))
def test_tokens_cover_exactly_the_visible_characters(text):
    tokens = tokenize(text)
    assert INVISIBLE.sub("", "".join(tokens.words)) == "".join(INVISIBLE.sub("", text).split())
    assert all(len(word.split()) == 1 and word == word.strip() for word in tokens.words)
    assert (tokens.starts[1:] >= tokens.ends[:-1]).all()
    assert tokens.sentence_lengths.sum() == len(tokens)
    assert (tokens.sentence_lengths > 0).all()
    assert tokens.starts.dtype == tokens.ends.dtype == tokens.sentence_lengths.dtype == np.int32


@pytest.fixture(scope="module")
def spacy_tokenizer():
    return spacy.blank("en").tokenizer


RUN_PARTS = [
    *".,-'’($5/é0138:%",
    "'s",
    "km",
    "mph",
    "US",
    "Sen",
    "cannot",
    "cause",
    "word",
    "Word",
    "WORD",
]


@given(st.lists(st.lists(st.sampled_from(RUN_PARTS), min_size=1, max_size=5), max_size=20))
def test_runs_of_one_shape_are_cut_as_spacy_cuts_each(spacy_tokenizer, runs):
    for run in map("".join, runs):
        if not (run.endswith("-") and run[-2:-1].isalpha()):  # That may be a wrapped word.
            assert tokenize(run).words == [token.text for token in spacy_tokenizer(run)]


def test_a_token_has_a_key_and_a_case():
    tokens = tokenize("The U.S. — I said — won’t buy 5 iPhones")
    spellings = ["the", "u.s.", "-", "i", "said", "-", "wo", "n't", "buy", "5", "iphones"]
    assert tokens.keys.tolist() == [zlib.crc32(one.encode()) for one in spellings]
    assert tokens.cases.tolist() == [1, 2, 3, 1, 0, 3, 0, 0, 0, 3, 3]


@given(st.text(st.characters() | st.sampled_from(" \n_.a\u200b\ud800\U00020000\U000e0001")))
def test_a_word_starts_at_the_first_letter_or_digit_since_a_space(text):
    assert word_starts(text).tolist() == [one.start() for one in re.finditer(r"[^\W_]\S*", text)]


def test_an_overlong_sentence_is_split_evenly():
    assert tokenize("word " * MAX_SENTENCE_TOKENS).sentence_lengths.tolist() == [256]
    assert tokenize("word " * 601).sentence_lengths.tolist() == [200, 200, 201]


@pytest.mark.parametrize("unit", ["a", "!", "(?", "word\n"])
def test_a_million_characters_are_read_whole(unit):
    text = unit * (1_000_001 // len(unit))
    tokens = tokenize(text)
    assert (tokens.ends - tokens.starts).sum() == len(text.replace("\n", ""))
    assert tokens.sentence_lengths.max() <= MAX_SENTENCE_TOKENS


def test_a_long_address_is_one_token():
    address = "https://news.example/" + "a-long-path/" * 10
    assert tokenize(f"See ({address}).").words == ["See", "(", address, ")", "."]


def test_a_pickled_tokenizer_is_small_and_cuts_alike():
    words, pickled = tokenize(CLEAN).words, pickle.dumps(tokenize)
    assert len(pickled) < 200
    assert pickle.loads(pickled)(CLEAN).words == words


def test_forgets_words_instead_of_growing(monkeypatch):
    monkeypatch.setattr(module, "_REMEMBERED_RUNS", 100)
    forgetful = Tokenizer()
    for article in range(3):
        assert len(forgetful(" ".join(f"w{article}x{n}," for n in range(150)))) == 300
    assert len(forgetful._tags) == 150


def test_agrees_with_spacy_on_real_articles(real_data):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    spans = shared = sentence_count = spacy_sentence_count = 0
    for article in islice(open_corpus("semeval"), 40):
        for paragraph in filter(None, (" ".join(p.split()) for p in article.text.splitlines())):
            doc, tokens = nlp(paragraph), tokenize(paragraph)
            expected = {(token.idx, token.idx + len(token)) for token in doc}
            spans += len(expected)
            shared += len(expected & set(zip(tokens.starts, tokens.ends, strict=True)))
            sentence_count += len(tokens.sentence_lengths)
            spacy_sentence_count += len(list(doc.sents))
    assert shared / spans > 0.999
    assert sentence_count == pytest.approx(spacy_sentence_count, rel=0.005)
