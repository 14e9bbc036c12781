import pickle
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.systems.networks.contextual import Projection, encode_together
from mean_ray.systems.networks.linear import Linear, Pooled, mean_vector
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.data_loader import loaders_of
from mean_ray.training.distillation.student_encoder import encoder_task, with_student_encoder
from mean_ray.training.distillation.teachers import NetworksTeacher
from mean_ray.workflows.train import Target, distil
from tests.answers import assert_same_answers
from tests.small import finish, with_random_weights

tokenize = Tokenizer()
BRISK = {"width": 16, "epochs": 3, "batch_size": 2, "learning_rate": 0.02, "precision": "fp32"}


@pytest.fixture(scope="module")
def done(small):
    student = small.untrained({f"understudy.{name}": value for name, value in BRISK.items()})
    loaders = loaders_of(small.corpus, per_outlet=4, labelled_only=False)

    words = student.pretrained.words

    def encode(tokens):
        """Each word gets the vector of the one before it, so only context can tell."""
        return words(tokens.words).roll(1, 0)

    torch.manual_seed(0)
    pooled = Pooled(torch.zeros(16), torch.ones(16), torch.randn(16, 2))
    linear = Linear(torch.zeros(2), {"pooled": pooled})
    unchanged = Projection(torch.zeros(16), torch.eye(16))
    teacher = replace(student, linear=linear, projection=unchanged, encode=encode)
    task = encoder_task(loaders, student, NetworksTeacher(teacher))
    student = with_random_weights(with_student_encoder(student, finish(task).best, loaders[0]))
    return SimpleNamespace(task=task, student=student, pooled=pooled, encode=encode)


def test_it_follows_the_teachers_logits_on_unseen_outlets(done):
    understudy = done.student.collator.word_vectors
    texts = [document.tokens for document in done.task.validation]
    contrast = done.pooled.weights[:, 1] - done.pooled.weights[:, 0]
    ours = torch.stack([understudy(text)[:, -1].mean() for text in texts])
    theirs = torch.stack([mean_vector(done.encode(text)) @ contrast for text in texts])
    assert torch.corrcoef(torch.stack([ours, theirs]))[0, 1] > 0.7


SENTENCES = st.lists(st.sampled_from(["vote", "Vote", "é😀", "“tax”", "-", ","]), min_size=1)
TEXTS = st.lists(SENTENCES.map(" ".join), min_size=1, max_size=4).map(". Then ".join)


@settings(max_examples=25)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_a_text_reads_the_same_alone_as_in_a_training_batch(done, texts):
    understudy, tokens = done.student.collator.contextual.encode, list(map(tokenize, texts))
    together = encode_together(understudy.network, understudy.words, tokens)
    alone = torch.cat(list(map(understudy, tokens)))
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=0)


def test_it_survives_saving_and_the_way_to_a_worker(done, tmp_path):
    Bundle(done.student).save(Location.of(tmp_path / "model"))
    articles = [document.article for document in done.task.validation][:5]
    expected, loaded = (
        Predictor(Bundle(done.student)).predict(articles),
        mean_ray.load(tmp_path / "model"),
    )
    assert_same_answers(loaded.predict(articles), expected)
    assert_same_answers(pickle.loads(pickle.dumps(loaded)).predict(articles), expected)
    assert loaded.explain(articles[0])["aspects"]


def test_a_teacher_without_an_encoder_is_refused(small, tmp_path):
    with pytest.raises(mean_ray.MeanRayError, match="no encoder to learn from"):
        distil(
            str(small.model),
            "sample",
            Target(Location.of(tmp_path / "fast")),
            {"understudy.width": 8},
        )


def test_training_on_labels_refuses_one(small, tmp_path):
    with pytest.raises(mean_ray.MeanRayError, match="needs a teacher"):
        mean_ray.train(
            "sample", tmp_path / "model", settings=small.settings | {"understudy.width": 8}
        )
