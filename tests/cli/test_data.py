"""`striate data`. Every fetch names a mirror on this machine."""

import gzip
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from outside_data import outside_data
from program import IDENTITY, model, noise_bytes, output_of, png, run, simulate, snapshot
from scipy.io import savemat

FIRST = "train-images-idx3-ubyte.gz"


class Handler(BaseHTTPRequestHandler):
    """The first part of the path says how to behave."""

    def do_GET(self):
        self.server.requests.append(self.path)
        _, manner, name = self.path.split("/")
        body = self.server.files.get(name)
        moves = {"moved": f"/good/{name}", "loop": self.path}
        self.send_response(302 if manner in moves else 404 if body is None else 200)
        if manner in moves:
            self.send_header("Location", moves[manner])
            body = None
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if body:
            self.wfile.write(body[: len(body) // 2] if manner == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def without_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def published(name):
    return {path.name: path.read_bytes() for path in outside_data(name).glob("*.gz")}


def refused(*arguments):
    before = snapshot()
    done = run("data", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert snapshot() == before
    return done.stderr


@pytest.mark.parametrize(("name", "manner"), [("mnist", "good/"), ("fashion-mnist", "moved")])
def test_fetch(server, name, manner):
    server.files = published(name)
    report = output_of("data", "fetch", name, "--mirror", f"{server.url}/{manner}")
    assert report.count("wrote") == 4
    assert snapshot() == {Path(name, file): data for file, data in server.files.items()}
    assert f"kind     {name}\n" in output_of("data", "info", name)


def test_only_wrong_and_missing_files_are_fetched(server):
    server.files = published("mnist")
    fetch = ("fetch", "mnist", "--data", ".", "--mirror", f"{server.url}/good")
    wrong, missing = "t10k-labels-idx1-ubyte.gz", "train-labels-idx1-ubyte.gz"
    Path(FIRST).write_bytes(server.files[FIRST])
    unzipped = gzip.decompress(server.files["t10k-images-idx3-ubyte.gz"])
    Path("t10k-images-idx3-ubyte").write_bytes(unzipped)
    Path(wrong).write_bytes(server.files[wrong][:-9])
    assert "--force" in refused(*fetch)
    assert server.requests == []

    assert output_of("data", *fetch, "--force").count("kept") == 2
    assert server.requests == [f"/good/{missing}", f"/good/{wrong}"]
    assert Path(wrong).read_bytes() == server.files[wrong]


@pytest.mark.parametrize(
    ("manner", "body", "words"),
    [
        ("good", gzip.compress(b"other"), "checksum is wrong"),
        ("good", b"<html>Sign in</html>", "checksum is wrong"),
        ("good", b"", "checksum is wrong"),
        ("good", None, "404"),
        ("cut", bytes(1000), "500 bytes"),
        ("loop", None, "redirects"),
    ],
    ids=["other", "page", "empty", "absent", "cut", "loop"],
)
def test_failed_download_changes_nothing(server, manner, body, words):
    server.files = {FIRST: body}
    Path(FIRST).write_text("an earlier file")
    mirror = f"{server.url}/{manner}"
    message = refused("fetch", "mnist", "--data", ".", "--force", "--mirror", mirror)
    assert f"{mirror}/{FIRST}" in message and words in message


def test_endless_reply(server):
    server.files = {FIRST: bytes(48_000_000)}
    assert "longer than" in refused("fetch", "mnist", "--mirror", f"{server.url}/good")


def test_svhn_checksum(server):
    server.files = {"train_32x32.mat": b"abc"}
    message = refused("fetch", "svhn", "--mirror", f"{server.url}/good")
    assert "got 900150983cd24fb0d6963f7d28e17f72" in message  # RFC 1321's example


def test_refused_connection():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "connect" in refused("fetch", "mnist", "--mirror", mirror)


def test_bad_arguments(server):
    assert "fashion-mnist" in refused("fetch", "fashionmnist", "--mirror", server.url)
    assert "http://" in refused("fetch", "mnist", "--mirror", server.url.removeprefix("http://"))
    assert server.requests == []


def test_info():
    for name in "train/cat/1", "train/cat/2", "train/dog/1", "val/dog/1", "test/images/1":
        png(noise_bytes(4, 6, 3), f"pets/{name}.png")
    assert output_of("data", "info", "pets").splitlines() == [
        "kind     folders",
        "images   6x4, 3 channels",
        "classes  2: cat, dog",
        "train    3 images, 1 to 2 a class, in pets/train",
        "val      1 image, 0 to 1 a class, in pets/val",
        "unused   pets/test, whose images have no classes",
    ]


def test_missing_data_set_says_how_to_get_it():
    assert "`striate data fetch fashion-mnist --data FashionMNIST`" in refused(
        "info", "FashionMNIST"
    )
    assert "fetch mnist|fashion-mnist|svhn" in refused("info", ".")


def test_simulate_reads_svhn():
    savemat("test_32x32.mat", {"X": noise_bytes(32, 32, 3, 2), "y": [[10], [4]]})
    result = simulate(model(IDENTITY), "test_32x32.mat")
    np.testing.assert_array_equal(result["out/label"], [0, 4])
