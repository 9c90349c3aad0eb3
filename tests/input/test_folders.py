"""Which files of a folder are read, in what order, and with what labels."""

import os

import numpy as np
import pytest
import tifffile
from support import assert_light, assert_refused, light_of, noise, read, save_image


def fill(folder, names):
    """Writes a different PNG under each name, and returns their light."""
    pictures = [noise((6, 7), seed=seed) for seed in range(len(names))]
    for name, picture in zip(names, pictures, strict=True):
        save_image(folder / name, picture, format="PNG")
    return np.array([light_of(picture) for picture in pictures])


def test_natural_order_whatever_the_case(tmp_path):
    names = ["9.png", "a 1é.JPG", "frame01.png", "frame1.png", "Frame2.PNG", "frame10.TiFf"]
    names += [f"frame{10**30}.jpeg", "scan", "scan.001"]
    light = fill(tmp_path, names)
    dump = read(tmp_path, "--batch", 4)
    assert (dump.files, dump.labelled) == (names, False)
    assert_light(dump, light)


def test_clutter_is_ignored(tmp_path):
    fill(tmp_path, ["a.png", "._a.png", ".cache/b.png", "__MACOSX/a.png", "a.png.bak"])
    for name in "notes.txt", "README", "Thumbs.db":
        (tmp_path / name).write_text("not an image")
    (tmp_path / "empty.png").mkdir()
    os.mkfifo(tmp_path / "pipe.png")
    assert read(tmp_path).files == ["a.png"]


def test_no_images(tmp_path):
    assert_refused(tmp_path, saying=[str(tmp_path), "no PNG"])
    assert_refused(tmp_path / "absent", saying=["absent", "No such file"])


@pytest.mark.parametrize("name", ["b.bmp", "b.webp", "b.GIF", "b.tga"])
def test_unreadable_formats_are_not_dropped_silently(tmp_path, name):
    fill(tmp_path, ["a.png"])
    save_image(tmp_path / name, noise((6, 7)))
    assert_refused(tmp_path, saying=[name, "--skip-unreadable"])
    assert name in read(tmp_path, "--skip-unreadable").skipped[0]


@pytest.mark.parametrize(("grey", "colour"), [("a", "b"), ("b", "a")])
def test_grey_among_colour(tmp_path, grey, colour):
    pictures = {grey: noise((6, 7), "u2"), colour: noise((6, 7, 3))}
    for name, picture in pictures.items():
        save_image(tmp_path / f"{name}.png", picture)
    dump = read(tmp_path)
    assert_light(dump, [np.broadcast_to(light_of(pictures[name]), (3, 6, 7)) for name in "ab"])
    assert "8-bit" in dump.decoding
    assert "16-bit" in dump.decoding


def test_mixed_sizes(tmp_path):
    big, small = noise((10, 12)), noise((6, 8))
    save_image(tmp_path / "big.png", big)
    save_image(tmp_path / "small.png", small)
    words = ["big.png is 12x10", "small.png is 8x6", "--resize WxH", "--crop WxH"]
    assert_refused(tmp_path, saying=words)
    assert_refused(tmp_path, "--crop", "9x6", saying=["small.png is 8x6"])
    assert_light(read(tmp_path, "--crop", "8x6"), [light_of(big[2:8, 2:10]), light_of(small)])
    assert read(tmp_path, "--resize", "5x4").light.shape == (2, 1, 4, 5)


def test_stacks_among_images(tmp_path):
    fill(tmp_path, ["a.png", "c.png"])
    tifffile.imwrite(tmp_path / "b.tif", noise((2, 6, 7)))
    dump = read(tmp_path)
    assert (dump.files, dump.pages) == (["a.png", "b.tif", "b.tif", "c.png"], [0, 0, 1, 0])
    assert read(tmp_path, "--limit", 2).files == ["a.png", "b.tif"]


@pytest.mark.parametrize("wrapper", ["", "download/unpacked/"])
def test_class_folders(tmp_path, wrapper):
    names = ["loose.png", "c2/z.png", "c2/deep/er/a.png", "c10/images/a.png", "train/a.png"]
    names = [wrapper + name for name in names]
    light = fill(tmp_path, names)
    (tmp_path / "annotations").mkdir()
    dump = read(tmp_path)
    assert (dump.files, dump.labels) == (names, [-1, 0, 0, 1, 2])
    assert (dump.labelled, dump.classes) == (True, ["c2", "c10", "train"])
    assert_light(dump, light)


