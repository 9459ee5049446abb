"""Two Dask workers on this machine. It prints the scheduler's address, and runs until stopped."""

import signal

import distributed

if __name__ == "__main__":
    addresses = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, **addresses
    ) as cluster:
        print(cluster.scheduler_address, flush=True)
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.pause()
