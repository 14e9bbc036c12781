"""`mean-ray pretrain` as an entry point for `ray job submit`."""

import sys

from mean_ray.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["pretrain", *sys.argv[1:]]))
