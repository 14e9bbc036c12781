"""It asks pip's index, so it runs only with MEAN_RAY_WHEELS=1."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import requires, version

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.on_ray.processes import ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("MEAN_RAY_WHEELS"), reason="MEAN_RAY_WHEELS is not set"
)

MACHINES = {
    "Darwin": ("arm64", ["macosx_14_0_arm64"]),
    "Linux": (
        "aarch64",
        ["manylinux2014_aarch64", *(f"manylinux_2_{n}_aarch64" for n in range(17, 29))],
    ),
}
# pip may download a wheel to read its metadata, so these are only looked up.
LARGE = ("ray", "torch")


def required(machine):
    """pip itself would read each marker for the machine that it runs on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting, seen = [(line, "") for line in project["dependencies"]], set()
    while waiting:
        line, extra = waiting.pop()
        one = Requirement(line)
        name = canonicalize_name(one.name)
        is_cuda = name.startswith(("nvidia-", "cuda-", "triton"))  # They come and go with torch.
        if not is_cuda and (not one.marker or one.marker.evaluate(machine | {"extra": extra})):
            new = {(name, own) for own in ("", *one.extras)} - seen
            waiting += [(need, own) for _, own in new for need in requires(name) or ()]
            seen |= new
    return {name: version(name).partition("+")[0] for name, _ in seen}


@pytest.mark.parametrize("system", MACHINES)
def test_every_required_package_has_a_wheel_for_arm(system, tmp_path):
    processor, tags = MACHINES[system]
    names = {"platform_system": system, "sys_platform": system.lower()}
    versions = required(names | {"platform_machine": processor})

    def pip(*arguments):
        target = ["--only-binary=:all:", *(f"--platform={tag}" for tag in tags)]
        command = [sys.executable, "-m", "pip", *arguments, *target]
        return subprocess.check_output(command, text=True)

    for name in LARGE:
        assert versions.pop(name) in pip("index", "versions", name).replace(",", " ").split()
    pins = (f"{name}=={number}" for name, number in versions.items())
    pip("install", "--dry-run", "--no-deps", "--ignore-installed", f"--target={tmp_path}", *pins)
