"""Runs each command of a JSON list on one Ray, since starting it is most of a small job's time."""

import json
import sys

from mean_ray.cli.main import main
from mean_ray.cluster.session import ray_session

if __name__ == "__main__":
    with ray_session():
        for arguments in json.loads(sys.argv[1]):
            assert main(arguments) == 0
