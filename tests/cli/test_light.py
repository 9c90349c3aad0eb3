"""Stored pixels become light, by the rule that is printed and stored."""

import numpy as np
import pytest
import tifffile
from program import (
    IDENTITY,
    LUMINANCE,
    assert_close,
    from_srgb,
    model,
    noise_bytes,
    npy,
    output_of,
    png,
    simulate,
)


def test_a_grating_keeps_its_contrast_only_if_it_is_read_as_it_was_stored(sim):
    light = 0.5 + 0.25 * np.cos(2 * np.pi * np.arange(64) / 16) * np.ones((4, 1))
    image = png(np.round(255 * (1.055 * light ** (1 / 2.4) - 0.055)).astype(np.uint8))

    def contrast(*flags):
        seen = sim(model(IDENTITY), image, *flags)["out/response"]
        return np.ptp(seen) / (seen.max() + seen.min())

    assert contrast() == pytest.approx(0.5, abs=0.005)
    assert contrast("--encoding", "linear") == pytest.approx(0.24, abs=0.005)


@pytest.mark.parametrize(
    ("heading", "flags", "decode", "word"),
    [
        ({}, [], from_srgb, "sRGB"),
        ({"encoding": "linear"}, [], lambda v: v, "linear"),
        ({"encoding": 2.2}, [], lambda v: v**2.2, "2.2"),
        ({"encoding": "linear"}, ["--encoding", "srgb"], from_srgb, "sRGB"),
        ({"encoding": "srgb"}, ["--encoding", "2"], lambda v: v**2, "gamma"),
        ({}, ["--max-luminance", 80], lambda v: 80 * from_srgb(v), "80"),
    ],
)
def test_the_flag_comes_before_the_model_and_the_model_before_the_type(
    sim, heading, flags, decode, word
):
    pixels = noise_bytes(9, 31)
    arguments = model(IDENTITY, **heading), png(pixels), *flags
    result = sim(*arguments)
    np.testing.assert_allclose(result["out/response"][0, 0], decode(pixels / 255), rtol=1e-6)
    assert word in result["@encoding"]
    assert result["@encoding"] in output_of("simulate", *arguments, "--dry-run")


def test_arrays_and_deep_images_are_linear():
    pixels = noise_bytes(9, 31)
    tifffile.imwrite("in.tif", pixels.astype(np.uint16) * 257)
    for source in npy(pixels), "in.tif":
        assert_close(simulate(model(IDENTITY), source)["out/response"][0, 0], pixels / 255, 1e-7)


def test_grey_is_luminance(sim):
    pixels = noise_bytes(9, 31, 3)
    grey = sim("fioresi", png(pixels), "--record", "retina")["retina/response"]
    assert_close(grey[0, 0], from_srgb(pixels / 255) @ LUMINANCE, 3e-7)


def test_firing_rates_follow_contrast_and_not_luminance(sim):
    image = png(noise_bytes(40, 50, 3))
    rates = sim("macaque-p", image)["ganglion/response"]
    assert rates.max() > 10
    assert_close(sim("macaque-p", image, "--max-luminance", 80)["ganglion/response"], rates, 1e-3)
