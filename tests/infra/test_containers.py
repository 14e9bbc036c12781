"""What can be known of the image and the Compose file without a container engine."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from mean_ray.config.presets import PRESETS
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
    assert {"default"} <= set(fetch.split()[2:]) <= {*NAMES, *READY_MADE, *PRESETS}


def test_the_image_can_compile_and_downloads_no_kernels():
    assert {"gcc", "libc6-dev"} <= set(instructions("RUN")[0].split())
    assert "USE_HUB_KERNELS=NO" in " ".join(instructions("ENV")).split()


def test_the_demo_installs_no_developers_tools():
    def plan(target):
        return subprocess.check_output(["make", "-nB", target], cwd=ROOT, text=True)

    assert "pip install" in plan("demo")
    assert ("[dev]" in plan("demo"), "[dev]" in plan("test")) == (False, True)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_spotlight_gets_its_model_whole_and_once(tmp_path):
    """The service's own script, with a folder for its volume and a stand-in for the image's."""
    *shell, script = yaml.safe_load(COMPOSE.read_text())["services"]["spotlight"]["command"]
    script = script.replace("$$", "$").replace("/opt/spotlight", str(tmp_path))
    (tmp_path / "spotlight.sh").write_text("#!/bin/sh\ntest -d models/$1/model")
    (tmp_path / "spotlight.sh").chmod(0o755)
    (tmp_path / "source/en/model").mkdir(parents=True)
    whole = Path(shutil.make_archive(str(tmp_path / "whole"), "gztar", tmp_path / "source"))
    (tmp_path / "cut").write_bytes(whole.read_bytes()[:-20])

    def starts(archive):
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "MODEL_URL": archive.as_uri()}
        return subprocess.run([*shell, script], env=environment).returncode == 0

    assert list(map(starts, [tmp_path / "cut", whole, tmp_path / "absent"])) == [False, True, True]


def test_compose_publishes_on_loopback_only():
    services = yaml.safe_load(COMPOSE.read_text())["services"].values()
    hosts = {port.split(":")[0] for service in services for port in service["ports"]}
    assert hosts == {"127.0.0.1"}


def test_mlflow_understands_its_command():
    from mlflow.cli import server
    from mlflow.server.security_utils import is_allowed_host_header

    service = yaml.safe_load(COMPOSE.read_text())["services"]["mlflow"]
    options = server.make_context("server", service["command"][2:]).params
    assert service["ports"][0].endswith(f":{options['port']}")
    for host in ("mlflow:5000", "127.0.0.1:5000"):
        assert is_allowed_host_header(options["allowed_hosts"].split(","), host)


def test_a_default_mlflow_server_takes_each_host_in_the_docs():
    from mlflow.server.security_utils import get_default_allowed_hosts, is_allowed_host_header

    docs = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    hosts = re.findall(r"MLFLOW_TRACKING_URI=http://([\w.:-]+)", docs)
    assert hosts
    assert all(is_allowed_host_header(get_default_allowed_hosts(), host) for host in hosts)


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