def test_one_subfolder_is_not_a_class(tmp_path):
    fill(tmp_path, ["a.png", "more/b.png"])
    dump = read(tmp_path)
    assert (dump.labelled, dump.labels) == (False, [-1, -1])


def test_limit_is_spread_over_classes(tmp_path):
    fill(
        tmp_path,
        [f"{name}/{i}.png" for name, n in [("a", 5), ("b", 1), ("c", 5)] for i in range(n)],
    )
    expected = ["a/0.png", "a/1.png", "a/2.png", "b/0.png", "c/0.png", "c/1.png"]
    assert read(tmp_path, "--limit", 6).files == expected


def test_validation_annotations(tmp_path):
    fill(tmp_path, [f"images/val_{i}.JPEG" for i in (0, 2, 10)])
    lines = [
        "val_10.JPEG\tn07\t0\t1",
        "val_0.JPEG\tn09\t0\t1",
        "val_2.JPEG\tn07",
        "val_3.JPEG\tn01",
    ]
    (tmp_path / "val_annotations.txt").write_text("\r\n".join(lines))
    for folder in tmp_path, tmp_path / "images":
        dump = read(folder)
        assert (dump.classes, dump.labels) == (["n01", "n07", "n09"], [2, 1, 1])
    (tmp_path / "val_annotations.txt").write_text("\n".join(lines[1:]))
    assert_refused(tmp_path, saying=["val_annotations.txt", "val_10.JPEG"])


@pytest.mark.parametrize(
    "splits", [["test", "train", "val"], ["extra", "Test", "Train"], ["train2017", "val2017"]]
)
def test_splits_are_not_classes(tmp_path, splits):
    fill(tmp_path, [f"{split}/cat/a.png" for split in splits])
    assert_refused(tmp_path, saying=["splits", f"such as {tmp_path / splits[-1]}"])


@pytest.mark.parametrize("classes", [["bullet_train", "cat", "test_tube"], ["test1", "test2"]])
def test_classes_are_not_splits(tmp_path, classes):
    fill(tmp_path, [f"{name}/a.png" for name in classes])
    assert read(tmp_path).classes == classes


def test_links_are_followed_but_not_in_loops(tmp_path):
    fill(tmp_path, ["root/a/1.png", "root/b/1.png", "elsewhere/1.png"])
    links = {"a/root": "..", "a/up": "../..", "a/b": "../b", "a/self": "self", "alias": "b"}
    links |= {"c": "../elsewhere", "b/2.png": "1.png"}
    for link, target in links.items():
        (tmp_path / "root" / link).symlink_to(target)
    assert read(tmp_path / "root").files == ["a/1.png", "b/1.png", "b/2.png", "c/1.png"]
    (tmp_path / "root/a/broken.png").symlink_to("absent.png")
    assert_refused(tmp_path / "root", saying=["broken.png", "No such file"])


@pytest.mark.parametrize("threads", [1, 4])
def test_corrupt_files_among_many(tmp_path, threads):
    names = [f"{i % 2}/{i}.png" for i in [*range(0, 1200, 2), *range(1, 1200, 2)]]
    light = fill(tmp_path, names)
    in_pixels, in_header = [0, 63, 64, 1199], [700]
    for i in in_pixels:
        (tmp_path / names[i]).write_bytes((tmp_path / names[i]).read_bytes()[:60])
    assert_refused(tmp_path, "--threads", threads, saying=["0/0.png", "truncated"], at_open=False)
    (tmp_path / names[700]).write_bytes(b"")
    assert_refused(tmp_path, "--threads", threads, saying=[names[700], "empty"])

    dump = read(tmp_path, "--skip-unreadable", "--batch", 64, "--threads", threads)
    kept = [i for i in range(1200) if i not in in_pixels + in_header]
    assert (dump.files, dump.labels) == ([names[i] for i in kept], [i // 600 for i in kept])
    assert_light(dump, light[kept])
    for i, message in zip(in_header + in_pixels, dump.skipped, strict=True):
        assert names[i] in message


def test_nothing_left_after_skipping(tmp_path):
    (tmp_path / "a.png").write_text("<html>404</html>")
    assert_refused(tmp_path, "--skip-unreadable", saying=["none of its images"])


def test_a_scan_can_be_cancelled(tmp_path):
    fill(tmp_path, ["a.png"])
    assert_refused(tmp_path, "--cancel", "--skip-unreadable", saying=["cancelled"])
