import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.knowledge import SHARED_TABLE, read_knowledge, shared_names
from mean_ray.entities.names import alias_key
from mean_ray.errors import MeanRayError

CSV = """title,aliases,type,description
Alice Thornton,Ali Thornton|Dr T,person,a fictional minister
Acme,"Acme, Inc.; ACM",Organization,
"""
ROWS = [
    {
        "title": "Alice_Thornton",
        "aliases": ["Ali Thornton", "Dr T"],
        "type": "person",
        "description": "a fictional minister",
    },
    {"title": "Acme", "aliases": ["Acme, Inc.", "ACM"], "type": "org", "description": None},
]


@pytest.fixture
def write(tmp_path):
    def write(text, name="mine.csv"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


def title(knowledge, alias):
    entity = knowledge.aliases.entities.get(alias_key(alias))
    return entity and entity.title


def test_the_parties_are_always_described_and_legislators_on_request():
    assert "Republican Party (United States)" in read_knowledge([]).descriptions
    assert "Chuck Schumer" not in read_knowledge([]).descriptions
    assert "senator" in read_knowledge(["legislators"]).descriptions["Chuck Schumer"]


def test_reads_a_table(write):
    knowledge = read_knowledge([write(CSV)])
    assert knowledge.aliases.entities[alias_key("Acme Inc")] == Entity("Acme", "organisation")
    assert title(knowledge, "Dr. T") == "Alice Thornton"
    assert knowledge.descriptions["Alice Thornton"] == "a fictional minister"


def test_the_digest_follows_the_content_and_not_the_format(write, tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "mine.parquet")
    lines = write("\n".join(map(json.dumps, ROWS)), "mine.jsonl")
    sources = [write(CSV), lines, (tmp_path / "mine.parquet").as_uri()]
    [digest] = {read_knowledge([source]).digest for source in sources}
    assert read_knowledge([write(CSV.replace("minister", "mayor"))]).digest != digest


def test_a_shared_alias_is_nobodys_but_a_later_source_wins(write):
    first = write("title,aliases,type\nAnn Lee,Lee|Annie,person\nBo Lee,Lee|Ann Lee,person\n")
    second = write("title,aliases,type\nAnne Roe,Annie,person\n", "second.csv")
    knowledge = read_knowledge([first, second])
    found = [title(knowledge, alias) for alias in ("Lee", "Ann Lee", "Annie")]
    assert found == [None, "Ann Lee", "Anne Roe"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,type\nAnn,person\n", "no 'title' column"),
        ("title,aliases\nAnn,A\n", "no 'type' column"),
        ("title,alias,type\nAnn,A,person\n", "rename the column"),
        ("title,type\nAnn,person\nOhio,place\n", "line 3: the type of 'Ohio' is 'place'"),
        ("title,type\n,person\n", "title is empty"),
        ("title,type\nAnn,person\nAnn,org\n", "already has the type person"),
        ("title,aliases,type\nAnn,['A'],person\n", "separate them with"),
        ('title,aliases,type\nAnn,"Annie, Nan",person\n', "may be several aliases"),
        ("title,type\n", "no entities"),
        ("title,type,side\nAnn,person,green\n", "line 2: the side of 'Ann' is 'green'"),
    ],
)
def test_names_what_is_wrong(write, text, message):
    with pytest.raises(MeanRayError, match=message):
        read_knowledge([write(text)])


def test_names_a_missing_file(tmp_path):
    with pytest.raises(MeanRayError, match=r"absent\.csv"):
        read_knowledge([str(tmp_path / "absent.csv")])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Adam B. Schiff", "Adam Schiff"),
        ("Charles Schumer", "Chuck Schumer"),
        ("William Jefferson Clinton", "Bill Clinton"),
        ("John Quincy Adams", "John Quincy Adams"),
        ("Jesse Jackson", "Jesse Jackson"),
        ("Michael Johnson", None),
        ("Adam Smith", None),
        ("Henry Clay", None),
        ("Green", None),
    ],
)
def test_the_shared_table_leaves_namesakes_alone(name, expected):
    person = Gazetteer(AliasTable()).find_person(name)
    assert (person and person.title) == expected


def test_the_shared_table_is_small_and_even_handed():
    sides = Counter(entry.side for entry in shared_names().entries)
    assert 0.9 < sides["left"] / sides["right"] < 1.1
    assert SHARED_TABLE.stat().st_size < 1_000_000
