import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.linker import AliasLinker
from mean_ray.entities.names import alias_key
from mean_ray.text.tokenizer import Tokenizer

SCHIFF, TRUMP, BILL, HILLARY = "Adam Schiff", "Donald Trump", "Bill Clinton", "Hillary Clinton"
GOP = "Republican Party (United States)"
KNOWN = {
    "person": [SCHIFF, TRUMP, BILL, HILLARY, "Chuck Schumer", "Steve King", "George W. Bush"],
    "organisation": ["White House", "Apple", "ICE", "Department of Justice", "al-Qaeda", "AT&T"],
    "other": ["Jordan", "New York"],
}
ENTITIES = {alias_key(name): Entity(name, kind) for kind, names in KNOWN.items() for name in names}
ENTITIES |= {"trump": ENTITIES["donaldtrump"], "georgebush": ENTITIES["georgewbush"]}
ORDINARY = frozenset({"apple", "tax", "plan", "price", "green", "huge", "former", "house", "white"})

tokenize = Tokenizer()
linker = AliasLinker(AliasTable(ENTITIES, frozenset(), ORDINARY))


def entities(text, linker=linker):
    return [mention.entity for mention in linker.link([tokenize(text)])[0]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rep. Adam Schiff (D-Calif.) spoke. Schiff's aide told Adam B. Schiff.", [SCHIFF] * 3),
        ("The G.O.P. split, and Republicans blamed the GOP.", [GOP] * 3),
        ("Mr. Trump’s aides left the White House.", [TRUMP, "White House"]),
        ("They heard Senator Charles E. Schumer speak.", ["Chuck Schumer"]),
        ("They joined the Department of Justice, or DOJ.", ["Department of Justice"] * 2),
        ("They fear al-Qaeda and Al Qaeda, and use AT&T.", ["al-Qaeda", "al-Qaeda", "AT&T"]),
        ("They heard Ad\u200bam\xa0Schiff, and Sch\xadiff heard them.", [SCHIFF] * 2),
        ("The Trump-Schiff feud annoys Adam Schiff.", [TRUMP, SCHIFF, SCHIFF]),
    ],
)
def test_spellings_of_one_name_become_one_title(text, expected):
    assert entities(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Bill Clinton met Hillary Rodham Clinton. Mrs. Clinton thanked Mr. Clinton.",
            [BILL, HILLARY, HILLARY, BILL],
        ),
        ("Donald Trump Jr. met Donald Trump. Trump left.", ["Donald Trump Jr.", TRUMP, TRUMP]),
        ("Ivanka Trump spoke. Trump left.", ["Ivanka Trump"] * 2),
        ("Ivanka Trump spoke for President Trump.", ["Ivanka Trump", TRUMP]),
        ("Stephen King wrote a novel.", ["Stephen King"]),
        ("George H.W. Bush advised George W. Bush.", ["George H. W. Bush", "George W. Bush"]),
        ("Rep. Jim Jordan objected. Jordan lost.", ["Jim Jordan"] * 2),
        ("Theresa May resigned in May. May wept.", ["Theresa May"] * 2),
    ],
)
def test_namesakes_stay_apart(text, expected):
    assert entities(text) == expected


@pytest.mark.parametrize(
    "introduction",
    [
        "Mayor Zorana Quillfeather left.",
        "Zorana Quillfeather said no.",
        "“No,” said Zorana Quillfeather.",
        "Former Trade Minister Zorana Quillfeather left.",
        "They met Zorana Quillfeather on Monday.",
    ],
)
def test_finds_a_stranger_and_her_short_form(introduction):
    assert entities(f"{introduction} Nobody saw Quillfeather again.") == ["Zorana Quillfeather"] * 2


def test_a_strangers_spellings_join():
    text = "Robert J. de Vries spoke. Critics doubt Bob de Vries, and Mr. de Vries doubts them."
    assert len(entities(text)) == 3
    assert len(set(entities(text))) == 1


def test_finds_a_new_organisation_and_its_acronym():
    [mentions] = linker.link([tokenize("The Harbour Pilots Union (HPU) went on strike.")])
    assert [mention[:2] for mention in mentions] == [("Harbour Pilots Union", "organisation")] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Voters Say Mark Downs Will Sink Huge Tax Plan",
        "MAYOR WARNS OF FRANK TALKS AS APPLE PRICES RISE",
        "Apple pie is cheap. Ice is cheaper. Green shoots appeared.",
        "They flew from Jordan to New York, and saw Trump Tower.",
        "The Democratic Republic has a coast. North Korea said no.",
        "",
    ],
)
def test_finds_nothing_where_nobody_is_named(text):
    assert entities(text) == []


def test_a_headline_can_name_someone_whom_the_story_introduces():
    text = "Quillfeather Attacks Trump Tax Plan\n\nMayor Zorana Quillfeather sued Apple and ICE."
    assert entities(text) == ["Zorana Quillfeather", TRUMP, "Zorana Quillfeather", "Apple", "ICE"]


def test_an_article_is_linked_alone_and_alike_after_pickling():
    articles = [tokenize("Adam Schiff spoke."), tokenize("Schiff left.")]
    linked = pickle.loads(pickle.dumps(linker)).link(articles)
    assert linked == [[(SCHIFF, "person", 0, 2)], []]


def test_legislators_are_linked_but_not_ordinary_words():
    text = "Green fields lay by Rice Lake. Rep. Adam B. Schiff (D-Calif.) met Bernard Sanders."
    assert entities(text, AliasLinker(AliasTable())) == [SCHIFF, "Bernie Sanders"]


PIECES = (
    "Adam|Schiff|Donald|Trump|Jr.|Mr.|President|de|De|al|Qaeda|-|,|.|'s|said|the|of|White|House|B.|"
    "Union|Zorana|GOP|May|Department|Justice|\n\n|\u200b|A\ud800|Ǆ|Ⓐ|AT|&|T"
)


@given(st.lists(st.tuples(st.sampled_from(PIECES.split("|")), st.sampled_from([" ", " ", ""]))))
def test_mentions_are_ordered_apart_and_within_sentences(pieces):
    tokens = tokenize("".join(word + gap for word, gap in pieces))
    [mentions] = linker.link([tokens])
    sentence = np.repeat(np.arange(len(tokens.sentence_lengths)), tokens.sentence_lengths)
    assert all(first.end <= second.start for first, second in pairwise(mentions))
    assert all(m.start < m.end and sentence[m.start] == sentence[m.end - 1] for m in mentions)
    assert all(m.entity.encode() and m.kind in ("person", "organisation") for m in mentions)


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("Defiant Okafor faces questions", ["Ngozi Okafor"]),
        ("Peter Okafor faces questions", ["Peter Okafor"]),
        ("Ngozi Okafor faces questions", ["Ngozi Okafor"]),
        ("Anchor Who Accused Trump Needs Some Soul-searching", [TRUMP]),
    ],
)
def test_a_headlines_capitals_make_no_new_person(headline, expected):
    text = f"{headline}\n\nThey heard Mayor Ngozi Okafor speak. She left, and so did Trump."
    assert entities(text)[:-2] == expected
