"""Real data sets, under $STRIATE_TEST_DATA."""

import gzip

import numpy as np
from outside_data import outside_data
from PIL import Image
from support import assert_light, assert_refused, light_of, read


def assert_matches_pillow(dump, folder):
    assert_light(dump, [light_of(Image.open(folder / file).convert("RGB")) for file in dump.files])


def test_mnist():
    folder = outside_data("mnist")
    images = gzip.decompress((folder / "t10k-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((folder / "t10k-labels-idx1-ubyte.gz").read_bytes())[8:]
    dump = read(folder / "t10k-images-idx3-ubyte.gz")
    assert_light(dump, np.frombuffer(images, "u1").reshape(-1, 1, 28, 28) / 255)
    assert dump.labels == list(labels)


def test_tiny_imagenet_validation():
    folder = outside_data("tiny-imagenet-200/val")
    lines = (folder / "val_annotations.txt").read_text().splitlines()
    class_of = {f"images/{line.split()[0]}": line.split()[1] for line in lines}
    dump = read(folder, "--limit", 400)
    assert dump.classes == sorted(set(class_of.values()))
    assert [dump.classes[label] for label in dump.labels] == [class_of[f] for f in dump.files]
    assert list(np.bincount(dump.labels)) == [2] * 200
    assert_matches_pillow(dump, folder)


def test_tiny_imagenet_training():
    folder = outside_data("tiny-imagenet-200/train")
    dump = read(folder, "--limit", 200)
    assert dump.classes == sorted(path.name for path in folder.iterdir())
    assert dump.labels == list(range(200))
    assert_matches_pillow(dump, folder)
    assert_refused(folder.parent, saying=["splits", "train, val"])
