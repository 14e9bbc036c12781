from itertools import combinations

import numpy as np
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


# What is left of linear RGB without long, medium or short cones (Machado et al. 2009).
@pytest.mark.parametrize(
    "vision",
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
)
def test_colour_blind_readers_can_tell_the_sides_apart(vision):
    shown = [[*bytes.fromhex(one[1:])] for one in colours(["left", "center", "right"]).values()]
    seen = ((np.array(shown) / 255) ** 2.2 @ np.array(vision).T).clip(0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.25
