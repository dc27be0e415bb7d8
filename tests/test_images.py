"""Files as people really save them give the picture that a viewer shows."""

import os
import struct
import tracemalloc
import zlib
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

from helpers import read_csv, save, stored_scores, stripes, write_classes, write_config
from sorf.data.images import Image, UnreadableImagesError

Y, X = np.mgrid[:48, :64]
RGB = np.dstack([X * 4, Y * 5, 255 - 2 * X - Y]).astype(np.uint8)
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)


def read(path, colour=True, max_side=1024):
    return Image.of(path).pixels(colour, max_side).astype(int)


def assert_shows(path, expected, tolerance=0.0):
    rgb = expected if expected.ndim == 3 else np.dstack([expected] * 3)
    assert read(path).shape == rgb.shape
    assert np.abs(read(path) - rgb).mean() <= tolerance
    assert np.abs(read(path, colour=False) - cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)).mean() <= tolerance


@pytest.mark.parametrize(
    ("format_name", "mode", "options", "tolerance"),
    [
        *((name, mode, {}, 0) for name in ("PNG", "TIFF", "BMP", "PPM") for mode in ("RGB", "L")),
        *(("JPEG", mode, {"quality": 95}, 2) for mode in ("RGB", "L", "CMYK")),
        *((name, "P", {}, 6) for name in ("PNG", "GIF", "TIFF", "BMP")),
        ("JPEG", "RGB", {"quality": 95, "progressive": True}, 2),
        ("TIFF", "CMYK", {"compression": "tiff_lzw"}, 0),
        ("TIFF", "RGB", {"big_tiff": True}, 0),
        ("WEBP", "RGB", {"lossless": True}, 0),
    ],
)
def test_every_format_under_a_wrong_extension(format_name, mode, options, tolerance):
    source = GREY if mode == "L" else RGB
    picture = PIL.Image.fromarray(source)
    (picture.quantize() if mode == "P" else picture.convert(mode)).save("picture.jpg", format_name, **options)
    assert_shows("picture.jpg", source, tolerance)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(2, RGB[:, ::-1]), (3, np.rot90(RGB, 2)), (6, np.rot90(RGB)), (8, np.rot90(RGB, 3))]
)
def test_exif_rotation(suffix, orientation, stored):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    options = {"quality": 95} if suffix in ("jpg", "webp") else {}
    assert_shows(save(f"turned.{suffix}", stored, exif=exif, **options), RGB, 2.5)


@pytest.mark.parametrize("source", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("suffix", "white", "dtype"),
    [
        *((suffix, white, np.uint16) for suffix in ("png", "tif") for white in (65535, 4095, 255)),
        *(("tif", white, np.float32) for white in (1, 255, 65535)),
    ],
)
def test_deep_images_equal_their_8_bit_version(source, suffix, white, dtype):
    deep = source * (white / 255)
    deep = (deep if dtype is np.float32 else deep.round()).astype(dtype)
    lossless = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if suffix == "tif" else []
    cv2.imwrite(f"deep.{suffix}", deep[..., ::-1] if source.ndim == 3 else deep, lossless)
    assert_shows(f"deep.{suffix}", source)


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_pgm(white):
    cv2.imwrite("deep.pgm", (GREY * (white / 255)).round().astype(np.uint16))
    assert_shows("deep.pgm", GREY)


def test_floats_in_any_units_are_stretched_and_nan_is_black():
    values = np.array([[-320, 0, 320, np.nan]], np.float32)
    cv2.imwrite("float.tif", values)
    assert read("float.tif", colour=False).tolist() == [[0, 128, 255, 0]]


@pytest.mark.parametrize("kind", ["png", "tif", "webp", "grey.png", "palette.gif", "palette.png", "deep.png"])
def test_ink_on_a_transparent_ground_whatever_is_hidden(kind):
    ink = (X + Y) % 16 < 4
    hidden = np.random.default_rng(0).integers(1, 256, RGB.shape)
    rgba = np.dstack([hidden * ~ink[..., None], 255 * ink]).astype(np.uint8)
    if kind.startswith("palette"):
        picture = PIL.Image.fromarray(ink.astype(np.uint8)).convert("P")
        picture.putpalette([9, 9, 9, 0, 0, 0])
        picture.save(f"ink.{kind}", transparency=0)
    elif kind == "deep.png":
        cv2.imwrite(f"ink.{kind}", rgba.astype(np.uint16) * 257)
    else:
        save(f"ink.{kind}", rgba[..., 2:] if kind == "grey.png" else rgba, lossless=True, exact=True)
    assert_shows(f"ink.{kind}", (255 * ~ink).astype(np.uint8))


