"""Dask scheduler and worker configuration for a multi-user cluster."""

import os
import socket
from pathlib import Path

import dask.config
from distributed import Scheduler, Security, Worker
from distributed.utils import get_ip_interface

from syllaba.core.errors import SyllabaError

KEY_FILE = "key.pem"
# A task fails after this many workers have died while running it.
MAX_WORKER_FAILURES = 5


class _NoWebServer:
    """Disables the HTTP server, which exposes logs and metrics even without a dashboard."""

    def start_http_server(self, *_: object, **__: object) -> None:
        pass


class PrivateScheduler(_NoWebServer, Scheduler):  # type: ignore[misc]
    pass


class PrivateWorker(_NoWebServer, Worker):  # type: ignore[misc]
    pass


def configure_dask(temporary_dir: Path | str) -> None:
    dask.config.set(
        {
            "temporary-directory": str(temporary_dir),
            "distributed.worker.use-file-locking": False,
            "distributed.scheduler.allowed-failures": MAX_WORKER_FAILURES - 1,
            "distributed.scheduler.work-stealing-interval": "100ms",
            "distributed.scheduler.active-memory-manager.start": False,
            "distributed.scheduler.http.routes": [],
            "distributed.worker.http.routes": [],
            # These metrics are unused, and collecting them takes CPU time from the tasks.
            "distributed.worker.profile.enabled": False,
            "distributed.admin.tick.interval": "1s",
            "distributed.admin.system-monitor.interval": "10s",
        }
    )


def write_tls_key(daemon_dir: Path) -> None:
    """Write a new self-signed key and certificate. Read access to it authenticates a peer."""
    credentials = Security.temporary()
    with open(
        daemon_dir / KEY_FILE, "w", opener=lambda path, flags: os.open(path, flags, 0o600)
    ) as file:
        file.write(credentials.tls_worker_key + credentials.tls_worker_cert)


def load_security(daemon_dir: Path) -> Security:
    key_path = str(daemon_dir / KEY_FILE)
    roles = ("client", "scheduler", "worker")
    files = {f"tls_{role}_{part}": key_path for role in roles for part in ("key", "cert")}
    return Security(require_encryption=True, tls_ca_file=key_path, **files)


def get_local_address(interface: str) -> str:
    try:
        if interface:
            return str(get_ip_interface(interface))
        return socket.gethostbyname(socket.gethostname())
    except ValueError as error:
        raise SyllabaError(f"interface: {error}") from None
    except OSError:
        raise SyllabaError(
            f"cannot resolve host name {socket.gethostname()}; set `interface` in the conf file"
        ) from None
