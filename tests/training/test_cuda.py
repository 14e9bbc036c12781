"""Every task on a GPU, beside the CPU. On a bare GPU machine, with only torch, pyarrow and
transformers, run `python -m pytest --noconftest -k "not answers"`."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import mean_ray
from mean_ray.config.schema import EncoderConfig
from mean_ray.config.settings import configure
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.models.student import MARKS, Words, student_network, untrained_student
from mean_ray.models.trainable import Trainable
from mean_ray.storage import Location
from mean_ray.systems.networks.bert import BertMember
from mean_ray.systems.networks.collator import Collator
from mean_ray.systems.networks.embeddings import Pretrained
from mean_ray.systems.networks.encoder import Encoder
from mean_ray.training.data_loader import loaders_of
from mean_ray.training.distillation.logit_distillation import LogitDistillation
from mean_ray.training.distillation.soft_labels import key_of, passages
from mean_ray.training.executor import InProcess
from mean_ray.training.loop import Checkpoint, Loop, ProcessGroup
from mean_ray.training.networks.classification import Classification
from mean_ray.training.networks.pretraining import Pretraining

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

STORED = Path(__file__).parents[1] / "formats/1"
MEMBERS = ["ent,rel", "hlstm", "hlstm_embed", "hlstm_output", "cnn", "bert"]
CUDA = ProcessGroup(device=torch.device("cuda"))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    shutil.unpack_archive(STORED / "kinds.tar.xz", folder, filter="data")
    return str(folder / "encoder")


def task_of(kind, encoder, precision):
    settings = {"model.dropout": 0, "model.width": 16, "bert.name": encoder}
    for section in ("train", "pretrain"):
        settings |= {f"{section}.precision": precision, f"{section}.epochs": 3}
    config = configure(settings, {"model.members": kind} if kind in MEMBERS else {})
    loaders = loaders_of(PreparedCorpus.open(Location.of(STORED / "corpus")), 8, False)
    stored = Pretrained.load(Location.of(STORED / "vectors"))
    words, aspects = stored.words, stored.aspects
    collator = Collator(config.model, words, aspects, None, BertMember(config.bert))
    if kind == "pretraining":
        return Pretraining(*loaders, config.pretrain, 0, words, aspects, len(aspects.entities))
    if kind == "soft labels":
        documents = [*loaders[0], *loaders[1]]
        soft = {key_of(one): np.float32([[1, -1]] * len(passages(one))) for one in documents}
        return LogitDistillation(*loaders, config.train, 0, collator, soft)
    return Classification(*loaders, config.train, 0, collator, loaders[0].label_counts())


@pytest.mark.parametrize("precision", ["fp32", "auto"])
@pytest.mark.parametrize("kind", [*MEMBERS, "pretraining", "soft labels"])
def test_a_task_learns_as_it_does_on_the_cpu(kind, precision, encoder):
    on_cpu, on_gpu = (
        [epoch["training_loss"] for epoch in list(loop.epochs())[-1].history]
        for loop in (
            Loop(task_of(kind, encoder, "fp32"), ProcessGroup()),
            Loop(task_of(kind, encoder, precision), CUDA),
        )
    )
    # Negatives and BERT's dropout are drawn on the device.
    assert on_gpu == pytest.approx(on_cpu, rel=0.15 if kind in ("pretraining", "bert") else 0.02)


def test_a_stance_models_student_runs_as_it_does_in_numpy():
    rng = np.random.default_rng(0)
    weights = untrained_student(6, 4, seed=0) | {"table": rng.normal(size=(9, 6))}
    words = Words(rng.integers(9, size=12), rng.integers(MARKS, size=12), np.array([1, 11]))
    on_gpu = Trainable(student_network, weights).cuda()(words)[0].detach().cpu()
    np.testing.assert_allclose(student_network(weights, words)[0], on_gpu, atol=1e-3)


def test_training_in_this_process_uses_the_gpu_and_resumes(encoder, tmp_path):
    task, devices = task_of("ent,rel", encoder, "fp32"), set()

    def on_news(news):
        devices.update(t.device.type for t in (news.checkpoint or Checkpoint()).weights.values())

    unbroken = InProcess().fit(task, Location.of(tmp_path / "unbroken"), on_news)
    begun = replace(task, arguments=replace(task.arguments, epochs=1))
    InProcess().fit(begun, Location.of(tmp_path / "resumed"), on_news)
    resumed = InProcess().fit(task, Location.of(tmp_path / "resumed"), on_news)
    assert devices == {"cuda"}
    assert {tensor.device.type for tensor in task.result(resumed).values()} == {"cpu"}
    torch.testing.assert_close(resumed.best, unbroken.best, atol=1e-3, rtol=0)


def test_the_encoder_gives_the_cpus_vectors(encoder):
    texts = [document.tokens for document in task_of("cnn", encoder, "fp32").validation][:5]
    on_cpu, on_gpu = (Encoder(EncoderConfig(encoder), on_cpu=own) for own in (True, False))
    torch.testing.assert_close(on_gpu.each(texts), on_cpu.each(texts), atol=2e-2, rtol=0)
    assert on_gpu.frozen.network.positions.is_cuda


@pytest.mark.parametrize("kind", ["bert", "encoder", "regression", "stance"])
def test_a_model_gives_the_cpus_answers(kind, tmp_path, monkeypatch):
    shutil.unpack_archive(STORED.parent / "2/kinds.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    articles = json.loads((STORED / "answers.json").read_text())["articles"]
    on_cpu, on_gpu = (mean_ray.load(f"models/{kind}", device=own) for own in ("cpu", "auto"))
    assert on_gpu.on_gpu
    assert on_gpu.key != on_cpu.key
    for model in (pickle.loads(pickle.dumps(on_gpu)), on_gpu):
        found = model.predict_proba(articles)
        np.testing.assert_allclose(found, on_cpu.predict_proba(articles), atol=0.02)
    assert on_gpu.explain(articles[0])["sentences"]
