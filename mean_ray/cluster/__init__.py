"""Ray start-up, and thin drivers for Ray Data, Train and Tune."""

from mean_ray.cluster.environment import collect_garbage_less_often, set_before_import

# Whatever in this package imports Ray comes after these lines.
set_before_import()
collect_garbage_less_often()
