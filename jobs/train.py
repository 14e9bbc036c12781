"""`mean-ray train` as an entry point for `ray job submit`."""

import sys

from mean_ray.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
