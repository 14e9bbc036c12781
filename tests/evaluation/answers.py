"""Seeded answers from outlets of unequal size and difficulty."""

import numpy as np

from mean_ray.corpus.article import Article

LABELS = ["a", "b", "c"]


def random_answers(count=400, outlets=12, seed=0):
    rng, answered = np.random.default_rng(seed), []
    for number in range(count):
        outlet, true = int(rng.random() ** 2 * outlets), rng.integers(3)
        probabilities = rng.dirichlet(0.6 + np.eye(3)[true] * (outlet % 4)).tolist()
        name = f"paper{outlet}.example" if outlets else None
        answer = {
            "label": LABELS[np.argmax(probabilities)],
            "probabilities": dict(zip(LABELS, probabilities, strict=True)),
        }
        answered.append((Article(f"Story {number}.", label=LABELS[true], outlet=name), answer))
    return answered


def true_and_predicted(answered):
    return [a.label for a, _ in answered], [answer["label"] for _, answer in answered]


def literal_interval(measure, articles):
    """A bootstrap that draws rows: `measure` takes their positions."""
    groups = {}
    for position, article in enumerate(articles):
        groups.setdefault(article.outlet or position, []).append(position)
    units, rng = list(groups.values()), np.random.default_rng(1)
    draws = rng.integers(len(units), size=(1500, len(units))).tolist()
    values = [measure(np.array([row for unit in draw for row in units[unit]])) for draw in draws]
    return np.percentile(values, [2.5, 97.5])
