"""`mean-ray tune` as an entry point for `ray job submit`."""

import sys

from mean_ray.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["tune", *sys.argv[1:]]))
