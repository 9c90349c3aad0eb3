"""Runs dump_input and dump_tensors, and states the rules that several tests need."""

import json
import os
import struct
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image


@dataclass
class Dump:
    light: np.ndarray  # [frame, channel, y, x]
    decoding: str
    labelled: bool
    classes: list[str]
    files: list[str]
    pages: list[int]
    labels: list[int]
    skipped: list[str]


def run(path, *flags, tool="DUMP_INPUT"):
    """Whatever the input, there is a quiet success or one line of error."""
    command = [os.environ[tool], *map(str, (path, *flags))]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=120, check=False
    )
    assert done.returncode in (0, 1), f"{path} crashed: {done.stderr}"
    assert done.stderr.count("\n") == done.returncode, done.stderr
    return done


def read(path, *flags):
    with tempfile.NamedTemporaryFile() as raw:
        done = run(path, "--light", raw.name, *flags)
        assert done.returncode == 0, done.stderr
        light = np.fromfile(raw.name, np.float32)
    rows = {key: [] for key in ("shape", "decoding", "labelled", "class", "frame", "skipped")}
    for line in done.stdout.splitlines():
        key, *values = line.split("\t")
        rows[key].append(values)
    frames, *shape = map(int, rows["shape"][0])
    assert len(rows["frame"]) == frames or rows["skipped"]
    return Dump(
        light=light.reshape(len(rows["frame"]), *shape),
        decoding=rows["decoding"][0][0],
        labelled=rows["labelled"] == [["1"]],
        classes=[name for (name,) in rows["class"]],
        files=[name for name, _, _ in rows["frame"]],
        pages=[int(page) for _, page, _ in rows["frame"]],
        labels=[int(label) for _, _, label in rows["frame"]],
        skipped=[message for (message,) in rows["skipped"]],
    )


def assert_refused(path, *flags, saying, at_open=True):
    done = run(path, *flags)
    assert done.returncode == 1, "it was read"
    for words in saying:
        assert words in done.stderr
    assert not (at_open and "shape\t" in done.stdout), "it was refused only once work had started"


def assert_light(dump, expected, atol=1e-7):
    expected = np.asarray(expected, np.float64)
    assert dump.light.shape == expected.shape
    np.testing.assert_allclose(dump.light, expected, rtol=2e-7, atol=atol)


def load_safetensors(path):
    """The tensors and the metadata. bfloat16, which NumPy lacks, comes as uint16."""
    types = {"BOOL": "?", "U8": "u1", "I8": "i1", "I16": "i2", "I32": "i4", "I64": "i8"}
    types |= {"F16": "f2", "BF16": "u2", "F32": "f4", "F64": "f8"}
    data = Path(path).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata = header.pop("__metadata__", {})
    tensors = {}
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        tensors[name] = np.frombuffer(data[begin:end], types[entry["dtype"]]).reshape(
            entry["shape"]
        )
        assert begin % tensors[name].itemsize == 0, f"{name} is not aligned"
    return tensors, metadata


def tensors_of(path, *flags):
    with tempfile.TemporaryDirectory() as folder:
        done = run(path, f"{folder}/out", *flags, tool="DUMP_TENSORS")
        assert done.returncode == 0, done.stderr
        return load_safetensors(f"{folder}/out")


def tensors_refusal(path, *flags):
    with tempfile.TemporaryDirectory() as folder:
        done = run(path, f"{folder}/out", *flags, tool="DUMP_TENSORS")
    assert done.returncode == 1, "it was read"
    return done.stderr


def noise(shape, dtype=np.uint8, seed=0):
    """Values over an integer type's whole range, or from 0 to 1."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind == "f":
        return random.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype.newbyteorder("="), endpoint=True)
    return values.astype(dtype)


def unit(values):
    """Divided by the type's maximum."""
    values = np.asarray(values)
    return values.astype(float) / (np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1)


def srgb(values):
    """The decoding curve of IEC 61966-2-1."""
    return np.where(values <= 0.04045, values / 12.92, ((abs(values) + 0.055) / 1.055) ** 2.4)


def planes(picture):
    """[y, x] or [y, x, channel] to [channel, y, x]."""
    return np.moveaxis(np.atleast_3d(picture), 2, 0)


def light_of(picture):
    """An image's light by the default rule, as [channel, y, x]."""
    picture = np.asarray(picture)
    return planes(srgb(unit(picture)) if picture.itemsize == 1 else unit(picture))


def save_image(path, picture, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, **options)
    return path


def save_npy(folder, array):
    np.save(folder / "a.npy", array)
    return folder / "a.npy"


def idx_bytes(array):
    code = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}[array.dtype.str[1:]]
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def png_bytes(width, height, bits, colour_type, scanlines, interlaced=False):
    """For the kinds of PNG that Pillow does not write."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced)
    data = zlib.compress(b"".join(b"\0" + line for line in scanlines))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")
