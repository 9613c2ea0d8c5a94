"""Entry point of a queue job: one Dask worker. dask-jobqueue generates the arguments."""

import argparse
import multiprocessing.forkserver
import os
import shutil
import signal
import tempfile
from pathlib import Path
from typing import NoReturn

# Imported once by the fork server, so that task processes start quickly.
PRELOADED_MODULES = ["syllaba.parallel.cluster.task_process", "numpy", "_kalpy"]
CONNECT_TIMEOUT_SECONDS = 30


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("address")
    parser.add_argument("--name")
    parser.add_argument("--daemon-dir", type=Path)
    args, _ = parser.parse_known_args()
    temporary_dir = tempfile.tempdir = tempfile.mkdtemp(prefix="syllaba")

    def exit_worker(*_: object) -> NoReturn:
        # No graceful shutdown: Dask must count a failure for a shard that exceeds the time limit.
        shutil.rmtree(temporary_dir, ignore_errors=True)
        os._exit(0)

    signal.signal(signal.SIGTERM, exit_worker)
    multiprocessing.set_forkserver_preload(PRELOADED_MODULES)
    multiprocessing.forkserver.ensure_running()
    # Imported lazily, since every task process imports this module.
    import asyncio

    from distributed.comm import get_address_host
    from distributed.core import Status
    from distributed.utils import get_ip

    from syllaba.parallel.cluster import dask_config

    async def run_worker() -> None:
        try:
            worker = await dask_config.PrivateWorker(
                args.address,
                name=args.name,
                nthreads=1,
                memory_limit=0,
                # Listen only on the interface that routes to the scheduler.
                host=get_ip(get_address_host(args.address)),
                protocol="tls",
                security=dask_config.load_security(args.daemon_dir),
                death_timeout=CONNECT_TIMEOUT_SECONDS,
            )
            # Exit as soon as the scheduler disconnects: a new run may be starting.
            while worker.status == Status.running:
                await asyncio.sleep(0.1)
        except Exception as error:
            print(f"no connection to {args.address}: {error!r}", flush=True)
        exit_worker()

    dask_config.configure_dask(temporary_dir)
    asyncio.run(run_worker())


if __name__ == "__main__":
    main()
