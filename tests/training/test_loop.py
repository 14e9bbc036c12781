import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from mean_ray.training.loop import Checkpoint, Loop, ProcessGroup, best_epoch, under
from mean_ray.training.networks.classification import TEMPERATURES
from tests.small import finish
from tests.training import one_step


def test_one_and_two_workers_make_the_same_update(small, tmp_path):
    task = small.classifying({"model.dropout": 0})
    (tmp_path / "task").write_bytes(pickle.dumps(task))
    command = [sys.executable, one_step.__file__, tmp_path]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    workers = [subprocess.Popen([*command, rank], env=environment) for rank in "01"]
    assert [worker.wait(120) for worker in workers] == [0, 0]

    first, second = (torch.load(tmp_path / f"rank-{rank}") for rank in "01")
    assert_close(first, second, rtol=0, atol=0)
    start = Loop(task, ProcessGroup()).members.state_dict()
    for (gradients, weights, metrics), alone in zip(
        first, one_step.steps(task, ProcessGroup()), strict=True
    ):
        assert_close(gradients, alone[0], rtol=1e-4, atol=1e-6)
        assert_close(metrics, alone[2], rtol=1e-4, atol=1e-6)
        for name, gradient in gradients.items():
            # Adam turns the rounding error of a vanishing gradient into a whole step.
            clear = gradient.abs() > 1e-6
            assert_close(weights[name][clear], alone[1][name][clear], rtol=0, atol=2e-5)
            assert (weights[name] != start[name])[clear].all()


@pytest.mark.parametrize("anneal", [False, True])
def test_a_resumed_run_equals_an_unbroken_one(small, anneal):
    task = small.classifying({"train.epochs": 2, "train.anneal": anneal})
    loop = Loop(task, ProcessGroup())
    epochs = loop.epochs()
    after_first = next(epochs).to_bytes()
    left = loop.optimizer.param_groups[0]["lr"] / task.arguments.learning_rate
    assert 0.5 < left < 0.6 if anneal else left == 1
    (unbroken,) = epochs
    (resumed,) = Loop(task, ProcessGroup(), Checkpoint.from_bytes(after_first)).epochs()
    assert resumed.history == unbroken.history
    assert_close(resumed.weights, unbroken.weights, rtol=0, atol=0)


def test_the_seed_decides_the_weights(small):
    same, again, other = (Loop(small.classifying({"seed": s}), ProcessGroup()) for s in (1, 1, 2))
    name = "ent.classifier.weight"
    assert torch.equal(same.members.state_dict()[name], again.members.state_dict()[name])
    assert not torch.equal(same.members.state_dict()[name], other.members.state_dict()[name])


def test_each_member_stops_by_itself_and_keeps_its_best_epoch(small):
    loop = Loop(small.classifying({"train.epochs": 9, "train.patience": 1}), ProcessGroup())
    losses = iter([(0.5, 0.5), (0.6, 0.4), (0.5, 0.45)])
    loop.validate = lambda: dict(zip(("ent_loss", "rel_loss"), next(losses), strict=True))
    weights = [Checkpoint.from_bytes(state.to_bytes()).weights for state in loop.epochs()]
    assert len(weights) == 3
    for member, epoch in (("ent", 1), ("rel", 2)):
        assert best_epoch(loop.state.history, member) == epoch
        expected = under(f"{member}.", weights[epoch - 1])
        assert_close(under(f"{member}.", loop.state.best), expected, rtol=0, atol=0)
        assert_close(under(f"{member}.", weights[-1]), expected, rtol=0, atol=0)


def test_class_weights_make_up_for_a_rare_label(small):
    task = small.classifying()
    documents = [d for d in task.validation if d.article.label == "right"][:4]
    members = dict(task.build().eval().items())
    even = task.losses(members, documents)["ent"]
    skewed = replace(task, label_counts={"left": 300, "right": 100})
    assert_close(skewed.losses(members, documents)["ent"], 2 * even)


def test_the_saved_weights_have_the_loss_that_chose_them(small):
    task = small.classifying({"model.members": "ent"})
    loop = Loop(task, ProcessGroup())
    with torch.no_grad():
        loop.members["ent"].classifier.bias.copy_(torch.tensor([3.0, -3.0]))
    overconfident = loop.validate()
    assert overconfident["ent_temperature"] == max(TEMPERATURES)
    weights = task.result(Checkpoint([overconfident], best=loop.members.state_dict()))
    loop.members.load_state_dict(weights)
    members = loop.members.eval().requires_grad_(False)
    plain_loss = sum(task.tally(members, [document]) for document in task.validation)
    assert (plain_loss[3] / plain_loss[2]).item() == pytest.approx(overconfident["ent_loss"])


def test_training_runs_without_ray_spacy_or_mlflow(small, tmp_path):
    (tmp_path / "task").write_bytes(pickle.dumps(small.classifying()))
    script = """
import pickle, sys
absent = "ray spacy mlflow rich requests yaml py3langid ftfy lxml platformdirs tldextract"
sys.modules.update(dict.fromkeys(absent.split()))
from mean_ray.training.distillation import logit_distillation
from mean_ray.training.loop import Loop, ProcessGroup
from mean_ray.training.networks import pretraining
with open(sys.argv[1], "rb") as file:
    print(next(Loop(pickle.load(file), ProcessGroup()).epochs()).history[0]["training_loss"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "task"])
    assert_close(
        float(printed), finish(small.classifying()).history[0]["training_loss"], rtol=1e-3, atol=0
    )
