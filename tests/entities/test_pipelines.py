import pytest

from mean_ray.entities.candidates import load_ner
from mean_ray.errors import MeanRayError


def test_only_the_entity_recogniser_is_loaded():
    ner = load_ner("en_core_web_sm")
    found = ner("Barack Obama spoke to the Senate.").ents
    assert ner.component_names == ["ner"]
    assert [(span.text, span.label_) for span in found] == [
        ("Barack Obama", "PERSON"),
        ("Senate", "ORG"),
    ]


def test_a_resource_that_is_no_pipeline_is_refused():
    with pytest.raises(MeanRayError, match="choose from en_core_web_sm"):
        load_ner("semeval")
