"""An output appears whole or not at all, and replaces only what it may."""

import os
import re
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import (
    IDENTITY,
    STRIATE,
    model,
    noise,
    noise_bytes,
    npy,
    png,
    read,
    refusal,
    simulate,
    snapshot,
)

ENDLESS = "fioresi", "noise:size=256,frames=10000000", "--pool", "all"


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        command = [STRIATE, "simulate", *map(str, arguments), "-o", "out.h5", "--threads", "1"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
        started.append(subprocess.Popen([*command, "--device", "cpu"], **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_writing():
    return any(Path().glob("*.partial"))


def assert_stops_cleanly(process, number, before):
    process.send_signal(number)
    _, errors = process.communicate(timeout=1)
    assert process.returncode == 128 + number
    assert re.fullmatch(rb"striate: interrupted.*\n", errors)
    assert snapshot() == before


def test_an_existing_output_needs_force():
    assert "--force" in refusal("fioresi", "spot:size=8", output=["-o", "out.h5"])
    png(noise_bytes(4, 4), "pictures/v1.png")
    line = refusal("fioresi", "spot:size=8", "--pictures", "pictures", output=["-o", "new.h5"])
    assert "v1.png" in line and "--force" in line
    assert simulate("fioresi", "spot:size=8")["@format_version"] == 1


@pytest.mark.parametrize("target", ["in.npy", "./model.toml", "weights.npy", "soft", "hard"])
def test_an_input_is_never_replaced(target):
    path = model(IDENTITY | {"weights": npy([[1]], "weights.npy")})
    source = npy(noise(8, 8))
    os.symlink(source, "soft")
    os.link(path, "hard")
    assert target in refusal(path, source, output=["-o", target, "--force"])


def test_a_response_file_is_not_replaced_while_it_is_the_model_or_the_input():
    simulate(model(IDENTITY), "spot:size=8")
    assert "is an input" in refusal("out.h5", "spot:size=8")
    assert "is an input" in refusal("model.toml", "out.h5", "--dataset", "out/response")


def test_a_picture_does_not_replace_an_image_of_the_input():
    png(noise_bytes(8, 8), "set/input.png")
    assert "is an input" in refusal("fioresi", "set", "--pictures", "set")


def test_a_folder_is_not_an_output():
    Path("folder").mkdir()
    assert "must be a file" in refusal("fioresi", "spot:size=8", output=["-o", "folder", "--force"])


@pytest.mark.parametrize("flags", [[], ["--compress"], ["--pictures", "pictures"]])
@pytest.mark.parametrize("share", [0, 1e-4, 0.003, 0.01, 0.02, 0.05, 0.5, 0.99, 0.999999])
def test_a_disk_that_fills(share, flags):
    arguments = "fioresi", npy(noise(20, 32, 32)), "--batch", 4, *flags
    simulate(*arguments)
    limit = int(share * Path("out.h5").stat().st_size)
    line = refusal(
        *arguments,
        "--device",
        "cpu",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert "cannot write" in line and "too large" in line


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_a_long_run(start, number):
    Path("out.h5").write_text("an earlier output")
    before = snapshot()
    process = start(
        *ENDLESS,
        "--force",
        "--pictures",
        "pictures",
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    wait_until(is_writing)
    assert_stops_cleanly(process, number, before)


def test_a_signal_within_one_slow_frame(start):
    path = model({"kind": "end_stopped", "frequency": 1, "orientations": 32})
    before = snapshot()
    process = start(path, "noise:size=2048", "--pool", "all")
    wait_until(is_writing)
    time.sleep(0.3)
    assert_stops_cleanly(process, signal.SIGINT, before)


def test_a_signal_during_set_up(start):
    path = model(*[{"name": f"s{i}", "kind": "disc_annulus", "radius": 30} for i in range(100)])
    before = snapshot()
    process = start(path, "spot:size=8")
    time.sleep(0.5)
    assert not is_writing()
    assert_stops_cleanly(process, signal.SIGTERM, before)


def test_a_long_run_shows_progress_and_outlives_a_hangup_under_nohup(start):
    process = start(*ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    wait_until(is_writing)
    process.send_signal(signal.SIGHUP)
    line = b""
    while b"left" not in line:
        assert select.select([process.stdout], [], [], 20)[0]
        line = process.stdout.readline()
        assert line
    assert re.fullmatch(rb" +[1-9]\d*/10000000 frames, \d+%, \d+ s left\n", line)
    assert_stops_cleanly(process, signal.SIGINT, {})


def test_a_reader_that_has_gone_does_not_stop_the_work():
    reader, writer = os.pipe()
    os.close(reader)
    command = [STRIATE, "simulate", "fioresi", "spot:size=8", "-o", "out.h5"]
    subprocess.run(command, stdout=writer, check=True)
    os.close(writer)
    assert read("out.h5")["v1/response"].shape == (1, 8, 8, 8)
