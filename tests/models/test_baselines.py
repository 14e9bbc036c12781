import pytest
import torch
from torch.nn import functional

from mean_ray.models.baselines import Cnn
from mean_ray.models.batch import Batch
from mean_ray.models.mean import Shape
from mean_ray.models.members import FROM_SCRATCH

SHAPE = Shape(word_width=6, aspect_width=4, labels=3, width=5, word_heads=2, sentence_heads=2)


def batch_of(sentence_lengths, aspects):
    torch.manual_seed(0)
    lengths = torch.tensor([length for own in sentence_lengths for length in own])
    counts = torch.tensor(aspects)
    present = torch.arange(max(1, *aspects)) < counts[:, None]
    vectors = torch.randn(*present.shape, SHAPE.aspect_width) * present[..., None]
    articles = torch.tensor(list(map(len, sentence_lengths)))
    return Batch(torch.randn(int(lengths.sum()), 6), lengths, articles, vectors, counts)


@pytest.mark.parametrize(("name", "aspects"), [("hlstm_embed", 2), ("hlstm_output", 2), ("cnn", 0)])
def test_an_article_scores_alike_alone_and_in_a_batch(name, aspects):
    batch = batch_of([[3, 5], [4, 2, 6, 1, 3, 2, 2]], [aspects // 2, aspects])
    first = Batch(
        batch.words[:8],
        batch.sentence_lengths[:2],
        batch.article_lengths[:1],
        batch.aspects[:1, :1],
        batch.aspect_counts[:1],
    )
    network = FROM_SCRATCH[name](SHAPE).eval()
    torch.testing.assert_close(network(first).article[0], network(batch).article[0])


@pytest.mark.parametrize(("name", "attends"), [("hlstm_embed", True), ("hlstm_output", False)])
def test_the_entity_enters_where_the_paper_says(name, attends):
    batch, network = batch_of([[3, 5]], [2]), FROM_SCRATCH[name](SHAPE).eval()
    assert not torch.allclose(*network(batch).aspects[0])
    assert torch.equal(*network.encode(batch).word_weights.T) != attends


def test_the_cnn_is_five_convolutions_and_its_sentences_add_up():
    batch, cnn = batch_of([[4, 2, 6, 1, 3, 2, 2]], [0]), Cnn(SHAPE).eval()
    means = torch.stack([own.mean(0) for own in batch.words.split([4, 2, 6, 1, 3, 2, 2])]).T
    peaks = []
    for layer in cnn.convolutions:
        kernel = layer.weight.unflatten(1, (-1, 6)).transpose(1, 2)
        padded = functional.pad(means, (0, kernel.shape[2] - 1))
        peaks.append(functional.conv1d(padded, kernel, layer.bias).relu().amax(1))
    expected = cnn.classifier(cnn.norm(torch.cat(peaks)))
    torch.testing.assert_close(cnn(batch).article[0], expected)
    reading = cnn.encode(batch)
    added = (reading.sentence_weights * reading.sentence_logits[:, 0]).sum(0)
    torch.testing.assert_close(added + cnn.classifier.bias, expected)
