from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.ensemble import Ensemble
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.linear.imitating import imitate_linear
from mean_ray.linear.learning import learn_linear
from mean_ray.linear.members import Words
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.passages import cut, key_of, passages
from mean_ray.workflows.distil import agreement, imitating_task, lexical_part
from mean_ray.workflows.teaching import verdicts_on
from mean_ray.workflows.train import classifying_task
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
    parts = small.parts(brisk | {"model.members": "ent", "model.dropout": 0})
    task = classifying_task(small.corpus, parts)
    linear = learn_linear(task, ["lexical"]).to_keep
    teacher = Bundle(parts, ["left", "right"], finish(task).best, {}, linear=linear)
    feeds = [replace(feed, shards=feed.shards[:1]) for feed in (task.training, task.validation)]
    judge = Ensemble(teacher)
    verdicts = {key_of(one): verdicts_on(judge, one) for feed in feeds for one in feed}
    return teacher, imitating_task(feeds, teacher, verdicts)


def test_the_networks_learn_verdicts_that_owe_nothing_to_the_labels(lesson):
    teacher, task = lesson
    documents = [*task.training, *task.validation]
    counts = Counter(word for one in documents for word in sorted(set(one.tokens.words)))
    cue = min(counts, key=lambda word: abs(counts[word] - len(documents) / 2))
    verdicts = {
        key_of(one): np.float32(
            [[2, -2] if cue in part.tokens.words else [-2, 2] for part, _ in passages(one)]
        )
        for one in documents
    }
    task = replace(task, verdicts=verdicts, schedule=replace(task.schedule, epochs=5))
    student = Bundle(teacher.parts, teacher.labels, finish(task).best, {})
    assert agreement(student, task)["accuracy"] > 0.85


@pytest.mark.parametrize("keeps_lexical", [True, False])
def test_the_linear_members_give_the_teachers_logits(lesson, keeps_lexical):
    teacher, task = lesson
    known = lexical_part(teacher) if keeps_lexical else None
    linear = imitate_linear(task, ["lexical", "pooled"], known).for_validation
    errors, sizes = [], []
    for one in task.validation:
        words = Words(one.tokens, task.batcher.word_vectors(one.tokens))
        logits = linear.logits(words, np.ones((1, len(one.tokens.sentence_lengths)), bool))
        errors.append(logits[0].numpy() - task.verdicts[key_of(one)][0])
        sizes.append(task.verdicts[key_of(one)][0])
    assert np.std(errors) < 0.5 * np.std(sizes)
