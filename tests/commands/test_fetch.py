import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fastsets.cli import main
from fastsets.datasets import fetch_dataset
from fastsets.datasets.catalogue.downloads import DOWNLOADS

ORL, CONTENT = "faces/ORL_32x32.mat", b"made-up faces" * 100


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, body = self.server.reply
        self.send_response(status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest = hashlib.sha256(CONTENT).hexdigest()
    for path, download in DOWNLOADS.items():
        monkeypatch.setitem(DOWNLOADS, path, replace(download, sha256=digest))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.reply = [], (200, CONTENT)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, tmp_path):
    return lambda *names: main(["fetch", *names, "--data", str(tmp_path), "--server", server.url])


def test_a_file_is_fetched_once_from_its_commit_with_credit(fetch, server, tmp_path, capsys):
    assert fetch("orl") == 0
    assert "AT&T Laboratories Cambridge" in capsys.readouterr().out
    assert fetch_dataset("orl", tmp_path, server=server.url) == [tmp_path / ORL]
    assert (tmp_path / ORL).read_bytes() == CONTENT
    (request,) = server.requests
    assert request.endswith("/4aa83542b8832c2b4586a53aee2c351bc8faf5c0/Data/ORL_32x32.mat")


def test_all_fetches_each_file_once(fetch, server):
    assert fetch("all") == 0
    assert len(set(server.requests)) == len(server.requests) == len(DOWNLOADS)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, CONTENT[::-1]), "SHA-256 is wrong"),
        ((200, CONTENT[:50]), "Could not download"),
        ((404, CONTENT), "404"),
    ],
    ids=["corrupt", "cut off", "missing"],
)
def test_a_bad_reply_leaves_nothing(fetch, server, tmp_path, capsys, reply, message):
    server.reply = reply
    assert fetch("orl") == 1
    assert message in capsys.readouterr().err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_different_file_is_not_overwritten(fetch, server, tmp_path):
    (tmp_path / "faces").mkdir()
    (tmp_path / ORL).write_text("my own")
    assert fetch("orl") == 1
    assert ((tmp_path / ORL).read_text(), server.requests) == ("my own", [])


def test_data_that_cannot_be_fetched_is_explained_first(fetch, server, capsys):
    assert fetch("orl", "honda") == 2
    assert "sets/honda/<person>" in capsys.readouterr().err
    assert server.requests == []


def test_checksums_match_the_real_files(data_dir):
    for path, download in DOWNLOADS.items():
        assert hashlib.sha256((data_dir / path).read_bytes()).hexdigest() == download.sha256
