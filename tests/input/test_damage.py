"""Damaged files give one line that names them, and never a crash or made-up pixels."""

import gzip
import random
import struct

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from support import (
    assert_light,
    assert_refused,
    idx_bytes,
    light_of,
    noise,
    png_bytes,
    read,
    run,
    save_image,
)

PICTURE, STACK = noise((24, 20, 3)), noise((5, 24, 20), "u2")


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=STACK, compression="gzip")
        file["labels"] = np.arange(5)


def write_rotated_jpeg(path):
    exif = Image.Exif()
    exif[274] = 6
    save_image(path, PICTURE, exif=exif)


WRITERS = {
    "colour.png": lambda path: save_image(path, PICTURE),
    "palette.png": lambda path: Image.fromarray(PICTURE).quantize(9).save(path, transparency=2),
    "rotated.jpg": write_rotated_jpeg,
    "progressive.jpg": lambda path: save_image(path, PICTURE, progressive=True),
    "stack.tif": lambda path: tifffile.imwrite(path, STACK, compression="zlib", metadata=None),
    "tiled.tif": lambda path: tifffile.imwrite(path, PICTURE, tile=(16, 16)),
    "palette.tif": lambda path: Image.fromarray(PICTURE).quantize(9).save(path),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(STACK)),
    "frames.h5": write_hdf5,
    "plain.mat": lambda path: savemat(path, {"x": STACK}),
    "packed.mat": lambda path: savemat(path, {"x": STACK}, do_compression=True),
    "frames.idx": lambda path: path.write_bytes(idx_bytes(STACK.astype("f4"))),
    "frames.idx.gz": lambda path: path.write_bytes(gzip.compress(idx_bytes(PICTURE), mtime=0)),
}


@pytest.fixture(params=WRITERS)
def sample(request, tmp_path):
    path = tmp_path / request.param
    WRITERS[request.param](path)
    assert run(path).returncode == 0
    return path


def test_truncation_is_an_error(sample):
    whole = sample.read_bytes()
    size_shows_it = sample.suffix in (".npy", ".idx", ".h5", ".mat", ".tif")
    for length in [0, 3, 11, *range(40, len(whole), len(whole) // 12), len(whole) - 1]:
        sample.write_bytes(whole[:length])
        assert_refused(sample, saying=[sample.name], at_open=size_shows_it)


def test_mutation_never_crashes(sample):
    whole = sample.read_bytes()
    dice = random.Random(0)
    for _ in range(40):
        mutant = bytearray(whole)
        for _ in range(dice.randint(1, 3)):
            reach = dice.choice([32, 256, len(whole)])  # headers matter most
            mutant[dice.randrange(min(reach, len(whole)))] = dice.choice(
                [0, 255, dice.randrange(256)]
            )
        sample.write_bytes(mutant)
        done = run(sample, "--crop", "8x8", "--limit", 8)
        assert done.returncode == 0 or sample.name in done.stderr


def test_jpeg_that_ends_early_is_not_filled_with_grey(tmp_path):
    path = save_image(tmp_path / "a.jpg", PICTURE)
    path.write_bytes(path.read_bytes()[:-100] + b"\xff\xd9")
    assert_refused(path, saying=["a.jpg", "premature end"], at_open=False)


def test_jpeg_with_padding_is_not_damaged(tmp_path):
    path = save_image(tmp_path / "a.jpg", PICTURE)
    expected = light_of(Image.open(path))
    path.write_bytes(path.read_bytes()[:-2] + bytes(40) + b"\xff\xd9 and a trailer")
    assert_light(read(path), [expected])


def test_gzip_checksum(tmp_path):
    packed = bytearray(gzip.compress(idx_bytes(noise((2000, 28, 28))), compresslevel=0))
    packed[len(packed) // 2] ^= 1
    (tmp_path / "a.gz").write_bytes(packed)
    assert_refused(tmp_path / "a.gz", saying=["a.gz", "damaged"], at_open=False)


@pytest.mark.parametrize(("side", "words"), [(60000, "32768"), (20000, "truncated")])
def test_absurd_image_headers(tmp_path, side, words):
    (tmp_path / "a.png").write_bytes(png_bytes(side, side, 8, 0, [b"\0"]))

    jpeg = bytearray(save_image(tmp_path / "a.jpg", PICTURE).read_bytes())
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, side, side)
    (tmp_path / "a.jpg").write_bytes(jpeg)

    tifffile.imwrite(tmp_path / "a.tif", PICTURE)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in "ImageWidth", "ImageLength", "RowsPerStrip":
            tiff.pages[0].tags[tag].overwrite(side)

    for path in tmp_path.iterdir():
        assert_refused(path, saying=[path.name, words])


@pytest.mark.parametrize("shape", [(10**9, 64, 64), (2**40, 2**40, 2**40), (-5, 8, 8), (10**30, 8)])
def test_absurd_npy_headers(tmp_path, shape):
    with open(tmp_path / "a.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert_refused(tmp_path / "a.npy", saying=["a.npy", "header"])


@pytest.mark.parametrize(
    ("shape", "words"), [((2, 40000, 40000), "32768"), ((2, 9, 20000, 20000), "2147483647")]
)
def test_absurd_hdf5_frames(tmp_path, shape, words):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", shape, "u1", chunks=True)
    assert_refused(tmp_path / "a.h5", saying=["a.h5", words])
