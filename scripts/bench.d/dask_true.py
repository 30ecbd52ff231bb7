"""Runs /bin/true TASKS times on a local Dask cluster of 4 workers with 2 threads each, bound to
loopback with no dashboard. Prints the seconds that the tasks took, without the cluster's start."""

import subprocess
import sys
import time

from distributed import Client, LocalCluster


def run_true(_task: int) -> int:
    return subprocess.run(["/bin/true"], capture_output=True, check=True).returncode


def main() -> None:
    cluster = LocalCluster(
        n_workers=4, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        began = time.monotonic()
        client.gather(client.map(run_true, range(int(sys.argv[1]))))
        print(time.monotonic() - began)


if __name__ == "__main__":
    main()
