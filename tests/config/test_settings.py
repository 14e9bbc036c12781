import pytest
import yaml

from mean_ray.config.presets import PRESETS, chosen_settings
from mean_ray.config.settings import configure, settings_of
from mean_ray.config.space import Range, parse_space
from mean_ray.errors import MeanRayError
from mean_ray.training.networks.recipe import NetworksRecipe


def test_written_values_get_their_settings_types():
    written = ["model.width=32", "train.learning_rate=1e-4", "train.class_weights=False"]
    config = configure(chosen_settings("default", [*written, "model.members=rel, ent"]))
    assert (config.model.width, config.model.members) == (32, ("rel", "ent"))
    assert (config.train.learning_rate, config.train.class_weights) == (1e-4, False)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("model.widht=3", "did you mean model.width"),
        ("dropout=0.1", "did you mean model.dropout"),
        ("model.width=wide", "must be a whole number"),
        ("model.width=0", "must be at least 1"),
        ("model.dropout=nan", "below 1"),
        ("model.members=", "at least one name"),
        ("train.precision=fp8", "auto or fp32 or bf16"),
        ("model.width", "name=value"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(assignment, message):
    with pytest.raises(MeanRayError, match=message):
        chosen_settings("default", [assignment])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_config_survives_a_yaml_file(preset, tmp_path):
    config = configure(chosen_settings(preset, ["linking.knowledge=a.csv,b.csv"]))
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(settings_of(config)))
    assert configure(chosen_settings(str(tmp_path / "own.yaml"), [])) == config


def test_the_paper_presets_have_the_papers_sizes():
    semeval, allsides = (configure(PRESETS[f"paper-{n}"]).model for n in ("semeval", "allsides"))
    assert (semeval.width, semeval.word_heads, semeval.sentence_heads) == (300, 1, 1)
    assert (allsides.width, allsides.word_heads, allsides.sentence_heads) == (300, 4, 4)


def test_a_space_may_be_nested_and_its_values_are_typed():
    text = "train: {learning_rate: {low: 1e-4, high: 1e-2, log: true}}\n"
    text += "model.members: [ent, [ent, rel]]"
    assert parse_space(yaml.safe_load(text)) == {
        "train.learning_rate": Range(1e-4, 1e-2, log=True),
        "model.members": ["ent", "ent,rel"],
    }
    assert len(parse_space(NetworksRecipe.default_space(configure()))) == 3


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"model.word_head": [1]}, "did you mean model.word_heads"),
        ({"model.width": 3}, "list of choices, or a range"),
        ({"model.width": {"low": 9, "high": 3}}, "low <= high"),
        ({"pretrain.width": {"low": 1, "high": 3}}, "not a range"),
        ({"corpus.validation": [0.1, 0.2]}, "share their validation"),
    ],
)
def test_a_bad_space_is_refused(space, message):
    with pytest.raises(MeanRayError, match=message):
        parse_space(space)
