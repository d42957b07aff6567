import hashlib
import io
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fastsets import CDL
from fastsets.cli import main
from fastsets.datasets import CATALOGUE, Dataset, fetch_dataset, load_dataset
from fastsets.datasets.catalogue.downloads import DOWNLOADS, VIRUS
from fastsets.datasets.catalogue.fingerprint import Fingerprint
from fastsets.datasets.catalogue.recipes import RECIPES
from fastsets.studies import Method, PerClass, Study, Task, load_study, study_names

ORL, CONTENT = "faces/ORL_32x32.mat", b"made-up faces" * 100
FRAMES = np.random.default_rng(0).integers(0, 256, (10, 2, 41, 41), np.uint8)
SETS = Dataset("made-up", "sets", FRAMES, np.repeat(["1", "2"], 5))


def png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


FILES = {
    f"{label}/{number}/{index}.png": png(image)
    for number, (label, images) in enumerate(zip(SETS.y, FRAMES, strict=True))
    for index, image in enumerate(images)
}


def packed(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"repository-commit/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, body = self.server.reply
        self.send_response(status)
        if "/tar.gz/" in self.path:
            body = self.server.archive
        else:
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
    lines = sorted(f"{name} {hashlib.sha256(each).hexdigest()}\n" for name, each in FILES.items())
    archive = replace(VIRUS, sha256=hashlib.sha256("".join(lines).encode()).hexdigest())
    virus = replace(RECIPES["sets/virus.npz"], archive=archive, record=Fingerprint.of(SETS))
    for path, recipe in RECIPES.items():
        monkeypatch.setitem(RECIPES, path, replace(virus, embeds=recipe.embeds))
    monkeypatch.setattr("fastsets.features.embed.checkpoint.can_embed", lambda: False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.archive = packed(FILES | {"readme.md": b"Not needed."})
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


def test_a_download_is_as_readable_as_any_new_file(fetch, tmp_path):
    assert fetch("orl") == 0
    (tmp_path / "new").touch()
    assert (tmp_path / ORL).stat().st_mode == (tmp_path / "new").stat().st_mode


def test_all_downloads_once_and_names_what_needs_the_extra(fetch, server, tmp_path, capsys):
    assert fetch("all") == 0
    assert len(set(server.requests)) == len(server.requests) == len(DOWNLOADS) + 1
    assert files_in(tmp_path) == sorted([*DOWNLOADS, *(p for p in RECIPES if "dinov2" not in p)])
    assert "Left out eth80-dinov2 and ucf11-subset-dinov2" in capsys.readouterr().err
    assert fetch("eth80-dinov2") == 2
    assert "fastsets[embed]" in capsys.readouterr().err


def test_an_archive_is_converted_once(fetch, server, tmp_path, capsys):
    assert fetch("virus") == fetch("virus") == 0
    assert "already there" in capsys.readouterr().out
    assert server.requests == [f"/chenchkx/Virus/tar.gz/{VIRUS.commit}"]
    assert [path.name for path in tmp_path.iterdir()] == ["sets"]
    np.testing.assert_array_equal(np.stack(load_dataset("virus", tmp_path).X), FRAMES)


@pytest.mark.parametrize(
    "archive",
    [
        packed(FILES)[:5000],
        b"<html>Please sign in</html>",
        packed(FILES | {"1/0/0.png": png(FRAMES[1, 1])}),
        packed(FILES | {"1/0/7.png": bytes(10**7)}),
    ],
    ids=["cut off", "a page", "another image", "too large"],
)
def test_a_bad_archive_leaves_nothing_and_stops_no_other(fetch, server, tmp_path, capsys, archive):
    server.archive = archive
    assert fetch("virus", "orl") == 1
    assert "corrupt or cut off" in capsys.readouterr().err
    assert files_in(tmp_path) == [ORL]


def test_only_the_chosen_files_are_unpacked(fetch, server, tmp_path):
    server.archive = packed(FILES | {"../../1.png": b"stray", "1/0/maps/0.png": b"mask"})
    assert fetch("virus") == 0
    assert files_in(tmp_path) == ["sets/virus.npz"]


def test_a_conversion_unlike_its_record_is_not_kept(fetch, tmp_path, capsys):
    record = Fingerprint.of(replace(SETS, X=FRAMES[::-1]))
    RECIPES["sets/virus.npz"] = replace(RECIPES["sets/virus.npz"], record=record)
    assert fetch("virus") == 1
    assert "differently from the recorded" in capsys.readouterr().err
    assert files_in(tmp_path) == []


def test_own_copies_are_neither_replaced_nor_hidden(fetch, server, tmp_path, capsys):
    (tmp_path / "sets/virus").mkdir(parents=True)
    np.savez(tmp_path / "sets/eth80_32.npz", images=FRAMES[0], labels=[1, 2])
    assert fetch("virus", "eth80") == 0
    assert capsys.readouterr().out.count("your own copy is kept") == 2
    assert (files_in(tmp_path), server.requests) == (["sets/eth80_32.npz"], [])


def test_reproduce_offers_what_is_missing_and_fetches_on_request(
    server, tmp_path, monkeypatch, capsys
):
    study = Study(
        "toy", "Toy", tasks=[Task("Virus", "virus", PerClass(2))], methods=[Method("CDL", CDL())]
    )
    monkeypatch.setattr("fastsets.studies.load_study", lambda name: study)
    monkeypatch.delenv("FASTSETS_DATA", raising=False)
    monkeypatch.chdir(tmp_path)
    command = ["reproduce", "toy", "--quick", "--server", server.url]
    assert main(command) == 0
    assert "--fetch to download it:\n    2.0 MB  virus: no licence" in capsys.readouterr().err
    assert server.requests == []

    assert main([*command, "--fetch"]) == 0
    assert files_in(tmp_path / "data") == ["sets/virus.npz"]
    assert not pd.read_csv(tmp_path / "reports/toy/runs.csv")["stand_in"].any()
    assert server.url not in (tmp_path / "reports/toy/environment.json").read_text()


def test_every_task_that_is_not_optional_can_be_fetched():
    tasks = [task for name in study_names() for task in load_study(name).tasks]
    assert [t.name for t in tasks if not (t.optional or CATALOGUE[t.data].downloads)] == []


def test_list_tells_public_from_restricted_data(capsys):
    assert main(["list", "data"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert "public, 2 MB" in lines["virus"]
    assert "restricted" in lines["honda"]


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
    assert files_in(tmp_path) == []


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
