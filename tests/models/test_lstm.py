import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch.testing import assert_close

from mean_ray.models.batch import Repeats
from mean_ray.models.lstm import BUCKET, CELLS, BiLSTM, cut_into_tiles

LENGTHS = st.lists(st.integers(1, 70), min_size=1, max_size=100)


@given(LENGTHS)
@example([2 * CELLS + 1, 1, 3])
@example([1] * (2 * BUCKET + 1))
def test_each_sequence_is_encoded_as_if_alone(lengths):
    torch.manual_seed(0)
    encoder = BiLSTM(3, 4)
    inputs = torch.randn(sum(lengths), 3, requires_grad=True)
    expected = torch.cat(
        [
            torch.cat([encoder.forwards(part)[0], encoder.backwards(part.flip(0))[0].flip(0)], 1)
            for part in inputs.split(lengths)
        ]
    )
    states = encoder(inputs, torch.tensor(lengths))
    assert_close(states, expected)
    pull = torch.randn_like(expected)
    sources = [inputs, *encoder.parameters()]
    wanted = torch.autograd.grad(expected, sources, pull)
    # The tiles are what bf16 and CUDA train with.
    tiled = encoder._encode_at_once(
        inputs, list(cut_into_tiles(torch.tensor(lengths))), inputs.dtype
    )
    for result in (states, tiled):
        assert_close(torch.autograd.grad(result, sources, pull), wanted, atol=2e-4, rtol=1e-3)
    with torch.inference_mode():
        assert_close(encoder(inputs, torch.tensor(lengths)), expected)


@given(LENGTHS)
def test_repeated_words_are_encoded_as_if_each_were_new(lengths):
    torch.manual_seed(0)
    encoder, words = BiLSTM(3, 4), torch.randint(9, (sum(lengths),))
    repeats = Repeats.of(words.numpy())
    inputs, lengths = torch.randn(9, 3)[words], torch.tensor(lengths)
    shared, apart = encoder(inputs, lengths, repeats), encoder(inputs, lengths)
    gradients = (
        torch.autograd.grad(one.mean(), [*encoder.parameters()]) for one in (shared, apart)
    )
    assert_close(*gradients)
    with torch.inference_mode():
        assert_close(encoder(inputs, lengths, repeats), apart)


@given(LENGTHS)
def test_tiles_cover_every_step_once_in_each_direction(lengths):
    rows = torch.cat([tile.rows.flatten(1) for tile in cut_into_tiles(torch.tensor(lengths))], 1)
    for direction in rows:
        assert sorted(direction[direction != sum(lengths)].tolist()) == list(range(sum(lengths)))


def test_a_long_sequence_does_not_pad_the_others():
    lengths = torch.tensor([200_000] + [20] * 63)
    cells = [tile.rows[0].numel() for tile in cut_into_tiles(lengths)]
    assert sum(cells) < 1.02 * lengths.sum()
    assert max(cells) <= 1.25 * CELLS


def test_many_batches_share_few_shapes():
    torch.manual_seed(0)
    batches = [torch.randint(1, 257, (count,)) for count in range(1, 200)]
    shapes = {tile.rows.shape for lengths in batches for tile in cut_into_tiles(lengths)}
    assert len(shapes) < 300
