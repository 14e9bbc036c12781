"""A bundle as an MLflow model. MLflow stores this file itself, so nothing is pickled."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

import mean_ray


class Ensemble(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.predictor = mean_ray.load(context.artifacts["bundle"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> Any:
        """Takes a data frame with a `text` column, and gives an answer for each row."""
        return self.predictor.predict(model_input)


set_model(Ensemble())
