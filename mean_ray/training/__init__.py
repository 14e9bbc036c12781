"""The loop, the executor, and a recipe for each system. Tasks need only torch and pyarrow."""
