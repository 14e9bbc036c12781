"""A registry with three versions of a small model."""

from dataclasses import replace

from mlflow import MlflowClient

from mean_ray.bundle import Bundle
from mean_ray.storage import Location

ALIAS = "models:/news@champion"
FIRST, SECOND, BROKEN = (f"models:/news/{number}" for number in (1, 2, 3))


class Registry:
    """The second version has other labels. The third loads, and then answers NaN."""

    def __init__(self, model, folder):
        self.uri, self.folders = f"sqlite:///{folder}/mlflow.db", {}
        self._client = MlflowClient(self.uri, self.uri)
        self._client.create_registered_model("news")
        bundle = Bundle.load(Location.of(model))
        spoilt = {name: tensor * float("nan") for name, tensor in bundle.system.weights.items()}
        changes = {FIRST: {}, SECOND: {"labels": ["a", "b"]}, BROKEN: {"weights": spoilt}}
        for address, change in changes.items():
            source = folder / address[-1]
            (source / "artifacts").mkdir(parents=True)
            self.folders[address] = source / "artifacts/bundle"
            replace(bundle, system=replace(bundle.system, **change)).save(
                Location.of(self.folders[address])
            )
            self._client.create_model_version("news", source.as_uri())
        self.promote(FIRST)

    def promote(self, address):
        self._client.set_registered_model_alias("news", "champion", address[-1])
