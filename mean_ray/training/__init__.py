"""Batching and the training loop. Needs only torch and pyarrow."""
