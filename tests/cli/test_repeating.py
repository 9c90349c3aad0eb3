"""A result depends on the model, the input, the seed and the trial, and on nothing else."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from program import assert_same_data, model, noise, noise_bytes, npy, output_of, png


@pytest.mark.parametrize("preset", ["vonenet-224", "fioresi", "macaque-m"])
@pytest.mark.parametrize("drawn", [False, True])
def test_batches_and_threads_change_no_bit(sim, preset, drawn):
    source = "noise:size=29x23,frames=7" if drawn else npy(noise(7, 23, 29, 3))
    first = sim(preset, source)
    for batch, threads in (1, 1), (2, 3), (5, 2), (64, 5):
        assert_same_data(sim(preset, source, "--batch", batch, "--threads", threads), first)


def test_seeds_draw_cells_and_trials_draw_noise(sim):
    def respond(*flags):
        result = sim("vonenet-224", "grating:size=16,frames=2", "--record", "v1_mean,v1", *flags)
        return result["v1_mean/response"], result["v1/response"]

    mean, noisy = respond("--seed", 0)
    np.testing.assert_array_equal(respond()[1], noisy)
    np.testing.assert_array_equal(mean[0], mean[1])
    assert (noisy[0] != noisy[1]).mean() > 0.5
    assert (respond("--seed", 1)[0] != mean).mean() > 0.5
    other_mean, other_noisy = respond("--trial", 1)
    np.testing.assert_array_equal(other_mean, mean)
    assert (other_noisy != noisy).mean() > 0.5


def test_a_seed_of_0_overrides_the_model(sim):
    def respond(seed, *flags):
        return sim(model({"kind": "noise"}, seed=seed), "uniform:size=16", *flags)["noise/response"]

    np.testing.assert_array_equal(respond(5, "--seed", 0), respond(0))
    assert (respond(5) != respond(0)).mean() > 0.5
    assert (respond(2**63 - 1) != respond(2**63 - 2)).mean() > 0.5


@pytest.mark.parametrize("preset", ["vonenet-224", "fioresi", "macaque-opponent", None])
def test_a_response_file_is_enough_to_run_it_again(sim, preset):
    weights = npy(noise(5, 7).astype(float) / 3, "weights.npy")
    path = model({"kind": "kernel", "weights": weights}, {"kind": "noise"})
    image = png(noise_bytes(20, 30, 3))
    first = sim(preset or path, image, "--seed", 11, "--ppd", 41.3, "--encoding", 1.8)
    Path(weights).unlink()
    Path(path).unlink()
    Path("out.h5").rename("first.h5")
    again = sim("first.h5", image)
    assert_same_data(again, first)
    assert again["@model"] == first["@model"] == output_of("model", "first.h5")


def test_the_stored_options_are_the_other_flags(sim):
    flags = "--white-level 200 --max-luminance 80 --resize 30x20 --crop 24x18 --limit 2 --fps 30"
    flags += " --axes fyxc --trial 4 --record v1_mean,v1 --channels 3-5 --pool 2 --half --compress"
    first = sim("vonenet-224", npy(noise_bytes(3, 40, 60, 3)), *flags.split(), "--positions=-0.1,0")
    Path("out.h5").rename("first.h5")
    options = tomllib.loads(first["@options"]).items()
    stored = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options]
    assert_same_data(sim("first.h5", first["@input"], *stored), first)
