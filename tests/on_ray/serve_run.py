"""Ray's own `serve run CONFIG`, on a private Ray."""

import sys

from mean_ray.cluster.session import ray_session

with ray_session():
    from ray.serve.scripts import cli

    cli(["run", sys.argv[1]], standalone_mode=False)
