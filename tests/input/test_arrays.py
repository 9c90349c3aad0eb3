""".npy, HDF5 and IDX files."""

import gzip

import h5py
import numpy as np
import pytest
from support import assert_light, assert_refused, idx_bytes, noise, read, save_npy, unit

DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
FRAMES = (5, 6, 7)


def save_hdf5(folder, datasets, **options):
    with h5py.File(folder / "a.h5", "w") as file:
        for name, values in datasets.items():
            file.create_dataset(name, data=values, **options)
    return folder / "a.h5"


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("byte_order", "<>")
def test_types_are_linear(tmp_path, dtype, byte_order):
    array = noise(FRAMES, byte_order + dtype)
    for path in save_npy(tmp_path, array), save_hdf5(tmp_path, {"frames": array}):
        dump = read(path, "--batch", 2)
        assert_light(dump, unit(array)[:, None])
        assert (dump.files, dump.pages, dump.labelled) == ([path.name] * 5, [*range(5)], False)


def test_every_finite_half(tmp_path):
    halves = np.arange(2**16, dtype="u2").view("f2")
    array = halves[np.isfinite(halves)].reshape(-1, 256)
    np.testing.assert_array_equal(read(save_npy(tmp_path, array)).light[0, 0], array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tmp_path, version):
    with open(tmp_path / "a.npy", "wb") as file:
        np.lib.format.write_array(file, noise(FRAMES), version)
    assert_light(read(tmp_path / "a.npy"), unit(noise(FRAMES))[:, None])


@pytest.mark.parametrize(
    ("dtype", "word"), [("O", "objects"), ("c8", "complex"), ("u1,f4", "structured"), ("U3", "U3")]
)
def test_types_that_are_not_light(tmp_path, dtype, word):
    assert_refused(save_npy(tmp_path, np.zeros(FRAMES, dtype)), saying=["a.npy", word])


def test_npz(tmp_path):
    np.savez(tmp_path / "a.npz", noise(FRAMES))
    assert_refused(tmp_path / "a.npz", saying=[".npz", "unzip"])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "flag", "meaning"),
    [
        ((6, 7), "", "yx"),
        ((6, 3), "", "yx"),
        ((3, 6, 7), "", "fyx"),
        ((5, 4, 4), "", "fyx"),
        ((6, 7, 3), "", "yxc"),
        ((6, 7, 1), "", "yxc"),
        ((5, 2, 6, 7), "", "fcyx"),
        ((5, 6, 7, 3), "", "fyxc"),
        ((5, 6, 7, 1), "", "fyxc"),
        ((5, 6, 3), "frame,y,x", "fyx"),
        ((3, 6, 7), "channel, y, x", "cyx"),
        ((5, 6, 7, 4), "frame,y,x,channel", "fyxc"),
        ((5, 6, 7, 2), "NHWC", "fyxc"),
        ((6, 7, 3, 5), "yxcf", "yxcf"),
        ((7, 5, 6), "xfy", "xfy"),
    ],
)
def test_axes(tmp_path, order, shape, flag, meaning):
    array = np.asarray(noise(shape, "u2"), order=order)
    missing = "".join(axis for axis in "fc" if axis not in meaning)
    expected = np.einsum(f"{missing}{meaning}->fcyx", array.reshape((1,) * len(missing) + shape))
    for path in save_npy(tmp_path, array), save_hdf5(tmp_path, {"frames": array}):
        assert_light(read(path, "--axes", flag), unit(expected))


@pytest.mark.parametrize(
    ("shape", "flag", "words"),
    [
        ((8, 9, 4), "", "--axes y,x,channel"),
        ((5, 8, 9, 2), "", "--axes frame,y,x,channel"),
        ((8, 9, 3, 20), "", "--axes y,x,channel,frame"),
        ((), "", "2 to 4 axes"),
        ((9,), "", "[9]"),
        ((2, 2, 2, 8, 8), "", "2 to 4 axes"),
        ((0, 8, 9), "", "empty"),
        (FRAMES, "yx", "names 2 axes"),
        (FRAMES, "fyy", "y and x once"),
        (FRAMES, "frames,y,x", "did you mean 'frame'"),
    ],
)
def test_shapes_that_need_a_word(tmp_path, shape, flag, words):
    assert_refused(save_npy(tmp_path, noise(shape)), "--axes", flag, saying=["a.npy", words])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(100, 200, 150), (9000, 17, 19)])
