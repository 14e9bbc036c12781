"""Ray start-up, and thin drivers for Ray Data, Train and Tune."""
