"""What can be known of the image and the Compose file without a container engine."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from mean_ray.resources.locate import NAMES
from mean_ray.resources.ready import READY_MADE

ROOT = Path(__file__).parents[2]
COMPOSE = ROOT / "infra/compose.yaml"


def instructions(keyword):
    lines = (ROOT / "infra/Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.removeprefix(keyword).strip() for line in lines if line.startswith(f"{keyword} ")]


def test_copied_paths_exist_and_are_all_that_the_builder_is_sent():
    copied = {path for line in instructions("COPY") for path in line.split()[:-1]}
    patterns = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in patterns
    assert copied == {pattern[1:] for pattern in patterns if pattern.startswith("!")}
    assert [path for path in copied if not (ROOT / path).exists()] == []


def test_every_run_instruction_is_valid_shell():
    script = "\n".join(instructions("RUN"))
    assert subprocess.run(["sh", "-n"], input=script, text=True).returncode == 0


def test_every_install_is_pinned():
    commands = [command for line in instructions("RUN") for command in line.split("&&")]
    installs = [command for command in commands if "pip install" in command]
    assert installs
    assert all("-c /tmp/constraints.txt" in command for command in installs)


def test_user_is_a_number_other_than_root():
    # Kubernetes can enforce runAsNonRoot only on a number.
    assert int(instructions("USER")[-1].partition(":")[0]) > 0


def test_image_fetches_real_resources():
    (fetch,) = (line for line in instructions("RUN") if line.startswith("mean-ray fetch"))
    assert {"en_core_web_lg"} <= set(fetch.split()[2:]) <= {*NAMES, *READY_MADE}


def test_compose_publishes_on_loopback_only():
    services = yaml.safe_load(COMPOSE.read_text())["services"].values()
    hosts = {port.split(":")[0] for service in services for port in service["ports"]}
    assert hosts == {"127.0.0.1"}


def test_mlflow_understands_its_command():
    from mlflow.cli import server

    service = yaml.safe_load(COMPOSE.read_text())["services"]["mlflow"]
    options = server.make_context("server", service["command"][2:]).params
    assert service["ports"][0].endswith(f":{options['port']}")


@pytest.fixture
def compose():
    for command in (["docker-compose"], ["docker", "compose"]):
        program = shutil.which(command[0])
        if program and subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            return command
    pytest.skip("Docker Compose is not installed")


def test_compose_accepts_the_file(compose):
    output = subprocess.check_output([*compose, "-f", COMPOSE, "config", "--format", "json"])
    services = json.loads(output)["services"]
    build = services["mlflow"]["build"]
    assert set(services) == {"mlflow", "spotlight"}
    assert Path(build["context"], build["dockerfile"]).is_file()