def test_arrays_larger_than_is_read_at_once(tmp_path, order, shape):
    array = np.asarray(noise(shape, "f4"), order=order)
    dump = read(save_npy(tmp_path, array), "--batch", 37, "--threads", 3)
    np.testing.assert_array_equal(dump.light[:, 0], array)


def test_compressed_hdf5(tmp_path):
    array = noise((3000, 24, 25), "f4")
    path = save_hdf5(tmp_path, {"a/b": array}, chunks=(700, 8, 8), compression="gzip")
    np.testing.assert_array_equal(read(path).light[:, 0], array)


def test_hdf5_filter_that_only_h5py_has(tmp_path):
    path = save_hdf5(tmp_path, {"frames": np.zeros(FRAMES)}, compression="lzf")
    assert_refused(path, saying=["a.h5", "lzf"])


def test_hdf5_after_a_user_block(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["frames"] = noise(FRAMES)
    assert_light(read(tmp_path / "a.mat"), unit(noise(FRAMES))[:, None])


def test_hdf5_with_several_data_sets(tmp_path):
    train, test = noise(FRAMES), noise((2, 6, 7), seed=1)
    path = save_hdf5(
        tmp_path,
        {"train/x": train, "train/labels": [4, 3, 2, 1, 0], "test/x": test, "test/label": [7, 9]},
    )
    assert_refused(path, saying=["a.h5", "--dataset", "train/x [5, 6, 7]", "test/x [2, 6, 7]"])
    assert_refused(path, "--dataset", "trian/x", saying=["a.h5", "did you mean 'train/x'"])
    assert read(path, "--dataset", "train/x").labels == [4, 3, 2, 1, 0]
    dump = read(path, "--dataset", "/test/x")
    assert_light(dump, unit(test)[:, None])
    assert (dump.labelled, dump.labels, dump.classes) == (True, [7, 9], [])


@pytest.mark.parametrize("labels", [[1, 2], np.ones(5), [b"cat"] * 5, np.ones((5, 1), int)])
def test_hdf5_data_that_are_neither_frames_nor_labels(tmp_path, labels):
    path = save_hdf5(tmp_path, {"x": noise(FRAMES), "labels": labels, "rate": 60, "note": "hello"})
    assert not read(path).labelled


def test_hdf5_without_frames(tmp_path):
    path = save_hdf5(tmp_path, {"time": np.arange(5.0), "z": np.ones(FRAMES, complex)})
    assert_refused(path, saying=["a.h5", "no data set"])
    assert_refused(path, "--dataset", "z", saying=["a.h5", "real numbers"])


def test_limit_is_spread_over_labels(tmp_path):
    array = noise((9, 6, 7))
    path = save_hdf5(tmp_path, {"x": array, "labels": [0, 0, 0, 0, 5, 2, 2, 2, 2]})
    dump = read(path, "--limit", 5)
    assert (dump.pages, dump.labels) == ([0, 1, 4, 5, 6], [0, 0, 5, 2, 2])
    assert_light(dump, unit(array)[dump.pages, None])
    assert read(save_npy(tmp_path, array), "--limit", 2).pages == [0, 1]
    assert len(read(path, "--limit", 99).pages) == 9


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx(tmp_path, dtype, pack):
    array = noise(FRAMES, dtype)
    (tmp_path / "frames").write_bytes(pack(idx_bytes(array)))
    assert_light(read(tmp_path / "frames"), unit(array)[:, None])


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
        ("t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte.gz"),
        ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte"),
        ("train-images.idx3-ubyte", "train-labels.idx1-ubyte"),
    ],
)
def test_idx_labels(tmp_path, images, labels):
    def save(name, array):
        pack = gzip.compress if name.endswith(".gz") else bytes
        (tmp_path / name).write_bytes(pack(idx_bytes(array)))

    save(images, noise(FRAMES))
    save(labels, np.uint8([3, 1, 4, 1, 200]))
    assert read(tmp_path / images).labels == [3, 1, 4, 1, 200]
    assert_refused(tmp_path / labels, saying=[labels, "pass the images file"])
    assert_refused(tmp_path, saying=["pass the file"])
    save(labels, np.uint8([3, 1]))
    assert_refused(tmp_path / images, saying=[labels, "5 integers"])


def test_flags_that_do_not_apply(tmp_path):
    assert_refused(save_npy(tmp_path, noise(FRAMES)), "--dataset", "x", saying=["only to HDF5"])
    assert_refused(tmp_path, "--axes", "fyx", saying=["--axes applies only"])
