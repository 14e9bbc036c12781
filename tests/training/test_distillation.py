from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import Article
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.systems.networks.linear import Words
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.distillation.linear import distil_linear
from mean_ray.training.distillation.logit_distillation import LogitDistillation
from mean_ray.training.distillation.recipe import agreement, lexical_part
from mean_ray.training.distillation.soft_labels import cut, key_of, passages, soft_labels_on
from mean_ray.training.networks.linear import fit_linear
from mean_ray.training.networks.recipe import classification_task
from tests.small import finish

tokenize = Tokenizer()


@given(st.lists(st.integers(1, 5), min_size=1, max_size=30), st.integers(1, 9))
def test_passages_cover_an_article_and_keep_its_mentions(lengths, size):
    text = " ".join(f"Name{n} {'é😀 ' * length}." for n, length in enumerate(lengths))
    tokens = tokenize(text)
    starts = tokens.sentence_bounds[:-1].tolist()
    mentions = [Mention(tokens.words[start], "person", start, start + 1) for start in starts]
    parts = [one.document for one in cut(Document(Article(text), tokens, mentions), size)]
    assert [word for part in parts for word in part.tokens.words] == tokens.words
    named = [(one.entity, part.tokens.words[one.start]) for part in parts for one in part.mentions]
    assert named == [(one.entity, one.entity) for one in mentions]


@pytest.fixture(scope="module")
def lesson(small):
    brisk = {"train.epochs": 1, "train.learning_rate": 0.03, "train.batch_size": 16}
    system = small.untrained(brisk | {"model.members": "ent", "model.dropout": 0})
    task = classification_task(small.corpus, system)
    linear = fit_linear(task, ["lexical"]).to_keep
    teacher = replace(system, weights=finish(task).best, linear=linear)
    loaders = [replace(own, shards=own.shards[:1]) for own in (task.training, task.validation)]
    soft_labels = {key_of(one): soft_labels_on(teacher, one) for own in loaders for one in own}
    return teacher, LogitDistillation(*loaders, task.arguments, 0, teacher.collator, soft_labels)


def test_the_networks_learn_soft_labels_that_owe_nothing_to_the_labels(lesson):
    teacher, task = lesson
    documents = [*task.training, *task.validation]
    counts = Counter(word for one in documents for word in sorted(set(one.tokens.words)))
    cue = min(counts, key=lambda word: abs(counts[word] - len(documents) / 2))
    soft_labels = {
        key_of(one): np.float32(
            [[2, -2] if cue in part.tokens.words else [-2, 2] for part, *_ in passages(one)]
        )
        for one in documents
    }
    task = replace(task, soft_labels=soft_labels, arguments=replace(task.arguments, epochs=5))
    student = replace(teacher, weights=finish(task).best, linear=None)
    assert agreement(student, task)["accuracy"] > 0.85


@pytest.mark.parametrize("keeps_lexical", [True, False])
def test_the_linear_members_give_the_teachers_logits(lesson, keeps_lexical):
    teacher, task = lesson
    known = lexical_part(teacher) if keeps_lexical else None
    linear = distil_linear(task, ["lexical", "pooled"], known).for_validation
    errors, sizes = [], []
    for one in task.validation:
        words = Words(one.tokens, task.collator.word_vectors(one.tokens))
        logits = linear.logits(words, np.ones((1, len(one.tokens.sentence_lengths)), bool))
        errors.append(logits[0].numpy() - task.soft_labels[key_of(one)][0])
        sizes.append(task.soft_labels[key_of(one)][0])
    assert np.std(errors) < 0.5 * np.std(sizes)
