import json
import shutil

import pytest
import safetensors.torch
import torch

from mean_ray.config.schema import FeaturesConfig
from mean_ray.errors import MeanRayError
from mean_ray.systems.regression.measures import values_of
from mean_ray.systems.regression.sentence_encoder import SentenceEncoder
from mean_ray.text.tokenizer import Tokenizer

DENSE = {"linear.weight": torch.linspace(-1, 1, 80).view(5, 16), "linear.bias": torch.ones(5)}


def encoder_with(small, folder, pooling):
    shutil.copytree(small.encoder, folder)
    configs = {"Pooling": {pooling: True}, "Dense": {"bias": True, "activation_function": "Tanh"}}
    for name, config in configs.items():
        (folder / f"1_{name}").mkdir()
        (folder / f"1_{name}/config.json").write_text(json.dumps(config))
    safetensors.torch.save_file(DENSE, folder / "1_Dense/model.safetensors")
    modules = [{"type": name, "path": f"1_{name}"} for name in ("Transformer", *configs)]
    (folder / "modules.json").write_text(json.dumps(modules))
    return SentenceEncoder(FeaturesConfig(encoder=str(folder)), "fp32")


def test_an_article_is_the_mean_of_its_sentences_and_none_is_cut_off(small, tmp_path):
    encoder = encoder_with(small, tmp_path / "encoder", "pooling_mode_mean_tokens")
    sentences, vectors = ["Go on.", "The council met on Monday."], []
    for sentence in sentences:
        ids = encoder.tokenizer.tokenizer(sentence, return_tensors="pt")
        mean = encoder.network(**ids).last_hidden_state[0].mean(dim=0).detach()
        vectors.append(torch.tanh(DENSE["linear.weight"] @ mean + DENSE["linear.bias"]))
    found = values_of(Tokenizer()(" ".join(sentences)), encoder)
    assert found == pytest.approx(torch.stack(vectors).mean(dim=0).numpy(), abs=1e-5)

    long = Tokenizer()("on and " * 400)
    assert {place for part in encoder(long) for place in part.places} == set(range(800))


def test_other_pooling_is_refused(small, tmp_path):
    with pytest.raises(MeanRayError, match="must pool by the mean"):
        encoder_with(small, tmp_path / "encoder", "pooling_mode_cls_token")
