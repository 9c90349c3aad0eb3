"""A mistake gives one clear line, and changes no file."""

import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from program import IDENTITY, model, noise, noise_bytes, npy, png, refusal

DISC = {"kind": "disc_annulus", "radius": 0.25}
SPOT = "spot:size=16"


def test_a_truncated_file_late_in_a_folder():
    for i in range(9):
        last = Path(png(noise_bytes(30, 30), f"set/{i}.png"))
    last.write_bytes(last.read_bytes()[:-200])
    assert "8.png" in refusal("fioresi", "set", "--batch", 2, "--pictures", "pictures")


def test_a_nan_pixel_late_in_an_array():
    light = noise(9, 8, 8)
    light[7, 2, 5] = np.nan
    line = refusal("fioresi", npy(light), "--batch", 2)
    assert all(part in line for part in ("in.npy", "frame 7", "row 2", "column 5"))


@pytest.mark.parametrize(
    ("heading", "stage", "parts"),
    [
        ({"pixel_per_degree": 32}, DISC, ["'pixel_per_degree'", "mean 'pixels_per_degree'"]),
        ({}, DISC | {"input": ["input"]}, ["line 1", "mean 'inputs'"]),
        ({}, {"knid": "gaussian", "sigma": 1}, ["'knid'", "mean 'kind'"]),
        ({}, {"kind": "disc_annulus", "raduis": 1}, ["'raduis'", "mean 'radius'"]),
        ({}, {"kind": "gausian", "sigma": 1}, ["mean 'gaussian'"]),
        ({"boundary": "miror"}, DISC, ["mean 'mirror'"]),
        ({}, {"kind": "gaussian"}, ["sigma"]),
        ({}, DISC | {"radius": -0.5}, ["radius", "positive", "-0.5"]),
        ({}, DISC | {"radius": "0,5"}, ["radius", "number"]),
        ({}, DISC | {"ring_width": 0.3}, ["ring_width", "0.3", "0.25"]),
        ({}, DISC | {"inputs": ["later"]}, ["'later'"]),
        ({}, DISC | {"name": "../up"}, ["../up"]),
        ({}, {"kind": "kernel", "weights": [[1, 2]]}, ["odd"]),
        ({}, {"kind": "kernel", "weights": "absent.npy"}, ["absent.npy"]),
        ({"format_version": 2}, DISC, ["later release"]),
    ],
)
def test_mistakes_in_a_model(heading, stage, parts):
    line = refusal(model(stage, **heading), SPOT)
    assert all(part in line for part in parts), line


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (["fioresy", SPOT], "mean 'fioresi'"),
        (["absent.toml", SPOT], "absent.toml"),
        (["fioresi", "absent.png"], "absent.png"),
        (["fioresi", "gratng"], "mean 'grating'"),
        (["fioresi", "grating:frequncy=2"], "mean 'frequency'"),
        (["fioresi", "grating:frequency=[1,100]"], "100"),
        (["fioresi", "spot:diameter=[]"], "empty"),
        (["fioresi", SPOT, "--encoding", "srgb"], "--encoding"),
        (["fioresi", SPOT, "--record", "lng"], "lgn"),
        (["fioresi", SPOT, "--channels", 8], "8"),
        (["fioresi", SPOT, "--positions", "5,0"], "5"),
        (["fioresi", SPOT, "--pool", 17], "17"),
        (["fioresi", SPOT, "--pool", 0], "0"),
        (["fioresi", SPOT, "--trial", -1, "--dry-run"], "--trial"),
        (["fioresi", SPOT, "--fps", "nan"], "nan"),
        (["fioresi", "spot:size=64", "--max-luminance", 1e9, "--half"], "--half"),
    ],
)
def test_mistakes_in_the_command(arguments, part):
    assert part in refusal(*arguments)


def test_mistakes_of_usage_exit_with_2():
    assert "--output" in refusal("fioresi", SPOT, output=[], code=2)
    assert "--halve" in refusal("fioresi", SPOT, "--halve", code=2)


def test_another_hdf5_file_is_not_a_model():
    h5py.File("other.h5", "w").close()
    assert "holds no model" in refusal("other.h5", SPOT)


@pytest.mark.parametrize(
    ("stage", "arguments", "part"),
    [
        (DISC, ["noise:size=100000"], "100000"),
        (DISC, ["noise:size=32768,frames=60000", "--batch", 60000], "memory"),
        (DISC, [SPOT, "--ppd", 1e9], "pixels_per_degree"),
        (DISC | {"radius": 1e9}, [SPOT], "pixels"),
        ({"kind": "gaussian", "sigma": 1e12}, [SPOT], "pixels"),
        ({"kind": "orientation", "angles": 10**9}, [SPOT], "angles"),
        ({"kind": "orientation"}, ["noise:size=32768"], "32768"),
        ({"kind": "v1_bank", "simple_cells": 10**9}, [SPOT], "simple_cells"),
        ({"kind": "v1_bank", "aperture": 1e4}, [SPOT], "limit"),
        (DISC, ["noise:size=2048,frames=1000000000"], "16.8 PB, but the disk has only"),
    ],
)
def test_absurd_sizes_are_refused_at_once(stage, arguments, part):
    start = time.monotonic()
    assert part in refusal(model(stage), *arguments, "--device", "cpu")
    assert time.monotonic() - start < 1


def test_cuda_without_a_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA" in refusal("fioresi", SPOT, "--device", "cuda")


def test_negative_light_into_adaptation():
    line = refusal("macaque-p", npy(noise(8, 8) - 0.5))
    assert "'contrast'" in line and "negative" in line


@pytest.mark.parametrize("flags", [[], ["--pool", "all"]])
@pytest.mark.parametrize("weights", [[[1e15]], [[1e15, 0, -1e15]], [[1e12] * 41] * 41])
def test_a_response_that_overflows(weights, flags):
    light = np.zeros((5, 50, 50), np.float32)
    light[3] = 1e14
    path = model({"kind": "kernel", "weights": [[1e15]]}, IDENTITY | {"weights": weights})
    line = refusal(path, npy(light), *flags)
    assert "out/response overflows single precision in frame 3" in line


@pytest.mark.parametrize("rectifier", [{"kind": "on_off"}, {"kind": "v1_bank", "complex_cells": 0}])
def test_an_overflow_behind_a_rectifier(rectifier):
    gains = [
        {"name": f"gain{i}", "kind": "kernel", "weights": [[1e15, 0, -1e15]]} for i in range(4)
    ]
    assert "overflows" in refusal(model(*gains, rectifier), npy(noise(9, 9)))


def test_a_slope_that_overflows_beside_a_finite_response():
    path = model(IDENTITY | {"weights": [[1e15]]}, {"name": "v1", "kind": "orientation"})
    assert "v1/magnitude overflows" in refusal(path, npy(noise(9, 9) * 1e10))


@pytest.mark.parametrize("level", [1e25, 1e38])
def test_light_beyond_the_limit(level):
    line = refusal(model({"kind": "end_stopped", "frequency": 2}), npy(noise(40, 40) * level))
    assert "at most 1e15" in line
