"""All texts are model-written, and their people made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.tokens import Tokens

clean = Cleaner(Tokenizer())

HEADLINE = "Council delays the harbour vote"
BODY = [
    "The council put off its vote on the harbour on Tuesday.",
    "Mayor Odile Varga said that the plan needed more work.",
    "Her critics called the delay a stunt, and promised to fight it.",
    "A new date has not been set.",
]
STORY = "\n\n".join(BODY)

HEADERS = [
    "By Tam Okoro, CNN",
    "By Tam Okoro and Lise Brandt | Fox News",
    "Tam Okoro\n\nUSA TODAY",
    "Updated 4:05 p.m. ET, March 3",
    "(Lise Brandt/Getty Images)",
    "Enlarge this image toggle caption Lise Brandt/AP",
    "ADVERTISEMENT",
]
FOOTERS = [
    "Copyright 2020 Harbour Media. All rights reserved.",
    "Lise Brandt contributed to this report.",
    "Follow Tam Okoro on Twitter @tamokoro.",
    "Tam Okoro is a senior reporter at Breitbart News. Write to tam@example.com.",
    "Sign up for our newsletter. Click here for more.",
    "Help us continue to report the truth. Join today and use promo code NEWS for a discount.",
    "READ MORE: Ten harbours that you must see before they close for ever, and why.",
    "Daily Kos is reader-supported. Chip in $5 today.",
]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("footer", FOOTERS)
def test_a_byline_and_a_footer_change_nothing(header, footer):
    for parts in ([HEADLINE, header, STORY, footer], [header, HEADLINE, STORY, footer]):
        assert clean("\n\n".join(parts)).sentences == [HEADLINE, *BODY]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("LISBON (Reuters) - She left early.", "She left early."),
        ("WASHINGTON — She left early.", "She left early."),
        ("She told The Hill that she left.", "She told that she left."),
        ("Fox News has learned that she left.", "has learned that she left."),
        ("She said “it’s late” and left—at last.", 'She said "it\'s late" and left - at last.'),
        (
            "Sen. Odile Varga Odile Marie VargaHarbour vote delayed? Critics fume | Five things "
            "to know MORE, who left, agreed.",
            "Sen. Odile Varga, who left, agreed.",
        ),
        (
            "Sen. Odile VargaOdile VargaHarbour vote delayed as critics fume MORE agreed.",
            "Sen. Odile Varga agreed.",
        ),
    ],
)
def test_what_interrupts_a_sentence_goes(written, read):
    assert clean(f"{STORY}\n\n{written}\n\n{STORY}").sentences == [*BODY, read]


@pytest.mark.parametrize(
    "sentence",
    [
        "CNN apologised for the story, and Fox News did not.",
        "By Tuesday the council had changed its mind.",
        "She told Odile Varga that the copyright bill was dead.",
        "They follow the law, and subscribe to no party.",
        "By Election Day, the council will have ruined the harbour.",
        "Odile Varga is the author of this disaster, and should go.",
        "Watch this closely: the council is selling the harbour.",
        "More bad news: the views expressed by the mayor were vile.",
        "NATO - the alliance - spoke to Hill about it.",
        "He ended the long meeting with this remark:",
    ],
)
def test_ordinary_sentences_stay(sentence):
    assert sentence in clean(f"{BODY[0]}\n\n{sentence}\n\n{STORY}").sentences


@pytest.mark.parametrize("start", ["", "WATCH: ", "# "])
@pytest.mark.parametrize("headline", [HEADLINE, "Council Betrays Harbour"])
def test_a_headline_stays(start, headline):
    assert clean(f"{start}{headline}\n\n{STORY}").sentences == [headline, *BODY]


def test_a_text_of_nothing_but_fragments_is_read_whole():
    text = "red boats\n\nblue boats\n\nold nets\n\nnew nets\n\nhigh tide\n\nlow tide"
    assert clean(text).words == text.split()


@given(st.lists(st.sampled_from([*BODY, *HEADERS, *FOOTERS]) | st.text(), min_size=1, max_size=8))
def test_offsets_stay_those_of_the_text(parts):
    text = "\n".join([BODY[0], *parts])
    tokens = clean(text)
    assert tokens.text == text
    assert tokens.sentence_lengths.sum() == len(tokens) == len(tokens.pieces) > 0
    assert (tokens.starts[1:] >= tokens.ends[:-1]).all()
    assert all(word and word == word.strip() for word in tokens.words)


@pytest.mark.parametrize("middle", ["“It’s over” — or so.", "Click here --\n\n, and so it ended."])
def test_kept_tokens_read_as_they_will_from_a_prepared_corpus(middle):
    kept = clean(f"{HEADLINE}\n\nADVERTISEMENT\n\n{middle}\n\n{STORY}")
    stored = Tokens(kept.text, kept.starts, kept.ends, kept.sentence_lengths)
    assert (kept.words, kept.pieces) == (stored.words, stored.pieces)


def test_unread_is_the_share_of_words_left_out():
    assert clean(STORY).unread == Tokenizer()("").unread == 0
    assert clean(f"{STORY}\n\n— Click here for more.").unread == 4 / (len(STORY.split()) + 4)


@pytest.mark.parametrize(
    "sentence",
    [
        "Sign up now, the governor told veterans, or lose your benefits forever.",
        "Donate today, the senator wrote, and the money followed.",
    ],
)
def test_an_appeal_that_the_article_reports_is_read(sentence):
    assert Cleaner(Tokenizer())("\n\n".join([*BODY, sentence])).unread == 0
