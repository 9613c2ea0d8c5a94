"""Exit handler of run.sh: stop the scheduler daemons and wait for their jobs to leave the queue."""

from contextlib import suppress

from syllaba.parallel.cluster.protocol import ControlRequest, broadcast_request, get_run_directory

if run_dir := get_run_directory():
    # A daemon also stops by itself when the run's process exits.
    with suppress(KeyboardInterrupt):
        broadcast_request(run_dir, ControlRequest.STOP)
