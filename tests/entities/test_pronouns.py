"""The texts are model-written."""

import pytest

from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.pronouns import likely_pronouns

CRUZ = "Ted Cruz"


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("A student asked Ted Cruz a question. He sneered at her. Then he left.", [CRUZ, CRUZ]),
        ("Ted Cruz took over a mess. Letters went unopened. Soon he had it in order.", [CRUZ]),
        ("Ted Cruz spoke about the officer. He was hurt last week.", []),
        ("Ted Cruz spoke. A heckler stood up. Police came. He is a vicious coward.", []),
        ("Ted Cruz met Joe Biden. He was late.", []),
        ("Ted Cruz praised him. He had saved the town.", []),
        ("Ted Cruz spoke. It rained. It snowed. It thawed. It froze. He went home.", []),
        ('Ted Cruz spoke. "He is a fine man," the note said.', []),
    ],
)
def test_a_pronoun_goes_to_the_only_person_who_is_likely(text, meant):
    (document,) = build_annotator(Config(), AliasTable(), None)([Article(text)])
    assert [one.entity for one in likely_pronouns(document.tokens, document.mentions)] == meant
