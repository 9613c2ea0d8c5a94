#!/usr/bin/env python3
"""Build the pinned toolchain if it is missing, and print its location.

toolchain.py        prints the environment's prefix and the PYTHONPATH directory, for path.sh
toolchain.py GROUP  installs an optional package group of environment.yml, and prints its directory

This file runs on the user's own Python, so it may use only the standard library.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INSTALLER = "py-rattler==0.30.2"
PIP_INSTALL = ("-m", "pip", "install", "--no-cache-dir", "--no-user")
# PyPI has only CUDA builds of PyTorch for Linux, which are several GB.
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PACKAGE_GROUPS = ("neural-cpu", "neural-cuda", "neural-tests")


def read_package_lists() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in (ROOT / "environment.yml").read_text(encoding="utf-8").splitlines():
        entry = line.partition("#")[0].strip().lstrip("- ")
        if entry.endswith(":"):
            current = sections.setdefault(entry[:-1], [])
        elif entry:
            current.append(entry)
    return sections


def read_pinned_packages() -> tuple[list[str], list[str]]:
    """Return the conda-forge and the PyPI packages of the main environment."""
    sections = read_package_lists()
    return sections["dependencies"], sections.get("pip", [])


def get_cache_directory() -> Path:
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("SYLLABA_CACHE") or Path(user_cache, "syllaba")).absolute()


def compute_short_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


def install_conda_packages(prefix: Path) -> None:
    """Runs in a child process that has the installer on its path."""
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        downloads = prefix.parent / "downloads"
        records = await rattler.solve(
            ["conda-forge"],
            read_pinned_packages()[0],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
        )

    asyncio.run(solve_and_install())
    # The installer's threads can crash the interpreter while it shuts down.
    os._exit(0)


class Installation:
    """Runs the commands that fill `target`, with a log and a scratch directory next to it."""

    def __init__(self, target: Path, lock_descriptor: int) -> None:
        import shutil

        self.target, self._lock_descriptor = target, lock_descriptor
        self.log, self.scratch = target.with_suffix(".log"), target.with_suffix(".tmp")
        for stale_directory in (target, self.scratch):
            shutil.rmtree(stale_directory, ignore_errors=True)
        self.scratch.mkdir()
        self.log.write_bytes(b"")

    def try_command(self, *command: str | Path, **variables: str) -> bool:
        import subprocess

        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
        with self.log.open("ab") as output:
            # Children inherit the lock, so that no set-up starts while a killed one's still run.
            return not subprocess.call(
                command,
                stdout=output,
                stderr=output,
                env={**inherited, "TMPDIR": str(self.scratch), **variables},
                pass_fds=[self._lock_descriptor],
            )

    def run_command(self, activity: str, *command: str | Path, **variables: str) -> None:
        print(f"Set-up: {activity}", file=sys.stderr, flush=True)
        if not self.try_command(*command, **variables):
            last_lines = self.log.read_text(encoding="utf-8", errors="replace").splitlines()[-12:]
            sys.exit("\n".join([*last_lines, f"Set-up failed while {activity}. Log: {self.log}"]))


def install_once(target: Path, install: Callable[[Installation], None]) -> Path:
    # An environment is not relocatable, so a marker file, written last, shows that it is complete.
    marker = target / "ready"
    if not marker.exists():
        import fcntl
        import shutil

        if sys.version_info < (3, 10):  # noqa: UP036
            sys.exit("Set-up needs Python 3.10 or newer as python3 on PATH.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print("Set-up: waiting for another set-up to finish", file=sys.stderr, flush=True)
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():
                install(installation := Installation(target, lock.fileno()))
                shutil.rmtree(installation.scratch)
                marker.touch()
    return target


def build_environment(installation: Installation) -> None:
    import importlib.util

    prefix, scratch, run = installation.target, installation.scratch, installation.run_command
    print(f"Set-up: building the toolchain once, in {prefix}", file=sys.stderr)
    python_with_pip = Path(sys.executable)
    if importlib.util.find_spec("pip") is None:
        run("getting pip", sys.executable, "-m", "venv", scratch / "venv")
        python_with_pip = scratch / "venv/bin/python3"
    installer = str(scratch / "installer")
    run("fetching the installer", python_with_pip, *PIP_INSTALL, "--target", installer, INSTALLER)
    run(
        "installing Kaldi (600 MB)",
        *(sys.executable, __file__, "--conda-prefix", str(prefix)),
        PYTHONPATH=installer,
    )
    run(
        "compiling KenLM and installing Python packages",
        *(str(prefix / "bin/python3"), "-s", *PIP_INSTALL, *read_pinned_packages()[1]),
        PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        CC="gcc",
        CXX="g++",
    )
    run("checking", prefix / "bin/python3", "-s", "-c", "import _kalpy, kenlm, pywrapfst")


def ensure_environment() -> Path:
    digest = compute_short_digest(repr(read_pinned_packages()))
    return install_once(get_cache_directory() / f"env-{digest}", build_environment)


def ensure_package_group(group: str) -> Path:
    """Install wheels into a directory of their own, so that Kaldi's libraries stay as they are."""
    python, packages = ensure_environment() / "bin/python3", read_package_lists()[group]

    def install_wheels(installation: Installation) -> None:
        target = installation.target
        command = (str(python), "-s", *PIP_INSTALL, "--no-compile", "--target", str(target))
        print(f"Set-up: installing {' '.join(packages)} once, in {target}", file=sys.stderr)
        if group != "neural-cpu":
            installation.run_command("running pip", *command, *packages)
        # pip's configured sources come first, since they may be a mirror on a closed network.
        elif not installation.try_command(*command, *packages):
            index = "--extra-index-url", TORCH_CPU_INDEX
            installation.run_command("downloading PyTorch (200 MB)", *command, *index, *packages)

    python_pin = next(pin for pin in read_pinned_packages()[0] if pin.startswith("python="))
    digest = compute_short_digest(repr([python_pin, *packages]))
    return install_once(get_cache_directory() / f"{group}-{digest}", install_wheels)


def ensure_library_directory() -> Path:
    """Return a directory that holds the syllaba package and no other."""
    if (ROOT / "src/syllaba").is_dir():
        return ROOT / "src"
    # Installed with pip, ROOT is syllaba/share. The packages next to syllaba belong to the user's
    # Python and would shadow the toolchain's.
    directory = get_cache_directory() / f"lib-{compute_short_digest(str(ROOT))}"
    directory.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (directory / "syllaba").symlink_to(ROOT.parent)
    return directory


def main(arguments: list[str]) -> None:
    if not arguments:
        print(ensure_environment(), ensure_library_directory(), sep="\n")
    elif len(arguments) == 2 and arguments[0] == "--conda-prefix":
        install_conda_packages(Path(arguments[1]))
    elif len(arguments) == 1 and arguments[0] in PACKAGE_GROUPS:
        print(ensure_package_group(arguments[0]))
    else:
        sys.exit(f"usage: toolchain.py [{' | '.join(PACKAGE_GROUPS)}]")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Set-up interrupted. Run the same command to start it again.")
    except OSError as error:
        sys.exit(f"Set-up failed: {error}. SYLLABA_CACHE chooses the toolchain's directory.")
