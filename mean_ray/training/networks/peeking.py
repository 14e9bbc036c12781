"""The papers' way to choose an epoch: by the score on the articles that they report."""

from dataclasses import replace

from mean_ray.models.batch import Weights
from mean_ray.systems.networks.system import Networks
from mean_ray.training.job import Job
from mean_ray.training.loop import CHECKPOINT_FILE, Checkpoint


class Peeks:
    """Each member's weights at the epoch that `Job.peek` scores highest. It steers nothing."""

    def __init__(self, system: Networks, job: Job, stage: str) -> None:
        self._system, self._score, self._state = system, job.peek, Checkpoint()
        self._file = job.checkpoints / "peeks.safetensors"
        trained = job.checkpoints / stage / CHECKPOINT_FILE
        if job.peek and trained.exists():
            if self._file.exists():
                self._state = Checkpoint.from_bytes(self._file.read_bytes())
            # The run may have been stopped between an epoch's checkpoint and its peek.
            self.at(Checkpoint.from_bytes(trained.read_bytes()))

    @property
    def best(self) -> Weights:
        return self._state.best

    def at(self, checkpoint: Checkpoint) -> None:
        history, scores = self._state.history, {}
        if not self._score or len(history) >= len(checkpoint.history):
            return
        for member in self._system.config.model.members:
            own = replace(self._system, weights=checkpoint.weights).only(member)
            scores[str(member)] = score = self._score(own)
            if all(score > past[member] for past in history):
                self._state.best |= {name: tensor.clone() for name, tensor in own.weights.items()}
        history.append(scores)
        self._file.write_bytes(self._state.to_bytes())
