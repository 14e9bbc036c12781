"""Runs and the model registry, on MLflow."""
