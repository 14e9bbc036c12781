"""Runs a head and a second node, a CPU each. Removes the second when a file `remove` appears."""

import signal
import time
from pathlib import Path

from ray.cluster_utils import Cluster

# Ray otherwise takes half a minute to declare a node dead.
ALERT = {"health_check_period_ms": 1000, "health_check_failure_threshold": 5}

head = {"num_cpus": 1, "include_dashboard": False, "_system_config": ALERT}
cluster = Cluster(initialize_head=True, head_node_args=head)
second = cluster.add_node(num_cpus=1)
print(f"address {cluster.address}", flush=True)
while not Path("remove").exists():
    time.sleep(0.1)
cluster.remove_node(second, allow_graceful=False)
signal.pause()
