import pytest

from mean_ray.explain.documents import colours


@pytest.mark.parametrize(
    "labels",
    [["center", "left", "right"], ["hyperpartisan", "mainstream"], ["a", "Left"], [*"abcdefgh"]],
)
def test_each_label_has_its_own_colour(labels):
    assert list(colours(labels)) == labels
    assert len(set(colours(labels).values())) == len(labels)


def test_a_side_keeps_its_colour_among_any_labels():
    many = colours([*map(str, range(20)), "Right"])
    assert many.pop("Right") == colours(["left", "right"])["right"] not in many.values()
