"""The whole job, from JPEG files to an HDF5 file, against script.py."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import torch
from native import BUILD, PROGRAM
from PIL import Image
from timing import require_agreement, row


def write_images(folder: Path, count: int, size: int) -> None:
    """Smooth noise, which compresses about as photographs do."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for i in range(count):
        coarse = Image.fromarray(random.integers(0, 256, (size // 4, size // 4, 3), np.uint8))
        coarse.resize((size, size)).save(folder / f"{i:06}.jpg")


def run(command: list[str | Path], output: Path) -> tuple[float, str]:
    """The command's seconds and what it printed. No earlier output is still on its way to disk."""
    output.unlink(missing_ok=True)
    os.sync()
    start = time.perf_counter()
    printed = subprocess.run([*command, output], check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, printed


def last_frame(path: Path) -> torch.Tensor:
    """With the channels in order of their means, since the tuned bank has an order of its own."""
    with h5py.File(path) as file:
        frame = torch.from_numpy(file["v1/response"][-1])
    return frame if len(frame) == 8 else frame.mean((1, 2)).sort().values


def simulate(preset: str, count: int, size: int) -> None:
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        images, output, model = (
            Path(scratch) / name for name in ("images", "out.h5", "model.toml")
        )
        write_images(images, count, size)
        ours: list[str | Path] = [PROGRAM, "simulate", preset, images, "--device", "cpu", "-o"]
        own_time = statistics.median(run(ours, output)[0] for _ in range(3))
        result = last_frame(output)
        model.write_bytes(subprocess.check_output([PROGRAM, "model", output]))

        script = Path(__file__).with_name("script.py")
        theirs: list[str | Path] = [
            sys.executable,
            script,
            preset if preset == "fioresi" else model,
        ]
        runs = [run([*theirs, images], output) for _ in range(3)]
        require_agreement("script.py", last_frame(output), result)
        times = {
            "script, after its imports": statistics.median(float(printed) for _, printed in runs),
            "whole script": statistics.median(whole for whole, _ in runs),
        }
        row(f"`{preset}`, {count} × {size}², {output.stat().st_size / 1e6:.1f} MB", own_time, times)
