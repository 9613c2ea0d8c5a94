"""Running Kaldi's and OpenFst's programs, without a shell."""

import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.processes import describe_exit_status, exit_with_parent
from syllaba.kaldi.log_handler import log_program_output

Arguments = Sequence[str | Path]


def run_programs(*commands: Arguments) -> None:
    """Run the commands as a pipeline. A failure names the program that caused it."""
    with ExitStack() as stack:
        logs = [stack.enter_context(tempfile.TemporaryFile()) for _ in commands]
        processes: list[subprocess.Popen[bytes]] = []
        for command, log in zip(commands, logs, strict=True):
            source = processes[-1].stdout if processes else None
            is_last = len(processes) == len(commands) - 1
            process = subprocess.Popen(
                # Kaldi reads a relative name that starts with - or | as something else.
                [part.absolute() if isinstance(part, Path) else part for part in command],
                stdin=source or subprocess.DEVNULL,
                stdout=log if is_last else subprocess.PIPE,
                stderr=log,
                preexec_fn=exit_with_parent,
            )
            stack.callback(process.kill)
            processes.append(process)
            if source:
                source.close()
        failures = []
        for command, process, log in zip(commands, processes, logs, strict=True):
            status = process.wait()
            log.seek(0)
            output = log.read().decode(errors="replace")
            log_program_output(output)
            if status:
                failures.append(
                    (status == -signal.SIGPIPE, command[0], describe_exit_status(status, output))
                )
    if failures:
        # A broken pipe is the effect of a later program's failure.
        _, program, reason = min(failures, key=lambda failure: failure[0])
        raise SyllabaError(f"{program} failed: {reason}")
