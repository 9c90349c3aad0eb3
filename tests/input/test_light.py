"""From stored values to light, and to one size."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import (
    assert_light,
    assert_refused,
    light_of,
    noise,
    read,
    save_image,
    save_npy,
    srgb,
    unit,
)

CURVES = {"linear": lambda value: value, "srgb": srgb, "2.2": lambda value: value**2.2}


def test_default_rules_are_stated(tmp_path):
    grey = np.full((4, 5), 128, "u1")
    image = read(save_image(tmp_path / "a.png", grey))
    assert image.light == pytest.approx(0.21586, abs=1e-5)
    assert image.decoding == "8-bit, divided by 255, decoded from sRGB"
    array = read(save_npy(tmp_path, grey))
    assert array.light == pytest.approx(128 / 255)
    assert array.decoding == "8-bit, divided by 255, taken as linear"
    assert read(save_npy(tmp_path, grey / 255)).decoding == "floating point, taken as linear"


@pytest.mark.parametrize("encoding", CURVES)
@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f2", "f4", "f8"])
def test_white_level_then_encoding_then_luminance(tmp_path, encoding, dtype):
    picture = noise((9, 11)).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", picture)
    expected = 80 * CURVES[encoding](picture.astype(float) / 200)
    for path in tmp_path / "a.tif", save_npy(tmp_path, picture):
        dump = read(path, "--encoding", encoding, "--white-level", 200, "--max-luminance", 80)
        assert_light(dump, [[expected]])
        assert "divided by 200" in dump.decoding
        assert "80 cd/m²" in dump.decoding


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_small_numbers_in_wide_integers_need_a_white_level(tmp_path, dtype):
    array = noise((300, 6, 7)).astype(dtype)
    path = save_npy(tmp_path, array)
    assert_refused(path, saying=["a.npy", "reach only 255", "--white-level"])
    assert_light(read(path, "--white-level", 255), array[:, None] / 255)


def test_wide_integers_may_start_dark(tmp_path):
    array = noise((300, 6, 7), "u4")
    array[:200] >>= 20
    assert_light(read(save_npy(tmp_path, array)), unit(array)[:, None])


@pytest.mark.parametrize(
    ("dtype", "value", "shown"),
    [
        ("f2", np.inf, "inf"),
        ("f4", np.nan, "NaN"),
        ("f8", -np.inf, "-inf"),
        ("f8", 1e300, "1e+300"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--resize", "4x4"], ["--crop", "8x6"]])
def test_pixels_that_are_not_finite(tmp_path, dtype, value, shown, flags):
    array = noise((6, 2, 9, 11), dtype)
    array[4, 1, 3, 7] = array[5, 0, 4, 4] = value
    words = ["a.npy, frame 4", f"row 3, column 7, channel 1 is {shown}"]
    assert_refused(save_npy(tmp_path, array), *flags, saying=words, at_open=False)


@pytest.mark.parametrize(
    ("stored", "target", "scaled"),
    [
        ((200, 100), (20, 10), (20, 10)),
        ((97, 61), (16, 16), (25, 16)),
        ((61, 97), (30, 11), (30, 48)),
        ((7, 5), (32, 32), (45, 32)),
        ((33, 32), (32, 32), (33, 32)),
        ((40, 40), (1, 1), (1, 1)),
        ((1, 1), (3, 2), (3, 3)),
    ],
)
def test_resize_is_pillows_triangle_filter_in_linear_light(tmp_path, stored, target, scaled):
    picture = noise((stored[1], stored[0], 3))
    left, top = (scaled[0] - target[0]) // 2, (scaled[1] - target[1]) // 2
    expected = [
        Image.fromarray(plane.astype("f4"))
        .resize(scaled, Image.Resampling.BILINEAR)
        .crop((left, top, left + target[0], top + target[1]))
        for plane in light_of(picture)
    ]
    dump = read(save_image(tmp_path / "a.png", picture), "--resize", "{}x{}".format(*target))
    assert_light(dump, [[np.asarray(plane) for plane in expected]], atol=1e-6)


def test_resize_neither_aliases_nor_rings(tmp_path):
    stripes = np.tile(np.uint8([0, 255]), (200, 100))
    light = read(save_image(tmp_path / "a.png", stripes), "--resize", "23x23").light
    assert light[..., 1:-1] == pytest.approx(0.5, abs=0.01)
    spot = np.pad([[1.0]], 10)
    for size in "8x8", "50x50":
        assert read(save_npy(tmp_path, spot), "--resize", size).light.min() == 0


def test_crop_keeps_the_centre_after_resizing(tmp_path):
    picture = noise((21, 35, 3))
    path = save_image(tmp_path / "a.png", picture)
    assert_light(read(path, "--crop", "10x7"), [light_of(picture)[:, 7:14, 12:22]])
    resized = read(path, "--resize", "12x12").light
    assert_light(read(path, "--resize", "12x12", "--crop", "5x8"), resized[..., 2:10, 3:8])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--crop", "36x5"], "a.png is 35x21, too small for --crop 36x5"),
        (["--resize", "8x8", "--crop", "9x9"], "--resize is 8x8, too small"),
        (["--resize", "0x8"], "--resize"),
        (["--resize", "32768x32768"], "--resize"),
        (["--crop", "-1x8"], "--crop"),
        (["--white-level", "0"], "--white-level"),
        (["--max-luminance", "nan"], "--max-luminance"),
        (["--limit", "0"], "--limit"),
    ],
)
def test_bad_options(tmp_path, flags, words):
    assert_refused(save_image(tmp_path / "a.png", noise((21, 35, 3))), *flags, saying=[words])
