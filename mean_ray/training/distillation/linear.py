"""Linear members that give a teacher's logits, by ridge regression on passages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge

from mean_ray.systems.networks.linear import Lexical, Linear, mean_vector
from mean_ray.text.ngrams import commonest, ngram_keys
from mean_ray.training.distillation.logit_distillation import LogitDistillation
from mean_ray.training.distillation.soft_labels import key_of, passages
from mean_ray.training.networks.linear import MOST_KEYS, Features, Learnt, pooled_features

# For training, and again for validation. Each gives about 25 passages.
MOST_ARTICLES = 4000
RIDGE = 1.0


def distil_linear(task: LogitDistillation, members: Sequence[str], known: Lexical | None) -> Learnt:
    """`known` is the teacher's own lexical part. It is kept, so only the rest has to be learnt."""
    sides = [list(loader.thinned(MOST_ARTICLES)) for loader in (task.training, task.validation)]
    documents = [*sides[0], *sides[1]]
    soft_labels = [task.soft_labels[key_of(document)] for document in documents]
    wholes = np.cumsum([0, *map(len, soft_labels[:-1])])
    held_out, targets = wholes[len(sides[0]) :], np.concatenate(soft_labels)

    keys, means = [], []
    for document in documents:
        own_keys, vectors = ngram_keys(document.tokens), task.collator.word_vectors(document.tokens)
        for _, span in passages(document):
            keys.append(np.unique(own_keys[:, span]))
            means.append(mean_vector(vectors[span]))
    features = {}
    if "lexical" in members:
        lexical = known or _blank([keys[row] for row in wholes[: len(sides[0])]], task.labels)
        features["lexical"] = Features(lexical, lexical.tfidf.matrix(keys), np.zeros(0, bool))
    if "pooled" in members:
        member, *rest = pooled_features(means)
        blank = replace(member, weights=torch.zeros(len(means[0]), task.labels))
        features["pooled"] = Features(blank, *rest)

    values = sparse.hstack([sparse.csr_array(own.values) for own in features.values()], "csr")
    start = np.concatenate([own.member.weights.numpy() for own in features.values()])
    trial, kept = (
        _fitted(values[:count], targets[:count], start) for count in (held_out[0], len(targets))
    )
    # Passages outnumber articles, so the scale and the bias come from held-out whole articles.
    scale, bias = _rescaling(values[held_out] @ trial, targets[held_out])
    return Learnt(*(_linear(features, scale * weights, bias) for weights in (trial, kept)))


def _blank(articles: list[NDArray[np.int64]], labels: int) -> Lexical:
    keys, counts = commonest(np.concatenate(articles), MOST_KEYS)
    idf = torch.from_numpy(1 + np.log(len(articles) / counts)).float()
    return Lexical(torch.from_numpy(keys), idf, torch.zeros(len(keys), labels))


def _fitted(values: Any, targets: np.ndarray, start: np.ndarray) -> np.ndarray:
    ridge = Ridge(RIDGE, solver="sparse_cg", tol=1e-3).fit(values, targets - values @ start)
    return start + ridge.coef_.T


def _rescaling(logits: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    spread = logits - logits.mean(axis=0)
    # The 1s keep the scale near 1 where there are few articles to tell.
    scale = float(((spread * targets).sum() + 1) / ((spread**2).sum() + 1))
    return scale, (targets - scale * logits).mean(axis=0)


def _linear(features: dict[str, Features], weights: np.ndarray, bias: np.ndarray) -> Linear:
    parts = torch.tensor(weights).float().contiguous()
    own = parts.split([one.values.shape[1] for one in features.values()])
    members = {
        name: replace(one.member, weights=part.clone())
        for (name, one), part in zip(features.items(), own, strict=True)
    }
    return Linear(torch.tensor(bias).float(), members)
