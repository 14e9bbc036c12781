from dataclasses import replace

from mean_ray.papers import runs
from mean_ray.papers.plan import Plan
from mean_ray.papers.results import WHOLE, accuracy
from mean_ray.papers.tables import BUDGETS, TABLES, Row
from mean_ray.storage import Location
from tests.systems.regression.articles import articles


def test_a_training_has_the_linear_members_that_its_settings_name(small, tmp_path):
    """These networks cannot learn, so only a linear member can be right."""
    corpus = [replace(one, text=f"{one.text} Case {one.id}.") for one in articles(100, seed=0)]
    changes = small.settings | {"train.learning_rate": 1e-8, "linear.members": "lexical"}
    plan = Plan(
        TABLES["mean-semeval"], BUDGETS["trial"]["semeval"], corpus, articles(12, 1), changes
    )
    (training,) = plan.line(Row("MEAN", "mean")).trainings
    labels = runs.run(training, Location.of(tmp_path)).labels
    assert accuracy(training.fold.test, labels["test"][WHOLE]) == 1
    assert accuracy(training.fold.test, labels["test"]["ent"]) < 1
    assert accuracy(training.fold.reported, labels["fold_at_its_best"][WHOLE]) == 1
