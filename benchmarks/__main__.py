"""Runs one benchmark. Each is a module here with `measure() -> dict`."""

import argparse
import json
import os
import platform
from importlib import import_module

import yaml

from mean_ray.resources.ready import READY_MADE

NAMES = (
    *READY_MADE,
    "behaviour",
    "adapting",
    "evidence",
    "tone",
    "outlets",
    "stories",
    "verbs",
    "layout",
    "linker",
    "text",
    "peer",
    "serve",
    "limit",
    "train",
    "infer",
    "prepare",
    "scale",
    "score",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    result = import_module(f"benchmarks.{arguments.name.replace('-', '_')}").measure()
    result["machine"] = f"{platform.machine()}, {os.cpu_count()} cores"
    print(json.dumps(result) if arguments.json else yaml.safe_dump(result, sort_keys=False))


if __name__ == "__main__":
    main()
