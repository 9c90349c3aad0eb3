"""The response file, as docs/response-file.md describes it."""

import os
import sys
import tomllib

import h5py
import numpy as np
import pytest
import tifffile
import xarray as xr
from program import (
    FIXTURES,
    IDENTITY,
    assert_close,
    degrees,
    model,
    noise,
    noise_bytes,
    npy,
    png,
    read,
    simulate,
)


def labelled(stage, path="out.h5"):
    return xr.load_dataset(path, group=stage, engine="h5netcdf")


def test_structure_in_h5py():
    simulate("fioresi", npy(noise(2, 9, 14)), "--ppd", 20, "--seed", 7)
    with h5py.File("out.h5") as file:
        assert list(file) == ["v1"]
        about = file.attrs
        assert (about["format"], about["format_version"]) == ("striate-responses", 1)
        assert (about["seed"], about["input"], about["device"]) == (7, "in.npy", "cpu")
        stored = tomllib.loads(about["model"])
        assert (stored["pixels_per_degree"], stored["seed"]) == (20, 7)
        assert stored["stage"][1]["ring_width"] == pytest.approx(0.25 * (1 - 0.5**0.5))

        v1 = file["v1"]
        response = v1["response"]
        assert (response.shape, response.dtype) == ((2, 8, 9, 14), np.float32)
        axes = ["frame", "channel", "y", "x"]
        assert [axis.label for axis in response.dims] == axes
        assert [axis[0] for axis in response.dims] == [v1[name] for name in axes]
        assert_close(v1["x"][:], degrees(14, 20), 1e-15)
        assert_close(v1["y"][:], -degrees(9, 20), 1e-15)
        assert_close(v1["angle"][:], np.arange(8) * np.pi / 4, 1e-15)
        units = {"response": "deg", "theta": "rad", "curvature": "deg^-1", "x": "deg", "y": "deg"}
        assert {name: v1[name].attrs["units"] for name in units} == units


def test_the_border_has_no_effect_beyond_its_stated_reach():
    light = noise(90, 90)
    whole = simulate("fioresi", npy(light))["v1/response"][..., 15:-15, 15:-15]
    part = simulate("fioresi", npy(light[15:-15, 15:-15]))["v1/response"]
    reach = round(labelled("v1").border_reach * 32)
    inside = np.s_[..., reach:-reach, reach:-reach]
    assert_close(part[inside], whole[inside], 1e-6)
    assert np.abs(part - whole).max() > 1e-3


def test_labels_and_names_in_xarray():
    files = ["café/2.png", "café/10.png", "猫/a b.png"]
    for level, name in enumerate(files):
        png(np.full((4, 6), level, np.uint8), f"set/{name}")
    simulate(model(IDENTITY, encoding="linear"), "set", "--max-luminance", 255, "--batch", 2)
    data = labelled("out")
    assert list(data.data_vars) == ["response"]
    assert data.response.dims == ("frame", "channel", "y", "x")
    assert data.response.units == "cd/m^2"
    assert data.file.values.tolist() == files
    assert data.label.values.tolist() == [0, 0, 1]
    means = data.response.groupby("class_name").mean(...).to_series().to_dict()
    assert means == pytest.approx({"café": 0.5, "猫": 2})


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_stored_escaped():
    folder = os.fsdecode(b"s\xe9t")
    png(noise_bytes(4, 6), os.fsdecode(b"s\xe9t/caf\xe9.png"))
    assert simulate(model(IDENTITY), folder)["@input"] == r"s\xe9t"
    assert labelled("out").file.values.tolist() == [r"caf\xe9.png"]


def test_pages_and_times():
    tifffile.imwrite("movie.tif", noise_bytes(5, 8, 9))
    still = simulate("macaque-p", "movie.tif")
    assert "ganglion/time" not in still
    simulate("macaque-p", "movie.tif", "--fps", 25, "--batch", 2)
    data = labelled("ganglion")
    assert data.page.values.tolist() == [0, 1, 2, 3, 4]
    assert data.time.values.tolist() == [0, 0.04, 0.08, 0.12, 0.16]
    assert (data.time.units, data.response.units) == ("s", "spikes/s")
    np.testing.assert_array_equal(data.response, still["ganglion/response"])


def test_a_stride_keeps_the_positions_of_its_pixels():
    simulate("vonenet-64", "scene:size=10x7")
    data = labelled("v1")
    assert_close(data.x.values, degrees(10)[::2], 1e-15)
    assert_close(data.y.values, -degrees(7)[::2], 1e-15)
    assert (data.frequency.dims, data.frequency.units) == (("channel",), "cycles/deg")


def test_orientation_of_several_channels_has_a_source_axis():
    simulate(model({"kind": "orientation", "angles": 4}), npy(noise(1, 2, 6, 7)))
    data = labelled("orientation")
    assert data.response.shape == (1, 8, 6, 7)
    assert data.theta.dims == ("frame", "source", "y", "x")


# Later releases promise to read these two files. Never make them again.
@pytest.mark.parametrize("source", ["format-1.h5", "format-1.toml"])
def test_files_of_format_1_still_run(sim, source):
    frozen = read(FIXTURES / "format-1.h5")
    again = sim(FIXTURES / source, frozen["@input"])
    for name in (name for name in frozen if not name.startswith("@")):
        if frozen[name].dtype.kind == "f":
            assert_close(again[name], frozen[name], 1e-5 * np.abs(frozen[name]).max())
        else:
            np.testing.assert_array_equal(again[name], frozen[name])
    assert labelled("v1", FIXTURES / "format-1.h5").response.dims == labelled("v1").response.dims
