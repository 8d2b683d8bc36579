"""A Ray cluster of two nodes on loopback, in a process of its own. Prints its address, then obeys lines on stdin."""

import sys
import time

from ray._private.utils import write_ray_address
from ray.cluster_utils import Cluster

MEMORY = {"object_store_memory": 200 * 2**20}

if __name__ == "__main__":
    head = {"num_cpus": 1, "include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": int(sys.argv[1])}
    cluster = Cluster(initialize_head=True, head_node_args=head | MEMORY | {"temp_dir": f"{sys.argv[2]}/head"})
    try:
        worker = cluster.add_node(num_cpus=1, temp_dir=f"{sys.argv[2]}/worker", **MEMORY)
        for node in ("head", "worker"):  # as `ray start` does; without it a job joins any Ray on the machine
            write_ray_address(cluster.address, f"{sys.argv[2]}/{node}")
        print("ready", worker.all_processes["raylet"][0].process.pid, flush=True)
        for _ in sys.stdin:
            cluster.remove_node(worker, allow_graceful=False)
            # Both nodes have one address, so until the head notices, a new driver may try to join the dead one.
            while sum(node["Alive"] for node in cluster.global_state.node_table()) > 1:
                time.sleep(0.2)
            print("killed", flush=True)
    finally:
        cluster.shutdown()
