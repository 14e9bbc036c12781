import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.on_ray.processes import Command, bare_environment


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """`train sample` with the default preset from an empty home, and all that was seen of it."""
    folder = tmp_path_factory.mktemp("trained")
    environment = bare_environment(folder)
    seen = SimpleNamespace(folder=folder, environment=environment, sockets=set(), head=None)
    arguments = ["mean-ray", "train", "sample", "--out", "model", "--register", "sample"]
    # Both are solved by then; further epochs would only wait.
    arguments += ["--set=pretrain.epochs=3", "--set=train.epochs=7", "--workers=1"]
    deadline = time.monotonic() + 600
    with Command(arguments, folder, environment) as command:
        while not command.ended() and time.monotonic() < deadline:
            seen.sockets.update(command.sockets())
            if not seen.head and (heads := command.named("gcs_server")):
                seen.head = heads[0].environ()  # Empty if it is caught as it starts.
                if home := seen.head.get("HOME"):
                    seen.bootstrap = Path(home, "ray_bootstrap_config.yaml").read_text()
            time.sleep(1)
        seen.command, seen.left_running = command.finish(), command.family()
    return seen
