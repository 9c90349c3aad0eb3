"""Stimuli as INPUT."""

import numpy as np
import pytest
from program import (
    IDENTITY,
    assert_close,
    assert_same_data,
    degrees,
    model,
    noise_bytes,
    png,
    simulate,
)


def test_sweeps_give_every_combination_with_the_last_fastest(sim):
    source = "grating:size=31x20,frequency=[1, 2.5],contrast=0.4,orientation=[0,0.5,2],frames=2"
    result = sim(model(IDENTITY), source, "--batch", 5)
    frequency, along = np.repeat([1, 2.5], 6), np.tile(np.repeat([0, 0.5, 2], 2), 2)
    np.testing.assert_array_equal(result["out/stimulus_frequency"], frequency)
    np.testing.assert_array_equal(result["out/stimulus_orientation"], along)
    x, y = degrees(31)[None, :], -degrees(20)[:, None]
    for frame, f, theta in zip(result["out/response"], frequency, along, strict=True):
        across = -x * np.sin(theta) + y * np.cos(theta)
        assert_close(frame[0], 0.5 * (1 + 0.4 * np.cos(2 * np.pi * f * across)), 1e-6)


def test_a_spot_has_its_area_and_its_place(sim):
    result = sim(model(IDENTITY), "spot:size=64,diameter=0.7,x=0.3,y=0.5,background=0")
    light = result["out/response"][0, 0].astype(float)
    assert light.sum() / 32**2 == pytest.approx(np.pi * 0.35**2, rel=1e-5)
    assert np.average(result["out/x"], weights=light.sum(0)) == pytest.approx(0.3, abs=1e-4)
    assert np.average(result["out/y"], weights=light.sum(1)) == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    "kind",
    [
        "grating",
        "patch",
        "spot",
        "annulus",
        "bar",
        "edge",
        "uniform",
        "noise",
        "fig2",
        "fig3",
        "scene",
    ],
)
def test_the_stored_input_names_the_same_stimulus(kind):
    first = simulate(model(IDENTITY), f"{kind}:size=50x40,frames=2", "--ppd", 4)
    assert first["out/response"].shape == (2, 3 if kind == "scene" else 1, 40, 50)
    assert_same_data(simulate("model.toml", first["@input"], "--ppd", 4), first)


def test_limit_and_luminance_apply():
    result = simulate(
        model(IDENTITY), "uniform:size=1,frames=9", "--limit", 2, "--max-luminance", 80
    )
    assert result["out/response"].ravel().tolist() == [40, 40]


def test_a_folder_comes_before_a_stimulus_of_its_name():
    png(noise_bytes(5, 6), "noise/a.png")
    assert simulate(model(IDENTITY), "noise")["out/file"].tolist() == ["a.png"]
