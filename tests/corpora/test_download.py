import io
import random
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from helpers import run_command

AUDIO = random.Random(0).randbytes(2_500_000)


def make_archive(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return stream.getvalue()


class ArchiveHandler(BaseHTTPRequestHandler):
    """Answers each request as the next word of the server's `plan` says."""

    def do_GET(self):
        server = self.server
        act, start = server.plan.pop(0), int(self.headers["Range"][len("bytes=") : -1])
        server.starts.append(start)
        if act == "fail":
            self.send_error(503)
            return
        body = server.content[0 if act == "restart" else start :]
        self.send_response(200 if act == "restart" else 206)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body[:1_200_000] if act == "break" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), ArchiveHandler) as server:
        server.starts = []
        server.content = make_archive(
            {"c/a.wav": AUDIO, "c/S1.tar.gz": make_archive({"S1/b.txt": b"text"})}
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run_download(server, output_dir, *plan, status=0):
    server.plan = list(plan)
    url = f"http://127.0.0.1:{server.server_port}/corpus.tar.gz"
    return run_command("local/download_corpus.py", "--url", url, output_dir, status=status).stderr


@pytest.mark.parametrize("then", ["serve", "restart"])
def test_interrupted_download_resumes(then, server, tmp_path):
    output_dir = tmp_path / "corpus"
    assert "Run again to resume" in run_download(server, output_dir, "break", "fail", status=1)
    assert not output_dir.exists()
    run_download(server, output_dir, then)
    assert server.starts == [0, 1 << 20, 1 << 20]
    assert (output_dir / "c/a.wav").read_bytes() == AUDIO
    assert (output_dir / "c/S1/b.txt").read_text() == "text"
    assert "up to date" in run_download(server, output_dir)
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_corrupt_archive_is_downloaded_again(server, tmp_path):
    good = server.content
    server.content = good[:2_000_000] + b"flipped" + good[2_000_007:]
    assert "is damaged" in run_download(server, tmp_path / "corpus", "serve", status=1)
    server.content = good
    run_download(server, tmp_path / "corpus", "serve")
    assert (tmp_path / "corpus/c/a.wav").read_bytes() == AUDIO


def test_missing_url_is_an_error(tmp_path):
    assert (
        "give --corpus"
        in run_command("local/download_corpus.py", tmp_path / "out", status=1).stderr
    )
