"""Ray start-up, and thin drivers for Ray Data, Train and Tune."""

from mean_ray.cluster.environment import set_before_import

# Whatever in this package imports Ray comes after this line.
set_before_import()
