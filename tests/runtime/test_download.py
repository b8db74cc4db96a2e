import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from helpers import Study
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.download import ATTEMPTS, download_file

BODY = b"events" * 1000
MD5 = hashlib.md5(BODY).hexdigest()


@pytest.fixture
def server():
    """A loopback server that gives the answers in its list `script`, one for each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = self.server.script.pop(0)
            self.server.agent = self.headers["User-Agent"]
            if answer == "hang up":
                return
            resumes = answer in (206, "some more")
            body = BODY[int(self.headers.get("Range", "bytes=0-")[6:-1]) :] if resumes else BODY
            self.send_response(206 if resumes else answer if isinstance(answer, int) else 200)
            if answer == 429:
                self.send_header("Retry-After", 37)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(
                {"drop": BODY[:99], "some more": body[:99], "wrong": BODY[::-1]}.get(answer, body)
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/a.h5"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "script",
    [
        [200],
        [502, 200],
        ["drop", 200],
        ["drop", 206],
        ["hang up", 504, 200],
        ["some more"] * 3 * ATTEMPTS + [206],
    ],
)
def test_ends_with_the_whole_file(server, tmp_path, script):
    server.script = list(script)
    download_file(server.url, MD5, tmp_path / "a.h5", pause=0)
    assert (tmp_path / "a.h5").read_bytes() == BODY and not server.script


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (["wrong"], "md5 checksum"),
        ([404], r"cannot download a\.h5 \(HTTP 404 Not Found\)"),
        ([503] * ATTEMPTS, "HTTP 503"),
    ],
)
def test_failures_leave_nothing(server, tmp_path, script, message):
    server.script = list(script)
    with pytest.raises(InputError, match=message):
        download_file(server.url, MD5, tmp_path / "a.h5", pause=0)
    assert not list(tmp_path.iterdir()) and not server.script


def test_what_arrived_is_kept_for_the_next_run(server, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    server.script = ["drop"] * ATTEMPTS + ["some more", 206]
    with pytest.raises(InputError, match="The first 99 bytes are kept"):
        download_file(server.url, MD5, tmp_path / "a.h5", pause=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("time.sleep", interrupt)
        download_file(server.url, MD5, tmp_path / "a.h5")
    assert (tmp_path / "a.h5.partial").read_bytes() == BODY[:198]
    download_file(server.url, MD5, tmp_path / "a.h5")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [BODY]


def test_a_refused_connection_after_a_drop_is_tried_again(server, tmp_path, monkeypatch):
    server.script, get = ["drop", 206], requests.get
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        urls = iter([server.url, f"http://127.0.0.1:{deaf.getsockname()[1]}", server.url])
        monkeypatch.setattr("requests.get", lambda _, **options: get(next(urls), **options))
        download_file(server.url, MD5, tmp_path / "a.h5", pause=0)
    assert (tmp_path / "a.h5").read_bytes() == BODY


def test_says_who_it_is_and_waits_as_long_as_it_is_told(server, tmp_path, monkeypatch):
    server.script, pauses = [429, 200], []
    monkeypatch.setattr("time.sleep", pauses.append)
    download_file(server.url, MD5, tmp_path / "a.h5")
    assert pauses == [37] and server.agent.startswith("lhc-anomaly/")


def test_offline_stops_at_once_with_advice(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("tried again"))
    with socket.socket() as deaf:  # ours, and not listening
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=f"(?s)a.h5.*save it as {tmp_path}.*make demo"):
            download_file(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.h5", MD5, tmp_path / "a.h5")


def test_a_file_in_place_is_checked_and_never_replaced(server, tmp_path):
    server.script = [200]
    (tmp_path / "a.h5").write_bytes(BODY)
    download_file(server.url, MD5, tmp_path / "a.h5")
    (tmp_path / "a.h5").write_bytes(b"mine")
    with pytest.raises(InputError, match="Move it away"):
        download_file(server.url, MD5, tmp_path / "a.h5")
    assert (tmp_path / "a.h5").read_bytes() == b"mine" and server.script == [200]


def test_the_workflow_downloads_checks_and_never_falls_back(server, tmp_path):
    server.script = [404, 200]
    entry = {"url": server.url, "md5": MD5, "bytes": len(BODY)}
    study = Study(
        tmp_path, {"downloads": {"a.h5": entry}, "samples": {"main": {"files": "public:a.h5"}}}
    )
    output = study.run("results/paper/dijet/samples/main/jets/0.parquet", fails=True)
    assert "cannot download a.h5" in output and not list(study.results.rglob("*.parquet"))
    study.run("results/paper/downloads/a.h5.json")
    assert (tmp_path / "data/a.h5").read_bytes() == BODY
    (tmp_path / "data/a.h5").write_bytes(BODY[::-1])
    output = study.run("results/paper/dijet/samples/main/jets/0.parquet", "-n", fails=True)
    assert "data/a.h5 has the md5 checksum" in output
