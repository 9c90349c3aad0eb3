"""PNG, JPEG and TIFF files."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from support import (
    assert_light,
    assert_refused,
    light_of,
    noise,
    planes,
    png_bytes,
    read,
    save_image,
    srgb,
    unit,
)

GREY, COLOUR = (21, 35), (21, 35, 3)
ORIENTATION_TAG = 274


def over_mid_grey(light, alpha):
    return unit(alpha) * light + (1 - unit(alpha)) * 0.5


def paletted(colours):
    image = Image.fromarray(noise(GREY) % np.uint16(len(colours))).convert("L")
    image.putpalette(colours.tobytes())
    return image


@pytest.mark.parametrize(
    ("shape", "dtype"), [(GREY, "u1"), (COLOUR, "u1"), (GREY, "u2"), (GREY, "?"), ((1, 1), "u1")]
)
def test_png(tmp_path, shape, dtype):
    picture = noise(shape, dtype)
    dump = read(save_image(tmp_path / "a.png", picture))
    assert_light(dump, [light_of(picture)])
    assert (dump.files, dump.pages, dump.labels, dump.labelled) == (["a.png"], [0], [-1], False)


@pytest.mark.parametrize("bits", [2, 4])
def test_png_of_few_bits(tmp_path, bits):
    picture = noise(GREY) >> (8 - bits)
    rows = [np.packbits(np.unpackbits(row[:, None], 1)[:, -bits:]).tobytes() for row in picture]
    (tmp_path / "a.png").write_bytes(png_bytes(35, 21, bits, 0, rows))
    assert_light(read(tmp_path / "a.png"), [[srgb(picture / (2**bits - 1))]])


def test_interlaced_png_of_16_bit_colour_and_alpha(tmp_path):
    picture = noise((21, 35, 4), ">u2")
    adam7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    adam7 += [(1, 2, 0, 1)]
    rows = [row.tobytes() for y, dy, x, dx in adam7 for row in picture[y::dy, x::dx]]
    (tmp_path / "a.png").write_bytes(png_bytes(35, 21, 16, 6, rows, interlaced=True))
    expected = over_mid_grey(light_of(picture[..., :3]), picture[..., 3])
    assert_light(read(tmp_path / "a.png"), [expected])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("entries", [2, 16, 256])
def test_palette(tmp_path, name, entries):
    for mode, colours in [("RGB", noise((entries, 3))), ("L", noise(entries).repeat(3))]:
        image = paletted(colours.reshape(-1, 3))
        image.save(tmp_path / name)
        assert_light(read(tmp_path / name), [light_of(image.convert(mode))])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_alpha_shows_mid_grey(tmp_path, name, channels):
    picture = noise((*GREY, channels + 1))
    dump = read(save_image(tmp_path / name, picture))
    assert_light(dump, [over_mid_grey(light_of(picture[..., :-1]), picture[..., -1])])
    assert "mid-grey" in dump.decoding

    picture[..., -1] = 255
    opaque = read(save_image(tmp_path / name, picture))
    plain = read(save_image(tmp_path / name, picture[..., :-1].squeeze()))
    np.testing.assert_array_equal(opaque.light, plain.light)


@pytest.mark.parametrize(
    ("image", "transparency", "channels"),
    [
        (paletted(noise((16, 3))), noise(16, seed=1).tobytes(), 3),
        (paletted(noise((16, 1)).repeat(3, 1)), noise(16, seed=1).tobytes(), 1),
        (Image.fromarray(noise(GREY) & 192), 64, 1),
        (Image.fromarray(noise(COLOUR) & 128), (128, 0, 128), 3),
    ],
    ids=["palette", "grey palette", "grey", "colour"],
)
def test_png_transparency_chunk(tmp_path, image, transparency, channels):
    image.save(tmp_path / "a.png", transparency=transparency)
    rgba = np.asarray(Image.open(tmp_path / "a.png").convert("RGBA"))
    expected = over_mid_grey(light_of(rgba[..., :channels]), rgba[..., 3])
    assert_light(read(tmp_path / "a.png"), [expected])


def test_animated_png_is_not_cut_to_one_frame(tmp_path):
    more = [Image.fromarray(noise(GREY, seed=1))]
    path = save_image(tmp_path / "a.png", noise(GREY), save_all=True, append_images=more)
    assert_refused(path, saying=["a.png", "animated"])


@pytest.mark.parametrize("shape", [GREY, COLOUR])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
def test_jpeg(tmp_path, shape, options):
    path = save_image(tmp_path / "a.jpg", noise(shape), **options)
    assert_light(read(path), [light_of(Image.open(path))])


def test_cmyk_jpeg(tmp_path):
    Image.frombytes("CMYK", (35, 21), noise((*GREY, 4)).tobytes()).save(tmp_path / "a.jpg")
    assert_light(
        read(tmp_path / "a.jpg"), [light_of(Image.open(tmp_path / "a.jpg").convert("RGB"))]
    )


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    path = save_image(tmp_path / name, noise(COLOUR), exif=exif)
    assert_light(read(path), [light_of(ImageOps.exif_transpose(Image.open(path)))])


def test_content_decides_the_format(tmp_path):
    picture = noise(COLOUR)
    assert_light(read(save_image(tmp_path / "a.JPEG", picture, format="PNG")), [light_of(picture)])


@pytest.mark.parametrize("name", ["BMP", "GIF", "WebP"])
def test_other_image_formats_are_named(tmp_path, name):
    path = save_image(tmp_path / "a.png", noise(COLOUR), format=name)
    assert_refused(path, saying=["a.png", name])


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("byteorder", "<>")
def test_tiff_sample_types(tmp_path, dtype, byteorder):
    picture = noise(GREY, dtype)
    tifffile.imwrite(tmp_path / "a.tif", picture, byteorder=byteorder)
    assert_light(read(tmp_path / "a.tif"), [light_of(picture)])


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 4},
        {"tile": (16, 16)},
        {"tile": (32, 16), "compression": "zlib", "predictor": True},
        {"bigtiff": True},
    ],
)
def test_tiff_layouts(tmp_path, planar, options):
    picture = noise((*GREY, 4), "u2")
    tifffile.imwrite(
        tmp_path / "a.tif",
        planes(picture) if planar else picture,
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        extrasamples=["unassalpha"],
        **options,
    )
    expected = over_mid_grey(light_of(picture[..., :3]), picture[..., 3])
    assert_light(read(tmp_path / "a.tif"), [expected])


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("RGB", "tiff_lzw"), ("L", "packbits"), ("1", "group4"), ("RGB", "jpeg"), ("YCbCr", "jpeg")],
)
def test_tiff_compression(tmp_path, mode, compression):
    Image.fromarray(noise(COLOUR)).convert(mode).save(tmp_path / "a.tif", compression=compression)
    image = Image.open(tmp_path / "a.tif")
    assert_light(read(tmp_path / "a.tif"), [light_of(image.convert("RGB" if mode[1:] else "L"))])


@pytest.mark.parametrize("dtype", ["?", "u1", "u2"])
def test_min_is_white_tiff(tmp_path, dtype):
    picture = noise(GREY, dtype)
    tifffile.imwrite(tmp_path / "a.tif", picture, photometric="miniswhite")
    assert_light(read(tmp_path / "a.tif"), [light_of(~picture)])


def test_packed_12_bit_tiff(tmp_path):
    picture = noise((5, 6), "u2") >> 4
    bits = np.unpackbits(picture.astype(">u2")[..., None].view("u1"), axis=2)[..., 4:]
    tifffile.imwrite(tmp_path / "a.tif", np.packbits(bits).reshape(5, 9), metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.pages[0].tags["ImageWidth"].overwrite(6)
    assert_light(read(tmp_path / "a.tif"), [[picture / 4095]])


def test_premultiplied_tiff(tmp_path):
    alpha = noise(GREY) | 1
    stored = (noise(COLOUR) * unit(alpha)[..., None]).astype("u1")
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([stored, alpha]), extrasamples=["assocalpha"])
    assert_light(read(tmp_path / "a.tif"), [over_mid_grey(srgb(planes(stored) / alpha), alpha)])


def test_tiff_pages_are_frames_but_thumbnails_are_not(tmp_path):
    stack = noise((7, *GREY), "u2")
    unknown_tag = (65000, "s", 0, "libtiff warns of this", False)
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page in stack:
            tiff.write(page, extratags=[unknown_tag])
            tiff.write(page[::4, ::4], subfiletype=1)
    dump = read(tmp_path / "a.tif", "--batch", 3)
    assert_light(dump, unit(stack)[:, None])
    assert dump.pages == list(range(7))
    assert_light(read(tmp_path / "a.tif", "--limit", 2), unit(stack)[:2, None])


def test_tiff_pages_of_mixed_sizes(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for shape in [GREY, GREY, (8, 9)]:
            tiff.write(noise(shape))
    assert_refused(tmp_path / "a.tif", saying=["frame 0 is 35x21", "frame 2 is 9x8", "--resize"])


def test_tiffs_that_would_be_misread_are_refused(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, noise((5, *GREY)), imagej=True, truncate=True)
    assert_refused(path, saying=["a.tif", "5 frames"])
    tifffile.imwrite(path, noise((5, 16, 16)), volumetric=True, tile=(5, 16, 16))
    assert_refused(path, saying=["a.tif", "volumetric"])
    Image.fromarray(noise(COLOUR)).convert("CMYK").save(path)
    assert_refused(path, saying=["a.tif", "grey, RGB or palette"])
