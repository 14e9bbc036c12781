"""What keeps a local Ray private and quiet. Ray reads most of it as it is imported."""

import atexit
import gc
import os
import secrets
import sys
from pathlib import Path

QUIET = {
    # A handle that outlives its Ray would start another, with none of the settings below.
    "RAY_ENABLE_AUTO_CONNECT": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    # Ctrl-C and a stopped job end a sweep like any other command; its state is already saved.
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
}

PRIVATE = {
    # Otherwise Ray finds its address by a route to public DNS, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # One report is sent even when usage statistics are off.
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "RAY_AUTH_MODE": "token",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    # On one machine, asking often is cheap, and a short epoch need not wait to be collected.
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    # The service bounds what it takes in, and Serve's 4 MB would be less.
    "RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH": str(2**30),
    # At ten times a second, these take CPU time from the replicas.
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.25",
    "RAY_SERVE_METRICS_EXPORT_INTERVAL_MS": "10000",
    # Lets Ray's own helper processes start with `collect_garbage_less_often` too.
    "RAY_preload_python_modules": "mean_ray.cluster",
}


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address


def set_before_import() -> None:
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    if not (cluster_address() or _is_on_a_ray()):
        make_private()


def _is_on_a_ray() -> bool:
    """A cluster's workers have no `RAY_ADDRESS`, nor has a program that joined one by itself."""
    is_connected = getattr(sys.modules.get("ray"), "is_initialized", lambda: False)
    return "RAY_RAYLET_PID" in os.environ or is_connected()


def make_private() -> None:
    os.environ.update(PRIVATE)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # gRPC would send even loopback's traffic, articles included, through any `https_proxy`.
    spared = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy", ""))  # noqa: SIM112
    hosts = dict.fromkeys(filter(None, [*spared.split(","), "127.0.0.1"]))
    os.environ.update(no_grpc_proxy=",".join(hosts))


def keep_to_this_machine() -> None:
    """From here on Ray is a private one, whatever cluster the shell or a job points at."""
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.pop("RAY_JOB_CONFIG_JSON_ENV_VAR", None)
    make_private()


def collect_garbage_less_often() -> None:
    """Full collections walk all of torch and Ray, over and over as they load and again at exit.

    Young garbage is collected as promptly as before.
    """
    gc.set_threshold(*gc.get_threshold()[:2], 300)
    atexit.register(gc.freeze)


def make_private_home(folder: Path) -> None:
    """A home for Ray's processes, since only a file there stops them asking cloud metadata hosts.

    Everything else is a link into the user's home, which keeps caches and credentials in reach.
    """
    own = {"ray_bootstrap_config.yaml", ".ray"}
    folder.mkdir()
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")
    for entry in Path.home().glob("*"):
        if entry.name not in own:
            (folder / entry.name).symlink_to(entry)
