"""Resumable download and extraction of a corpus's archives."""

import gzip
import shutil
import tarfile
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import requests

from syllaba.core.errors import SyllabaError
from syllaba.parallel.workers import log_info, track_progress

MEGABYTE = 1 << 20
TIMEOUT_SECONDS = 60
MAX_ATTEMPTS = 4
NESTED_ARCHIVE_PATTERNS = ("*.tar.gz", "*.tgz")


def download_corpus(urls: Sequence[str], output_dir: Path, archive_dir: Path) -> None:
    """`archive_dir` is kept after a failed run, so that the next run resumes the download."""
    if not urls:
        raise SyllabaError("this corpus has no url to download from; give --corpus DIR")
    archive_dir.mkdir(parents=True, exist_ok=True)
    for url in urls:
        archive = archive_dir / Path(urlsplit(url).path).name
        if not archive.exists():
            log_info(f"  downloading {url}")
            _download_archive(url, archive)
        _extract_archive(archive, output_dir)
    for nested in [
        path for pattern in NESTED_ARCHIVE_PATTERNS for path in output_dir.rglob(pattern)
    ]:
        _extract_archive(nested, nested.parent)
        nested.unlink()
    shutil.rmtree(archive_dir)


def _download_archive(url: str, archive: Path) -> None:
    partial_path = archive.with_name(f"{archive.name}.part")
    partial_path.touch()
    for attempt in range(1, MAX_ATTEMPTS + 1):
        try:
            _continue_download(url, partial_path)
        except requests.RequestException as error:
            if attempt == MAX_ATTEMPTS or isinstance(error, requests.HTTPError):
                raise SyllabaError(
                    f"downloading {url} failed: {error}\n"
                    "Run again to resume, or fetch it yourself and give --corpus DIR."
                ) from None
            time.sleep(attempt - 1)
        else:
            partial_path.rename(archive)
            return


def _continue_download(url: str, partial_path: Path) -> None:
    headers = {"Range": f"bytes={partial_path.stat().st_size}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        is_resumed = response.status_code == requests.codes.partial_content
        megabytes = -(-int(response.headers.get("Content-Length", 0)) // MEGABYTE)
        with partial_path.open("ab" if is_resumed else "wb") as stream:
            stream.writelines(
                track_progress(response.iter_content(MEGABYTE), "MB", megabytes or None)
            )


def _extract_archive(archive: Path, output_dir: Path) -> None:
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(
                output_dir, track_progress(tar, f"unpacking {archive.name}"), filter="data"
            )
            # Reading to the end checks gzip's own checksum.
            while tar.fileobj.read(MEGABYTE):
                pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        archive.unlink()
        raise SyllabaError(f"{archive.name} is damaged ({error}); run again to fetch it") from None
