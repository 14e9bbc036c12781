from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import pytest
import torch

from mean_ray.corpus.shards import write_shards
from mean_ray.storage import Location
from mean_ray.systems.networks.linear import Linear, Words, mean_vector
from mean_ray.text.ngrams import ngram_keys
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.data_loader import DataLoader
from mean_ray.training.logistic import Examples
from mean_ray.training.networks.linear import (
    LinearFit,
    fit_linear,
    lexical_features,
    pooled_features,
)

tokenize = Tokenizer()


def corpus(labels, noise=0.0, articles=240):
    """A word and a direction tell the label, and each outlet has a word of its own."""
    rng = np.random.default_rng(0)
    outlets = np.arange(articles) % 24
    truth = outlets % labels
    told = np.where(rng.random(articles) < noise, rng.integers(labels, size=articles), truth)
    words = []
    for outlet, label in zip(outlets, told, strict=True):
        filler = " ".join(rng.choice(["vote", "late", "plan", "town"], 6))
        tokens = tokenize(f"Site{outlet} {filler}. Side{label} {filler}.")
        vectors = torch.from_numpy(rng.normal(size=(len(tokens), 6))).float()
        words.append(Words(tokens, vectors + torch.eye(6)[label]))
    return words, Examples.of(truth, outlets)


def whole(linear, words):
    return linear.logits(words, np.ones((1, len(words.tokens.sentence_lengths)), bool))[0]


def features_of(words, examples):
    return {
        "lexical": lexical_features(
            [np.unique(ngram_keys(own.tokens)) for own in words], examples.outlets
        ),
        "pooled": pooled_features([mean_vector(own.vectors) for own in words]),
    }


@pytest.mark.parametrize("labels", [2, 3])
def test_the_words_effects_add_up_to_the_fitted_regression(labels):
    words, examples = corpus(labels)
    features = features_of(words, examples)
    linear = Linear.from_weights(LinearFit(examples, features, labels, True).result().to_weights())
    expected = linear.bias.numpy() + sum(
        own.values @ linear.members[name].weights.numpy() for name, own in features.items()
    )
    logits = torch.stack([whole(linear, own) for own in words]).numpy()
    np.testing.assert_allclose(logits, expected, atol=1e-3)
    assert (logits.argmax(axis=1) == examples.labels).all()
    added = torch.stack([linear.effects(own).sum(dim=0) + linear.bias for own in words])
    np.testing.assert_allclose(added, expected, atol=1e-3)


def test_a_part_is_judged_as_if_it_were_the_article():
    words, examples = corpus(3)
    linear = LinearFit(examples, features_of(words, examples), 3, True).result()
    tokens, vectors = words[0]
    second = Words(tokenize(tokens.sentences[1]), vectors[tokens.sentence_lengths[0] :])
    part = linear.logits(words[0], np.array([[True, True], [False, True]]))[1]
    torch.testing.assert_close(part, whole(linear, second))


def test_a_word_of_one_outlet_is_no_feature():
    keys = features_of(*corpus(2))["lexical"].member.keys.tolist()
    assert ngram_keys(tokenize("side1"))[0, 0] in keys
    assert ngram_keys(tokenize("site1"))[0, 0] not in keys


def test_confidence_matches_what_the_words_can_tell():
    words, examples = corpus(2, noise=0.5, articles=600)
    linear = LinearFit(examples, features_of(words, examples), 2, True).result()
    confidence = torch.stack([whole(linear, own).softmax(0).max() for own in words]).mean()
    assert confidence == pytest.approx(0.75, abs=0.06)


def test_folds_keep_outlets_whole_and_hold_every_label():
    _, examples = corpus(3)
    folds = examples.folds(4)
    assert len(set(zip(examples.outlets, folds, strict=True))) == 24
    assert len(set(zip(examples.labels, folds, strict=True))) == 12


def test_a_corpus_with_one_outlet_a_label_still_teaches_its_words(small, tmp_path):
    task = small.classifying()
    shards = []
    for shard in task.training.shards:
        table = shard.read_table()
        texts = pc.replace_substring(table["text"], " the ", " thy ")
        texts = pc.if_else(pc.equal(table["label"], "left"), texts, table["text"])
        for name, column in (("outlet", table["label"]), ("text", texts)):
            table = table.set_column(table.schema.get_field_index(name), name, column)
        shards.append(table)
    files = write_shards(shards, Location.of(tmp_path))
    task = replace(task, training=DataLoader(files, False), validation=DataLoader(files, True))
    linear = fit_linear(task, ["lexical"]).for_validation
    right = [
        whole(linear, Words(one.tokens, torch.zeros(0))).argmax() == (one.article.label == "right")
        for one in task.validation
    ]
    assert np.mean(right) > 0.8
