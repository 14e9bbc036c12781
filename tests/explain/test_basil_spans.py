"""The story is model-written, and its people are fictional."""

import json

import pytest

from benchmarks.basil_spans import linked_entity, load_half
from mean_ray.errors import MeanRayError

ARTICLE = {
    "title": "Voss caves on harbour bill",
    "source": "nyt",
    "body-paragraphs": [["Maren Voss caved. ", "“Naïve,” a rival said."], ["Again she caved."]],
}
SPAN = {"target": "Maren_Voss", "polarity": "neg", "bias": "lex", "quote": "no", "aim": "dir"}
SPANS = [
    {**SPAN, "id": "title", "start": 5, "end": 10, "txt": "caves"},
    {**SPAN, "id": "p1", "start": 1, "end": 6, "txt": "Naïve", "bias": "inf", "quote": "yes"},
    {**SPAN, "id": "p2", "start": 10, "end": 15, "txt": "caved"},
]


def write_basil(folder, spans):
    feelings = {"author_feeling_Maren_Voss": "neg", "author_feeling_main_event": "neu"}
    labels = {"article-level-annotations": feelings, "phrase-level-annotations": spans}
    for kind in ("articles", "annotations"):
        (folder / kind / "2015").mkdir(parents=True)
    for name in ("a_1", "a_2", "b_1", "c_1"):
        article = {**ARTICLE, "triplet-uuid": name[0]}
        (folder / f"articles/2015/{name}.json").write_text(json.dumps(article))
        (folder / f"annotations/2015/{name}_ann.json").write_text(json.dumps(labels))
    return folder


def test_spans_become_offsets_into_the_article(tmp_path):
    [one] = load_half("held-out", write_basil(tmp_path, SPANS))
    title, quote, last = one.aimed_at("maren voss")
    assert one.feelings == {"Maren Voss": -1}
    assert (title.in_title, title.kind, title.polarity) == (True, "lexical", -1)
    assert (quote.kind, quote.is_quote) == ("informational", True)
    assert last.start == one.article.text.rindex("caved")
    found = [one.article.content[slice(*one.in_content(span))] for span in one.spans]
    assert found == ["caves", "Naïve", "caved"]


def test_an_event_stays_in_one_half(tmp_path):
    development = load_half("development", write_basil(tmp_path, []))
    assert [one.article.id for one in development] == ["a_1", "a_2", "c_1"]


def test_a_misplaced_span_is_refused(tmp_path):
    with pytest.raises(MeanRayError, match="'caved' is not where"):
        load_half("development", write_basil(tmp_path, [{**SPANS[2], "id": "p0"}]))


def test_a_target_is_matched_by_its_whole_name():
    assert linked_entity("Maren Voss", ["Ilse Voss", "Maren K. Voss"]) == "Maren K. Voss"
    assert linked_entity("Maren Voss", ["Ilse Voss"]) is None


def test_every_real_span_is_placed(real_data):
    halves = [load_half("development"), load_half("held-out")]
    assert [len(half) for half in halves] == [150, 150]
    assert not {one.event for one in halves[0]} & {one.event for one in halves[1]}
    assert sum(len(one.spans) for half in halves for one in half) == 1726
