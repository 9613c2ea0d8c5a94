"""Building a step's output: it is published atomically, and a failure names its first cause."""

import errno
import fcntl
import os
import shutil
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from syllaba.core import resource_usage
from syllaba.core.digests import compute_file_digest
from syllaba.core.environment import STAGE_VARIABLE
from syllaba.core.errors import SyllabaError
from syllaba.core.logging import redirect_native_stderr
from syllaba.core.processes import find_first_error
from syllaba.pipeline.input_guard import check_output_location, check_replaced_files
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest, list_files_recursively
from syllaba.pipeline.step import Step, move_to_backup

PROBE_BYTES = 1 << 16


@contextmanager
def _lock_temporary_dir(step: Step) -> Iterator[None]:
    step.temporary_dir.mkdir(parents=True, exist_ok=True)
    with (step.temporary_dir / "lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise SyllabaError(f"another command is building {step.output}") from None
        except OSError:
            pass  # Some clusters mount their file systems without locks.
        try:
            yield
        finally:
            shutil.rmtree(step.temporary_dir, ignore_errors=True)
    # NFS keeps a file for as long as it is open.
    with suppress(OSError):
        step.temporary_dir.rmdir()


def remove_temporary_files(step: Step) -> None:
    """Clean up after a run that was killed once it had published its output."""
    with suppress(SyllabaError, OSError), _lock_temporary_dir(step):
        shutil.rmtree(step.checkpoint_root, ignore_errors=True)


@contextmanager
def build_atomically(step: Step) -> Iterator[None]:
    """Run the body, which writes `step.draft`, and publish that as `step.output`."""
    check_output_location(step)
    start_time = time.monotonic()
    log = step.temporary_dir / "log"
    log_header = os.fsencode(f"# {step.invocation.command_line}\n")
    failure_log = step.output.with_name(f"{step.output.name}.failed.log")
    with _lock_temporary_dir(step):
        try:
            for directory in (step.scratch_dir, step.draft.parent):
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
            if step.is_directory:
                step.draft.mkdir()
            log.write_bytes(log_header)
            with redirect_native_stderr(log):
                yield
            # Some programs exit with status 0 although their last write failed.
            if message := _detect_full_disk(step):
                raise SyllabaError(message)
            cpu_milliseconds, peak_kilobytes = resource_usage.get_total_usage()
            step.new_manifest.stage = os.environ.get(STAGE_VARIABLE, "")
            step.new_manifest.usage = {
                "wall_seconds": round(time.monotonic() - start_time, 2),
                "cpu_seconds": round(cpu_milliseconds / 1000, 2),
                "peak_megabytes": peak_kilobytes // 1024,
            }
            _publish_output(step, log)
        except Exception as error:
            native_output = log.read_bytes()[len(log_header) :] if log.exists() else b""
            raise _explain_failure(error, step, log_header, native_output, failure_log) from None
        failure_log.unlink(missing_ok=True)
        shutil.rmtree(step.checkpoint_root, ignore_errors=True)


def _detect_full_disk(step: Step, cause: Exception | None = None) -> str | None:
    """Libraries report a full disk in many ways, so probe with a write."""
    try:
        with tempfile.TemporaryFile(dir=step.temporary_dir) as probe:
            probe.write(bytes(PROBE_BYTES))
    except OSError as error:
        cause = error
    if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"the disk is full ({cause.strerror}) while writing {cause.filename or step.output}; "
            "free some space, and run the same command again"
        )
    return None


def _explain_failure(
    error: Exception, step: Step, log_header: bytes, native_output: bytes, failure_log: Path
) -> SyllabaError:
    if message := _detect_full_disk(step, error):
        return SyllabaError(message)
    if isinstance(error, SyllabaError | OSError):
        message = str(error)
        if not native_output:
            return SyllabaError(message)
    elif isinstance(error, MemoryError):
        message = "out of memory; lower --nj, or on a cluster raise --mem"
    else:
        native_error = find_first_error(native_output.decode(errors="replace"))
        message = native_error or f"{type(error).__name__}: {error}"
    trace = traceback.format_exc().encode(errors="replace")
    failure_log.write_bytes(log_header + native_output + trace)
    return SyllabaError(f"{message}\nLog: {failure_log}")


def _publish_output(step: Step, log: Path) -> None:
    manifest = step.new_manifest
    staging_dir = step.draft if step.is_directory else step.draft.parent
    names = list_files_recursively(staging_dir) if step.is_directory else [step.draft.name]
    manifest.files = {name: compute_file_digest(staging_dir / name) for name in names}
    manifest.whole = True
    if step.is_directory and not os.path.lexists(step.output):
        manifest.write(staging_dir / MANIFEST_NAME)
        staging_dir.rename(step.output)
    else:
        _replace_files(step, staging_dir)
    if os.path.lexists(step.log_path) and step.log_path.parent == step.output:
        # In a directory that no step has written before, it is the user's file.
        (os.unlink if step.old_manifest else move_to_backup)(step.log_path)
    shutil.move(log, step.log_path)
    step.digest_cache.save()


def _replace_files(step: Step, staging_dir: Path) -> None:
    """Move the files one by one, so that the user's files in the output directory stay.

    Meanwhile the manifest marks the output as incomplete.
    """
    manifest = step.new_manifest
    old_files = step.old_manifest.files if step.old_manifest else {}
    names = sorted({*old_files, *manifest.files})
    check_replaced_files(step, names)
    step.output_root.resolve().mkdir(exist_ok=True)
    StepManifest(manifest.command, {}, {}, {**manifest.files, **old_files}).write(
        step.manifest_path
    )
    for name in names:
        target = step.output_root / name
        step_digests = (old_files.get(name), manifest.files.get(name))
        if target.is_dir() or (target.exists() and compute_file_digest(target) not in step_digests):
            move_to_backup(target)
        elif step.is_directory:
            target.unlink(missing_ok=True)
    for name in manifest.files:
        (step.output_root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staging_dir / name, step.output_root / name)
    manifest.write(step.manifest_path)
