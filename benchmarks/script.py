"""What `striate simulate` replaces: Pillow, PyTorch and h5py, in batches.

script.py fioresi|VONENET.toml INPUT OUT.h5 prints the seconds that it took after its imports.
"""

import sys
import time
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import baselines
import h5py
import numpy as np
import torch
from PIL import Image
from torch import Tensor

Model = Callable[[Tensor], dict[str, Tensor]]


def fioresi(size: tuple[int, int]) -> Model:
    stored = torch.arange(256) / 255
    light = torch.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    luminance = torch.tensor([0.2126, 0.7152, 0.0722])
    ganglion = baselines.torch_fft(baselines.disc_annulus(8) / 32**2, size)
    taps = baselines.gaussian(1.6)
    lgn = baselines.torch_fft(torch.outer(taps, taps), size)

    def apply(pixels: Tensor) -> dict[str, Tensor]:
        maps = baselines.orientation(
            lgn(ganglion((light[pixels.int()] @ luminance)[:, None])), ppd=32
        )
        return dict(zip(("response", "theta", "magnitude", "curvature"), maps, strict=True))

    return apply


def vonenet(model_file: Path) -> Model:
    model = tomllib.loads(model_file.read_text())
    stage = model["stage"][-1]
    cells = torch.tensor(stage["cells"])
    bank = baselines.Bank(cells, model["pixels_per_degree"], stage["stride"], stage["gain"])

    def apply(pixels: Tensor) -> dict[str, Tensor]:
        images = pixels.permute(0, 3, 1, 2).contiguous() / 127.5 - 1
        return {"response": bank.tuned(images, True, torch.float32)}

    return apply


def read(path: Path) -> Tensor:
    return torch.from_numpy(np.array(Image.open(path).convert("RGB")))


def main(name: str, source: Path, output: Path) -> None:
    paths = sorted(source.iterdir()) if source.is_dir() else [source]
    with h5py.File(output, "w") as file, ThreadPoolExecutor(2) as readers:
        width, height = Image.open(paths[0]).size
        model = fioresi((height, width)) if name == "fioresi" else vonenet(Path(name))
        batch = 64 if name == "fioresi" else 8
        for first in range(0, len(paths), batch):
            pixels = torch.stack(list(readers.map(read, paths[first : first + batch])))
            for key, values in model(pixels).items():
                dataset = file.require_dataset(f"v1/{key}", (len(paths), *values.shape[1:]), "f4")
                dataset[first : first + batch] = values.numpy()


if __name__ == "__main__":
    baselines.keep_freed_memory()
    start = time.perf_counter()
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    print(time.perf_counter() - start)
