from torch.testing import assert_close

from benchmarks.plain_mean import PlainMean
from mean_ray.models.mean import Mean, Shape
from tests.models.literal import ASPECT_WIDTH, WORD_WIDTH, make_article, make_batch, sharpen


def test_the_benchmarks_baseline_is_the_same_network():
    model = sharpen(Mean(Shape(WORD_WIDTH, ASPECT_WIDTH, 2, 7, word_heads=3, sentence_heads=2)))
    plain = PlainMean(model)
    batch = make_batch([make_article([5, 1, 8], 2), make_article([2], 0), make_article([3, 3], 4)])
    assert_close(plain(batch), model(batch))
    sizes = [sum(parameter.numel() for parameter in side.parameters()) for side in (plain, model)]
    assert sizes[0] == sizes[1]
