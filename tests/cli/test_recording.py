"""Recording less, or storing it smaller, against the full output."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from PIL import Image
from program import (
    IDENTITY,
    assert_close,
    assert_same_data,
    model,
    noise,
    noise_bytes,
    npy,
    output_of,
    png,
    read,
    run,
    simulate,
)


@pytest.fixture
def record(sim):
    """Seven frames of an odd size, in batches of three."""
    source = npy(noise(7, 23, 37))
    return lambda *flags: sim("fioresi", source, "--batch", 3, *flags)


def test_stages(record):
    every = record("--record", "all")
    assert {name.split("/")[0] for name in every if "/" in name} == {
        "retina",
        "ganglion",
        "lgn",
        "v1",
    }
    chosen = {name: data for name, data in every.items() if name.startswith(("retina", "lgn"))}
    assert_same_data(record("--record", "lgn,retina"), chosen)


def test_channels(record):
    full, part = record(), record("--channels", "6,1-3")
    assert part["v1/channel"].tolist() == [6, 1, 2, 3]
    np.testing.assert_array_equal(part["v1/response"], full["v1/response"][:, [6, 1, 2, 3]])
    np.testing.assert_array_equal(part["v1/angle"], full["v1/angle"][[6, 1, 2, 3]])
    np.testing.assert_array_equal(part["v1/theta"], full["v1/theta"])


def test_positions(record):
    full, part = record(), record("--positions", "-0.5,0.26;0,0")
    rows, columns = [3, 11], [2, 18]
    for name in "v1/response", "v1/theta":
        np.testing.assert_array_equal(part[name], full[name][..., rows, columns])
    data = xr.load_dataset("out.h5", group="v1", engine="h5netcdf")
    assert data.response.dims == ("frame", "channel", "position")
    assert (data.x.values.tolist(), data.y.values.tolist()) == ([-0.5, 0], [0.25, 0])


def test_pooling(record):
    full = record()
    values = full["v1/response"].astype(float)
    tolerance = 1e-6 * np.abs(values).max()
    blocks = values[..., :20, :35].reshape(7, 8, 4, 5, 7, 5).mean((3, 5))
    pooled = record("--pool", 5)
    assert_close(pooled["v1/response"], blocks, tolerance)
    assert_close(pooled["v1/x"], full["v1/x"][2:35:5], 1e-15)
    assert_close(pooled["v1/y"], full["v1/y"][2:20:5], 1e-15)
    assert "v1/theta" not in pooled
    assert_close(
        record("--pool", "all")["v1/response"], values.mean((2, 3), keepdims=True), tolerance
    )
    one = record("--pool", 5, "--channels", 2, "--positions", "0,0")["v1/response"]
    assert_close(one, blocks[:, [2]][..., [2], [3]], tolerance)


# A chunk holds 2^18 values: here several frames, part of a batch, some channels, and some rows.
@pytest.mark.parametrize(
    "shape", [(7, 2, 5, 7), (7, 1, 301, 303), (1, 5, 301, 303), (2, 2, 523, 521)]
)
@pytest.mark.parametrize("flags", [[], ["--half"], ["--compress"], ["--half", "--compress"]])
def test_chunks_hold_every_value(shape, flags):
    light = noise(*shape) - 0.5
    result = simulate(model(IDENTITY), npy(light), "--batch", 3, *flags)
    expected = light.astype(np.float16 if "--half" in flags else np.float32)
    np.testing.assert_array_equal(result["out/response"], expected, strict=True)


def test_compression_saves_space_and_half_keeps_angles_whole(sim):
    full = sim("fioresi", "spot:size=200")
    size = Path("out.h5").stat().st_size
    small = sim("fioresi", "spot:size=200", "--half", "--compress")
    assert Path("out.h5").stat().st_size < size / 3
    assert_same_data(small, full | {"v1/response": full["v1/response"].astype(np.float16)})


@pytest.mark.parametrize("damaged", [[0], [2, 3], [6], [4, 5, 6]])
def test_skipped_files_leave_no_gap(damaged):
    images = noise_bytes(7, 30, 30)
    for i, image in enumerate(images):
        path = Path(png(image, f"set/{i}.png"))
        if i in damaged:
            path.write_bytes(path.read_bytes()[:-200])
    path = model(IDENTITY, encoding="linear")
    done = run(
        "simulate", path, "set", "-o", "out.h5", "--skip-unreadable", "--batch", 2, "--compress"
    )
    assert done.returncode == 0
    assert re.findall(r"skipped .*(\d)\.png", done.stderr) == list(map(str, damaged))
    kept = [i for i in range(7) if i not in damaged]
    result = read("out.h5")
    assert result["out/file"].tolist() == [f"{i}.png" for i in kept]
    assert result["out/frame"].tolist() == list(range(len(kept)))
    assert_close(result["out/response"][:, 0], images[kept] / 255, 1e-7)


@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        ((64, 60, 50), []),
        ((64, 60, 50), ["--half", "--record", "all"]),
        ((20000, 5, 5), ["--pool", "all", "--channels", 0]),
    ],
)
def test_a_dry_run_states_the_size_and_writes_nothing(shape, flags):
    arguments = "fioresi", npy(noise_bytes(*shape), "some_frames.npy"), *flags, "--device", "cpu"
    report = output_of("simulate", *arguments, "-o", "out.h5", "--dry-run")
    assert [path.name for path in Path().iterdir()] == ["some_frames.npy"]
    assert output_of("simulate", *arguments, "-o", "out.h5").startswith(report)
    stated = float(re.search(r"size +([\d.]+) MB", report)[1]) * 1e6
    assert stated == pytest.approx(Path("out.h5").stat().st_size, rel=0.1)
    with h5py.File("out.h5") as file:
        arrays = sum(d.nbytes for group in file.values() for d in group.values() if d.ndim > 1)
    assert arrays - 5e4 <= stated <= arrays + 5e4 + 100 * shape[0] * 4


def test_a_dry_run_of_a_large_data_set():
    report = output_of("simulate", "vonenet-64", "scene:size=64,frames=100000", "--dry-run")
    assert "209.7 GB" in report


def test_pictures(sim):
    pixels = noise_bytes(48, 768, 3)
    sim("fioresi", png(pixels), "--record", "lgn,v1", "--pictures", "new/pictures")
    pictures = {path.name: np.asarray(Image.open(path)) for path in Path("new/pictures").iterdir()}
    names = ["input", "lgn", "v1", "v1.theta", "v1.magnitude", "v1.curvature"]
    assert set(pictures) == {name + ".png" for name in names}
    np.testing.assert_array_equal(pictures["input.png"], pixels)
    lgn = read("out.h5")["lgn/response"][0, 0]
    redder = pictures["lgn.png"][..., 0].astype(int) - pictures["lgn.png"][..., 2]
    clear = np.abs(lgn) > 0.05 * np.abs(lgn).max()
    np.testing.assert_array_equal(np.sign(redder[clear]), np.sign(lgn[clear]))
