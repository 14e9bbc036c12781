from itertools import islice

import pytest

from mean_ray.corpus import sample
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import Entity
from mean_ray.entities.candidates import find_candidates, within_budget
from mean_ray.entities.knowledge import read_knowledge
from mean_ray.entities.learning import learn_aliases
from mean_ray.entities.linker import AliasLinker
from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.text.tokenizer import Tokenizer

PIPELINE = "en_core_web_sm"
STORIES = [
    "On Monday the agents of the Harbour Safety Agency met Senator Zorana Quillfeather. "
    "Later the HSA told Quillfeather that the Trade Department and the Department of Trade agree."
] * 4

tokenize = Tokenizer()


@pytest.fixture(scope="module")
def pipeline():
    try:
        locate(PIPELINE)
    except MeanRayError as error:
        pytest.skip(str(error))
    return PIPELINE


def learn(texts, pipeline=PIPELINE, ner_words=5_000):
    return learn_aliases(texts, read_knowledge([]), pipeline, ner_words)


@pytest.mark.parametrize("ner_words", [0, 2_000])
def test_finds_exactly_the_cast_of_the_sample(ner_words, request):
    if ner_words:
        request.getfixturevalue("pipeline")
    texts = [article.content for article in islice(open_corpus("sample"), 100)]
    linked = AliasLinker(learn(texts, ner_words=ner_words)).link(list(map(tokenize, texts)))
    people = {(person.name, "person") for camp in sample.CAMPS for person in camp.people}
    bodies = {(camp.organisation, "organisation") for camp in sample.CAMPS}
    assert {mention[:2] for mentions in linked for mention in mentions} == people | bodies


def test_learns_surnames_acronyms_and_departments(pipeline):
    entities = learn(STORIES, pipeline).entities
    assert entities["quillfeather"] == Entity("Zorana Quillfeather", "person")
    assert entities["HSA"] == Entity("Harbour Safety Agency", "organisation")
    assert entities["tradedepartment"] == entities["departmentoftrade"]


def test_keeps_no_name_from_a_single_article_and_no_running_text():
    table = learn([*STORIES, "They met Mayor Tobiah Okonkwo. Okonkwo left."], ner_words=0)
    stored = str(table.to_table().to_pydict()).lower()
    assert "quillfeather" in stored
    assert "okonkwo" not in stored
    assert "agents" not in stored


def test_no_text_gives_the_knowledge_alone():
    assert learn([]) == read_knowledge([]).aliases


def test_the_budget_goes_to_the_most_widespread_names():
    texts = [*STORIES[:2], *["They like Tobiah Okonkwo."] * 9]
    candidates = find_candidates(list(map(tokenize, texts)), frozenset())
    chosen = list(within_budget(candidates, 20))
    assert [key for key, _ in chosen] == ["tobiahokonkwo"] * 3
    assert {example.text[example.start : example.end] for _, example in chosen} == {
        "Tobiah Okonkwo"
    }


def test_learns_from_real_articles_the_same_each_time(real_data, pipeline):
    texts = [article.content for article in islice(open_corpus("semeval"), 120)]
    table = learn(texts, pipeline)
    assert table.entities["trump"] == Entity("Donald Trump", "person")
    assert table.entities["FBI"].kind == "organisation"
    assert table.entities["unitedstates"].kind == "other"
    assert learn(texts, pipeline).to_table() == table.to_table()