def test_white_ink_stays_visible():
    ink = (255 * (X > 30)).astype(np.uint8)
    assert_shows(save("white.png", np.dstack([np.full_like(RGB, 255), ink])), ink)


def test_a_file_name_that_is_not_utf8(images, sorf_cli):
    try:
        (images / "a" / "00.png").rename(images / "a" / os.fsdecode(b"m\xe4rz.png"))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert "30 images" in sorf_cli("run", write_config(images)).stderr


def test_a_50_megapixel_photo_is_scaled_in_bounded_memory():
    cv2.imwrite("large.jpg", cv2.resize(RGB, (8192, 6144))[..., ::-1])
    tracemalloc.start()
    small = Image.of("large.jpg").pixels(True, 1024)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.abs(small.astype(int) - cv2.resize(RGB, (1024, 768))).mean() < 2
    assert peak < 20e6  # its pixels would be 150 MB


@pytest.mark.parametrize("side", [13_300, 60_000])
def test_past_the_pixel_limit_is_refused_from_the_header(side):
    data = bytearray(save("huge.png", GREY).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    Path("huge.png").write_bytes(data)
    with pytest.raises(UnreadableImagesError, match="limit of 175 megapixels"):
        read("huge.png")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "bmp", "gif", "webp", "pgm"])
@pytest.mark.parametrize("share", [0.01, 0.6, 0.9])
def test_a_truncated_file_is_refused(suffix, share):
    path = save(f"cut.{suffix}", stripes(0, 0, 128))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(UnreadableImagesError, match="damaged"):
        read(path)


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_all_bad_files_are_named_at_once_and_can_be_skipped(suffix, sorf_cli):
    images = write_classes("images", suffix=suffix)
    config = write_config(images)
    sorf_cli("run", config, "--out", "clean")
    (images / "a" / "cut.jpg").write_bytes(save("whole.jpg", stripes(0, 99)).read_bytes()[:900])
    (images / "b" / "empty.png").touch()
    (images / "c" / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    (images / "c" / "link.png").symlink_to("nowhere")
    names = ["cut.jpg", "empty.png", "phone.HEIC", "link.png"]

    refused = sorf_cli("run", config, fails=True).stderr
    assert all(name in refused for name in [*names, "skip_unreadable"])
    assert "trials" not in refused
    sorf_cli("run", config, "--set", "dataset.skip_unreadable=yes")
    assert stored_scores("results/small") == stored_scores("clean/small")
    assert all(name in Path("results/small/run.json").read_text() for name in names)


def test_jpegs_that_only_look_whole_are_all_named_before_the_splits(sorf_cli):
    images = write_classes("images", suffix="jpg")
    for number, name in enumerate("ac"):
        (images / name / "hollow.jpg").write_bytes(b"\xff\xd8\xff\xda\0\x02" + bytes([number]) + b"\xff\xd9")
    refused = sorf_cli("run", write_config(images), fails=True).stderr
    assert refused.count("hollow.jpg") == 2
    assert "trials" not in refused


def test_blank_and_tiny_images_are_counted_and_scored(images, sorf_cli):
    save(images / "a" / "blank.png", np.zeros((40, 40), np.uint8))
    save(images / "b" / "tiny.png", GREY[:3, :3])
    methods = {
        **{name: {"encoder": name} for name in ("pyramid", "pairs", "log_polar")},
        "fisher": {"projection": "pca", "encoder": "fisher", "classifier": {"scaling": "none"}},
        "phog": {"features": "edges", "codebook": "orientations", "encoder": "pyramid", "regions": "box"},
    }
    assert "encoded as empty: 2 of the images" in sorf_cli("run", write_config(images, methods=methods)).stderr
    assert all(float(row["mean"]) > 45 for row in read_csv(sorf_cli("table", "results", "--format", "csv").stdout))
