import pytest

from benchmarks.basil_labels import is_found


@pytest.mark.parametrize(
    ("label", "entities", "expected"),
    [
        ("Adam Schiff", ["Adam B. Schiff"], True),
        ("House Democrats", ["Democratic Party (United States)"], True),
        ("Raul Labrador", ["Raúl Labrador"], True),
        ("Adam Schiff", ["Schiff"], False),
        ("Bill Clinton", ["Hillary Clinton"], False),
        ("Donald Trump Jr.", ["Donald Trump"], False),
        ("George W. Bush", ["George H. W. Bush"], False),
        ("Sasha and Malia Obama", ["Malia Obama"], False),
    ],
)
def test_only_a_whole_name_counts(label, entities, expected):
    assert is_found(label, entities) is expected
