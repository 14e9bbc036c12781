import pickle
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.config.schema import EncoderConfig
from mean_ray.errors import MeanRayError
from mean_ray.resources.hub import locate_encoder
from mean_ray.storage import Location
from mean_ray.systems.networks.encoder import Encoder, EncodingCache, windows
from mean_ray.text.tokenizer import Tokenizer

tokenize = Tokenizer()


@pytest.fixture(scope="module")
def encoder(small):
    return Encoder(EncoderConfig(str(small.encoder), layers=1))


@given(st.lists(st.integers(0, 30), min_size=1, max_size=30), st.integers(1, 20))
def test_windows_cover_everything_and_cut_only_sentences_that_cannot_fit(lengths, size):
    bounds = np.cumsum([0, *lengths])
    spans = list(windows(bounds, size))
    assert [n for start, end in spans for n in range(start, end)] == list(range(bounds[-1]))
    assert all(end - start <= size for start, end in spans)
    for _, end in spans:
        assert end in bounds or lengths[np.searchsorted(bounds, end) - 1] > size


def test_a_word_is_the_mean_of_its_subwords_in_the_chosen_layer(encoder, small):
    from transformers import AutoModel

    ids = encoder.frozen.tokenizer.tokenizer("go on.", return_tensors="pt")
    whole = AutoModel.from_pretrained(small.encoder)(**ids, output_hidden_states=True)
    _, g, o, o2, n, stop, _ = whole.hidden_states[1][0]
    expected = torch.stack([(g + o) / 2, (o2 + n) / 2, stop])
    torch.testing.assert_close(encoder(tokenize("go on.")).float(), expected, atol=5e-3, rtol=0)


@pytest.mark.parametrize("text", ["The vote was late. " * 60, "a" * 60 + " endless" * 200])
def test_a_long_text_is_read_to_its_end(encoder, text):
    one, other = encoder(tokenize(f"{text} won")), encoder(tokenize(f"{text} lost"))
    assert one.abs().sum(dim=1).all()
    assert not torch.equal(one[-2], other[-2])


@pytest.fixture(scope="module")
def electra(small, tmp_path_factory):
    """An architecture that is left to `transformers`."""
    from transformers import ElectraConfig, ElectraModel

    folder = shutil.copytree(small.encoder, tmp_path_factory.mktemp("other") / "electra")
    sizes = dict.fromkeys(("embedding_size", "hidden_size", "intermediate_size"), 16)
    config = ElectraConfig(vocab_size=99, num_hidden_layers=1, num_attention_heads=1, **sizes)
    ElectraModel(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["bert", "electra"])
def test_a_gpus_batches_and_bf16_give_nearly_the_same_vectors(kind, small, electra, monkeypatch):
    """The CPU plays the GPU, so this checks the batches and their types only."""
    monkeypatch.setattr("mean_ray.models.devices.choose_device", lambda _: torch.device("cpu"))
    config = EncoderConfig(str(electra if kind == "electra" else small.encoder))
    texts = [*map(tokenize, ["The vote was late. " * 40, "", "Go on."])]
    expected = [*map(Encoder(config), texts)]
    for other in (Encoder(config, on_cpu=False), Encoder(config, "bf16")):
        torch.testing.assert_close(other.each(texts), expected, atol=0.03, rtol=0)


def test_odd_characters_and_special_tokens_are_only_text(encoder):
    tokens = tokenize("[SEP] said \ud83d 😀 \x00 so.")
    assert encoder(tokens).isfinite().all()
    assert (
        encoder.frozen.tokenizer.tokenizer.sep_token_id
        not in encoder.frozen.tokenizer(tokens.pieces)[0]
    )


def test_a_text_is_encoded_once_and_a_worker_needs_no_files(encoder, tmp_path):
    encoded, tokens = EncodingCache(Location.of(tmp_path)), tokenize("It’s  late.")
    encoded.add([tokens], pickle.loads(pickle.dumps(encoder)).each)
    encoded.add([tokenize("It's late.")], lambda _: pytest.fail("encoded twice"))
    assert torch.equal(encoded(tokens), encoder(tokens))


def test_a_changed_missing_or_too_shallow_encoder_is_named(small, tmp_path):
    folder = str(shutil.copytree(small.encoder, tmp_path / "copy"))
    _, revision = locate_encoder(folder)
    with pytest.raises(MeanRayError, match="it has 2 layers, not 3"):
        Encoder(EncoderConfig(folder, revision, layers=3))
    with (tmp_path / "copy/model.safetensors").open("ab") as weights:
        weights.write(b" ")
    with pytest.raises(MeanRayError, match="not the one this was trained with"):
        locate_encoder(folder, revision)
    with pytest.raises(MeanRayError, match="holds no encoder"):
        locate_encoder(str(tmp_path))


def test_no_kernels_are_asked_of_the_hub(electra, monkeypatch):
    asked = []
    target = "transformers.PreTrainedModel.set_use_kernels"
    monkeypatch.setattr(target, lambda _, use_kernels, *__: asked.append(use_kernels))
    Encoder(EncoderConfig(str(electra)))
    assert asked == [False]
