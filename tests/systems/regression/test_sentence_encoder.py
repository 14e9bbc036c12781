import json
import shutil
from itertools import islice

import numpy as np
import pytest
import safetensors.torch
import torch
from transformers import AutoModel

from mean_ray.config.schema import FeaturesConfig
from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.models.runtime import has_onednn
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
        ids = encoder.frozen.tokenizer.tokenizer(sentence, return_tensors="pt")
        mean = (
            AutoModel.from_pretrained(small.encoder)(**ids)
            .last_hidden_state[0]
            .mean(dim=0)
            .detach()
        )
        vectors.append(torch.tanh(DENSE["linear.weight"] @ mean + DENSE["linear.bias"]))
    found = values_of(Tokenizer()(" ".join(sentences)), encoder)
    assert found == pytest.approx(torch.stack(vectors).mean(dim=0).numpy(), abs=1e-5)
    assert encoder.means([Tokenizer()(" ".join(sentences))])[0] == pytest.approx(found, abs=1e-6)

    long = Tokenizer()("on and " * 400)
    assert {place for part in encoder(long) for place in part.places} == set(range(800))


@pytest.mark.skipif(not has_onednn(), reason="this processor runs it in fp32")
def test_int8_sets_its_own_scales_and_keeps_the_differences_between_articles(small):
    texts = [Tokenizer()(article.text[:300]) for article in islice(sample_articles("test"), 6)]
    exact, rounded = (
        np.stack(
            SentenceEncoder(FeaturesConfig((), str(small.encoder), int8=int8), "fp32").means(texts)
        )
        for int8 in (False, True)
    )
    assert 0 < (rounded - exact).std() < 0.05 * exact.std(axis=0).mean()


def test_other_pooling_is_refused(small, tmp_path):
    with pytest.raises(MeanRayError, match="must pool by the mean"):
        encoder_with(small, tmp_path / "encoder", "pooling_mode_cls_token")
