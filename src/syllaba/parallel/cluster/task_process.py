"""Worker side: the tasks of each step run in a separate process, as they do locally."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import redirect_stderr, suppress
from multiprocessing.connection import Connection

from syllaba.core.errors import SyllabaError
from syllaba.core.logging import write_to_log
from syllaba.core.processes import describe_exit_status
from syllaba.core.resource_usage import get_local_usage
from syllaba.parallel.cluster.protocol import StepContext, TaskResult

# Node-specific variables, which are not copied from the step's environment.
NODE_VARIABLES = (
    *("SLURM_", "SLURMD_", "SGE_", "PBS_", "JOB_ID", "JOB_NAME", "NSLOTS", "HOSTNAME", "TMPDIR"),
    *("XDG_RUNTIME_DIR", "KRB5CCNAME", "CUDA_VISIBLE_DEVICES"),
)


class TaskProcessError(Exception):
    def __init__(self, reason: str, log: str) -> None:
        super().__init__(reason, log)
        self.reason, self.log = reason, log


def _exit_with_worker() -> None:
    if worker := multiprocessing.parent_process():
        worker.join()
        os.killpg(0, signal.SIGKILL)


def _execute_payload(payload: bytes) -> tuple[bytes, bool]:
    try:
        function, item = pickle.loads(payload)
        return pickle.dumps(function(item), pickle.HIGHEST_PROTOCOL), False
    except Exception as error:
        if not isinstance(error, SyllabaError):
            write_to_log(traceback.format_exc())
        return pickle.dumps(error), True


def _serve_tasks(context: StepContext, log_path: str, connection: Connection) -> None:
    # A new process group, so that subprocesses are killed with this process.
    os.setpgid(0, 0)
    threading.Thread(target=_exit_with_worker, daemon=True).start()
    with open(log_path, "ab") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    os.chdir(context.working_dir)
    os.umask(context.umask)
    for key in {*os.environ, *context.environment}:
        if not key.startswith(NODE_VARIABLES):
            os.environ.pop(key, None)
            if key in context.environment:
                os.environ[key] = context.environment[key]
    sys.path[:] = context.python_path
    reported_cpu = 0
    while True:
        with redirect_stderr(io.StringIO()) as stderr:
            value, failed = _execute_payload(connection.recv_bytes())
        cpu, peak = get_local_usage()
        connection.send(TaskResult(value, failed, "", stderr.getvalue(), cpu - reported_cpu, peak))
        reported_cpu = cpu


class _TaskProcess:
    def __init__(self, context: StepContext) -> None:
        self._log_file = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115
        self._connection, child_connection = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("forkserver").Process(
            target=_serve_tasks, args=(context, self._log_file.name, child_connection)
        )
        self._process.start()
        child_connection.close()

    def run_task(self, payload: bytes) -> TaskResult:
        try:
            self._connection.send_bytes(payload)
            result: TaskResult = self._connection.recv()
        except (EOFError, OSError):
            self._process.join()
            log = self._log_file.read()
            raise TaskProcessError(
                describe_exit_status(self._process.exitcode or 0, log), log
            ) from None
        return result._replace(log=self._log_file.read())

    def kill(self) -> None:
        if self._process.pid:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()


_task_processes: dict[str, _TaskProcess] = {}
_ended_steps: set[str] = set()
_lock = threading.Lock()


def run_task(pickled_context: bytes, payload: bytes) -> TaskResult | None:
    """Run `payload` in the step's task process. This is the only function submitted to Dask."""
    context: StepContext = pickle.loads(pickled_context)
    with _lock:
        if context.step_id in _ended_steps:
            return None
        if context.step_id not in _task_processes:
            _task_processes[context.step_id] = _TaskProcess(context)
        process = _task_processes[context.step_id]
    try:
        return process.run_task(payload)
    except TaskProcessError:
        with _lock:
            _task_processes.pop(context.step_id, None)
        process.kill()
        raise


def end_step(step_id: str) -> None:
    with _lock:
        _ended_steps.add(step_id)
        if process := _task_processes.pop(step_id, None):
            process.kill()
