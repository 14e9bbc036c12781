"""Model-written texts, each standing for a kind of name, read with the tables that users get."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import mean_ray
from mean_ray.config.schema import Config
from mean_ray.corpus.markup import article_from_text
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator

READY = Path(mean_ray.__file__).with_name("ready")
MODELS = ["hyperpartisan", "hyperpartisan-fast", "leaning", "leaning-fast"]
SARAH, DEMOCRATS = "Sarah Huckabee Sanders", "Democratic Party (United States)"
RFK, SENATOR = "Robert F. Kennedy Jr.", "John Kennedy (Louisiana politician)"
CASES = list(map(json.loads, Path(__file__).with_name("names.jsonl").read_bytes().splitlines()))


def table_of(model):
    if model is None:
        return AliasTable()
    return AliasTable.from_table(pq.read_table(READY / model / "aliases.parquet"))


@cache
def annotator(model=None, *knowledge):
    return build_annotator(Config(), table_of(model), None, knowledge)


def read(text, annotate):
    [document] = annotate([article_from_text(text, "1")])
    return document


def counts(text, annotate):
    return Counter(mention.entity for mention in read(text, annotate).mentions)


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_case(case):
    for model in (None, *MODELS):
        found = counts(case["text"], annotator(model))
        for part, mentions in case["want"].items():
            rows = [count for name, count in found.items() if part in name]
            assert rows == [mentions], (model, found)
        assert not [name for name in found for never in case["never"] if never in name], model


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bernie Sanders flew in. Gov. Sanders stayed away.", ["Bernie Sanders", SARAH]),
        ("Democrats heard Lt. Gov. Sanders and Judge Pelosi.", [DEMOCRATS]),
        ("They thanked Dr. Biden and President Biden.", ["Jill Biden", "Joe Biden"]),
        ("Sgt. Mike Johnson made the arrest.", ["Mike Johnson (officer)"]),
        ("Democrats miss Clinton, and blame President Bush.", [DEMOCRATS]),
        ("They met Bill and Hillary Clinton.", ["Bill Clinton", "Hillary Clinton"]),
        ("They met Sens. Ted Cruz of Texas and Michael Lee.", ["Ted Cruz", "Mike Lee"]),
        ("Senators heard from Ann Roe and Michael Lee.", ["Ann Roe", "Michael Lee"]),
        ("They heard CEO Mark Okaforannounced the sale.", []),
        ("Staff at Andrew Jackson Elementary and UC Davis fell ill.", []),
        ("He left Ukraine's Secret Service.", []),
        ("Joe Biden left, and Joe Bidenlooked tired. What Mr. Bidenis doing?", ["Joe Biden"]),
        ("Kim Jong Un wrote to the UN.", ["Kim Jong Un", "United Nations"]),
        ("The Intercontinental Exchange (ICE) shut. Later ICE reopened.", []),
        ("Pupils in AP classes sat the AP exam.", []),
        ("Fires spread in the Amazon basin, and the Amazon is drier each year.", []),
        ("Nigeria's Senate met. Then the Senate rose.", []),
        ("Seoul's ruling Democratic Party passed the bill.", []),
        ("A spokesman for QARP said no, and QARP means it.", ["QARP"] * 2),
        ("Velvet Anvil changed its logo. Velvet Anvil said sorry.", []),
        ("They flew from RAF Brize Norton at dawn.", []),
        ("They met Ottoline Norton, a welder.", ["Ottoline Norton"]),
        ("He lived in Prince Albert's County for years.", []),
        ("Shells hit the Sheikh Radwan neighborhood.", []),
        ("They cut off The Mary Wallopers. The Wallopers said no more.", []),
        ("His Siam Ruam party won, and Ruam said so.", []),
        ("They read what the critic Anna Schmittin the 1920s wrote.", []),
        ("They say Christopher F. Rufois a senior fellow.", []),
        ("They praised President Joe Biden’sdiplomacy there.", []),
        ("A photo by the Baltimore SunLuis Navas, 11, shows it.", []),
        ("Cases rose, according toJohns Hopkins University.", []),
        ("They heard Leader Crystal D. Quintrell on Monday.", []),
        ("They met Ann Richardson and Tom Fairweather.", ["Ann Richardson", "Tom Fairweather"]),
        ("They met Assemblyman Ian Quintrell.", ["Ian Quintrell"]),
        ("It reached the U. S. Supreme Court.", ["Supreme Court"]),
        ("The state Department of Education met, and the Education Department agreed.", []),
        ("Ohio's Department of State sued the Justice Department.", ["Justice Department"]),
        ("The Bureau of Land Management met, and BLM agreed.", ["Bureau of Land Management"] * 2),
    ],
)
def test_the_article_outranks_a_words_usual_meaning(text, expected):
    assert [mention.entity for mention in read(text, annotator()).mentions] == expected


@pytest.mark.parametrize("model", [None, "leaning-fast"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Kennedy defends firings\n\nHealth Secretary Kennedy told Democrats he would stay. "
            "Sen. John Kennedy of Louisiana was troubled.",
            [RFK, RFK, DEMOCRATS, SENATOR],
        ),
        ("Ambassador Roe left. Later Roe wrote to Sen. Ann Roe.", ["Ann Roe"]),
        ("Mayor Ann Roe spoke. Officer Roe did not, but Mayor Roe waited.", ["Ann Roe"] * 2),
        ("Sen. Ann Roe spoke. Chairwoman Roe, or Dr. Roe, then left.", ["Ann Roe"] * 3),
        ("Sen. Marco Rubio has moved on. Secretary Rubio flew home.", ["Marco Rubio"] * 2),
        ("Democrats met Mrs. Warren, a librarian. Later Warren left.", [DEMOCRATS]),
        ("Mrs. Warren, a librarian, wrote to Senator Warren.", ["Elizabeth Warren"]),
        ("Mr. Sanders, a plumber, and Mrs. Pelosi, his neighbour, fell out.", []),
        ("He asked his neighbour, Mrs. Pelosi, for help.", []),
        ("Mrs. Pelosi, who teaches piano, was out.", []),
        ("Pelosi, the school's caretaker, locked up.", []),
        ("Mrs. Pelosi, 34, was out. Later Pelosi came home.", []),
        ("They met Mrs. Pelosi, 84, the former speaker.", ["Nancy Pelosi"]),
        ("Officer Biden stopped Mrs. Warren.", []),
        ("They met Mrs. Pelosi, a former speaker.", ["Nancy Pelosi"]),
        ("They thanked Pelosi, a rare step.", ["Nancy Pelosi"]),
        ("She wrote on Twitter, and in a Facebook post, that Facebook had lied.", ["Facebook"]),
        ("Queues grew at Wok-n-Roll restaurants, and Wok-n-Roll ran out.", ["Wok-n-Roll"] * 2),
    ],
)
def test_a_title_or_description_shows_who_is_meant(text, expected, model):
    assert [mention.entity for mention in read(text, annotator(model)).mentions] == expected


@pytest.mark.parametrize(
    "spellings",
    [
        ("Charles E. Schumer", "Chuck Schumer", "Senator Schumer"),
        ("Volodymyr Zelenskyy", "Zelensky"),
        ("J.D. Vance", "JD Vance", "Vice President Vance"),
        ("James R. Clapper Jr.", "James Clapper"),
        ("Mayor Walter Quintrell Jr.", "Mayor Walter Quintrell"),
        ("Mayor Inés R. Quintrell", "Mayor Ines Quintrell"),
    ],
)
def test_one_person_has_one_name_across_articles(spellings):
    found = [counts(f"They wrote to {name} on Monday.", annotator()) for name in spellings]
    assert [len(names) for names in found] == [1] * len(spellings)
    assert len(set().union(*found)) == 1


@pytest.mark.parametrize("model", MODELS)
def test_short_names_reach_their_sides(model):
    text = "They saw Trump, the FBI, the GOP, Stephen Bannon, the IRS and George W. Bush."
    found = counts(text, annotator(model))
    assert len(found) == 6
    assert {annotator(model).sides.get(name) for name in found} == {"right", None}


@pytest.mark.parametrize("model", [None, *MODELS])
@pytest.mark.parametrize(
    ("names", "side"),
    [
        ("Antifa, Black Lives Matter, Planned Parenthood and Lina Khan", "left"),
        ("the NRA, the Proud Boys, the Oath Keepers and Greg Gutfeld", "right"),
    ],
)
def test_campaigners_have_their_side(names, side, model):
    found = counts(f"They wrote about {names} on Monday.", annotator(model))
    assert list(map(annotator(model).sides.get, found)) == [side] * 4


def test_a_users_names_outrank_the_rest(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "title,aliases,type,side\n"
        "Orla Trump,Trump,person,left\n"
        "Pelosi,,other,\n"
        "Chuck Schumer,Chucky,person,\n"
        "Elon Musk,,person,right\n"
        "Joe Biden,,person,none\n"
    )
    annotate = annotator("leaning", str(tmp_path / "mine.csv"))
    found = counts("They saw Trump in Pelosi, with Chucky, Elon Musk and Biden.", annotate)
    sides = {name: annotate.sides.get(name) for name in found}
    expected = {"Orla Trump": "left", "Chuck Schumer": "left", "Elon Musk": "right"}
    assert sides == expected | {"Joe Biden": None}
    assert annotator("leaning").sides.get("Joe Biden") == "left"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Angela Merkel left. She said that she was tired.", ["Angela Merkel"] * 2),
        ("Angela Merkel met Nancy Pelosi. She was late.", []),
        ("Angela Merkel left. He stayed.", []),
        ("Angela Merkel met a reporter. She was late.", []),
        ("“She is kind,” Angela Merkel said.", []),
        ("Joe Biden praised him.", []),
    ],
)
def test_a_pronoun_is_resolved_only_where_it_is_safe(text, expected):
    document = read(text, annotator())
    assert [pronoun.entity for pronoun in document.pronouns] == expected
    assert not set(document.pronouns) & set(document.mentions)
