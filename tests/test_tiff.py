"""Every kind of TIFF gives its true values, and a data set's deep images share one scale."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

import sorf
from helpers import blobs, read_csv, save, stripes, write_config
from sorf.data.exposure import Exposure
from sorf.data.images import Image, UnreadableImagesError
from sorf.pipeline.survey import survey_images

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # tifffile's, about the forms that it guesses

Y, X = np.mgrid[:48, :64]
RGB = np.dstack([X * 4, Y * 5, 255 - 2 * X - Y]).astype(np.uint8)
GREY, DEEP = RGB[..., 0], RGB * np.uint16(257)
BANDS = np.dstack([blobs(np.random.default_rng(band), 48, 64) for band in range(13)])


def written(values, name="image.tif", **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(name, values, **options)
    return name


def read(path):
    (image,) = survey_images([str(path)], False, 1)
    return image.pixels(True, 1024, all_bands=True).astype(int)


def planes(values):
    return np.moveaxis(values, 2, 0)


KINDS = {
    "big": (DEEP, {"bigtiff": True}, RGB),
    "big-endian": (DEEP, {"byteorder": ">"}, RGB),
    "planar": (planes(DEEP), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "tiled": (DEEP, {"tile": (16, 16)}, RGB),
    **{codec: (DEEP, {"compression": codec}, RGB) for codec in ("zstd", "lzma", "lzw", "zlib", "packbits")},
    "jpeg": (RGB, {"compression": "jpeg", "compressionargs": {"level": 98}}, RGB),
    "min-is-white": (255 - GREY, {"photometric": "miniswhite"}, GREY),
    "deep min-is-white": (65535 - DEEP[..., 0], {"photometric": "miniswhite"}, GREY),
    "bilevel": (GREY > 99, {"photometric": "minisblack"}, 255 * (GREY > 99)),
    "12 bits": (GREY * np.uint16(16), {}, GREY),
    "signed": ((DEEP[..., 0].astype(int) - 32768).astype(np.int16), {}, GREY),
    "signed bytes": ((GREY.astype(int) - 128).astype(np.int8), {}, GREY),
    "32 bits": (GREY * np.uint32(2**24), {}, GREY),
    **{kind: ((RGB / 255).astype(kind), {"photometric": "rgb"}, RGB) for kind in ("float16", "float32", "float64")},
    "palette": (255 - GREY, {"colormap": np.tile(np.arange(256, dtype=np.uint16)[::-1] * 257, (3, 1))}, GREY),
    "deep cmyk": (np.dstack([65535 - DEEP, 0 * DEEP[..., 0]]), {"photometric": "separated"}, RGB),
    "turned": (np.rot90(DEEP), {"extratags": [(274, "H", 1, 6)]}, RGB),
    "opaque alpha": (np.dstack([RGB, 255 + 0 * GREY]), {}, RGB),
    "premultiplied": (np.dstack([RGB // 2, 128 + 0 * GREY]), {"extrasamples": ["assocalpha"]}, RGB // 2 + 127),
    "extra sample": (BANDS[..., :4], {"photometric": "rgb", "extrasamples": ["unspecified"]}, BANDS[..., :4]),
    "infrared marked as alpha": (BANDS[..., :4], {}, BANDS[..., :4]),
    "samples": (BANDS, {"photometric": "minisblack", "planarconfig": "contig"}, BANDS),
    "bands first": (planes(BANDS), {}, BANDS),
    "bands last": (BANDS, {}, BANDS),
    "imagej": (planes(BANDS[..., :2]), {"imagej": True, "metadata": {"axes": "CYX"}}, BANDS[..., :2]),
    "ome": (planes(BANDS[..., :5]), {"ome": True, "metadata": {"axes": "CYX"}}, BANDS[..., :5]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_true_values(kind):
    values, options, expected = KINDS[kind]
    pixels = read(written(values, **options))
    assert np.abs(pixels - np.atleast_3d(expected)).mean() < 1.5
    assert pixels.shape == (48, 64, 3 if expected.ndim == 2 else expected.shape[2])


def test_what_is_left_out_is_named(sorf_cli):
    for number in range(6):
        stack = np.tile(stripes(number % 2, number), (2, 3, 2, 1, 1))
        written(stack, f"set/{number % 2}/{number}.tif", imagej=True, metadata={"axes": "TZCYX"})
    assert "first of several times and depths is read in 0/0.tif" in sorf_cli("run", "set", "--dry-run").stdout


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}])
def test_missing_pixels_are_not_made_up(options):
    path = Path(written(BANDS[..., :3] * np.uint16(257), **options))
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(UnreadableImagesError, match="damaged"):
        read(path)


def hot_pixel(values):
    values = values + np.uint16(400)
    values[5, 7] = 65535
    return values


FAULTS = {
    "hot pixel": hot_pixel,
    "no data": lambda values: np.where(np.arange(48) < 9, -9999, values / 255).astype(np.float32),
    "no data at the top": lambda values: np.where(np.arange(48) < 9, 65535, values * np.uint16(4)).astype(np.uint16),
    "offset": lambda values: values + np.uint16(30_000),
    "narrow floats": lambda values: np.float32(0.5) + values * np.float32(1e-5),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("faulty_training", [True, False])
def test_faults_of_deep_images_change_no_class(fault, faulty_training):
    pictures, labels = [stripes(number % 3, number, wobble=0.1) for number in range(36)], np.arange(36) % 3
    faulty = [FAULTS[fault](picture) for picture in pictures]
    bow = sorf.ImageClassifier("BOW", features={"max_side": 48}, codebook={"size": 12})
    bow.fit((faulty if faulty_training else pictures)[:18], labels[:18])
    assert bow.predict(faulty[18:]).tolist() == bow.predict(pictures[18:]).tolist() == labels[18:].tolist()


def test_one_scale_keeps_dim_images_dim_and_is_kept_in_the_model(sorf_cli):
    """Read each by itself, the dim class would come out as the brighter."""
    for side, first in ("train", 0), ("test", 20):
        for number in range(first, first + 12):
            gain = np.uint16((15, 60)[number % 2])
            written(stripes(0, number) * gain, f"set/{side}/{number % 2}/{number}.tif")
    config = write_config("set", splits="fixed", features={"name": "dense_colour", "step": 4})
    sorf_cli("train", "set", "-o", "model.sorf", "--config", config)
    rows = read_csv(sorf_cli("predict", "model.sorf", "set/test").stdout)
    assert [row["label"] for row in rows] == ["0"] * 6 + ["1"] * 6
    exposure = sorf.ImageClassifier.load("model.sorf").model_.exposure
    dim, bright = exposure.apply(survey_images(["set/test/0/20.tif", "set/test/1/21.tif"], False, 1))
    assert bright.pixels(False, 48).mean() / dim.pixels(False, 48).mean() == pytest.approx(4, rel=0.1)
    written(stripes(0, 99) * np.uint16(250), "set/test/1/glaring.tif")
    sorf_cli("train", "set", "-o", "again.sorf", "--config", config)
    assert Path("again.sorf").read_bytes() == Path("model.sorf").read_bytes()


def test_a_weak_stain_gets_a_window_of_its_own():
    stacks = [BANDS[..., at : at + 3] * np.array([250, 2, 100], np.uint16) for at in range(5)]
    images = survey_images(stacks, False, 1)
    assert Exposure.fit(images).apply(images)[0].pixels(True, 64).std(axis=(0, 1)).min() > 15


@pytest.mark.parametrize(("bands", "telling"), [(2, 1), (4, 3), (13, 11)])
def test_every_channel_counts_under_the_default_method(bands, telling):
    rng, labels = np.random.default_rng(0), np.arange(36) % 3
    stacks = np.array([[blobs(rng, 48, 48) for _ in range(bands)] for _ in labels]).transpose(0, 2, 3, 1)
    stacks[..., telling] = [stripes(label, number, wobble=0.1) for number, label in enumerate(labels)]
    fitted = sorf.ImageClassifier().fit(stacks[:24] * np.uint16(16), labels[:24])
    assert fitted.predict(stacks[24:] * np.uint16(16)).tolist() == labels[24:].tolist()
    with pytest.raises(sorf.SorfError, match=f"is grey or RGB, but the training images have {bands} channels"):
        fitted.predict([GREY])


def png_chunk(kind, body, checksum=None):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum or zlib.crc32(kind + body))


def jpeg_segment(marker, body):
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body


@pytest.mark.parametrize(
    ("format_name", "at", "metadata"),
    [
        ("PNG", 33, png_chunk(b"eXIf", b"II*\0\x08")),
        ("PNG", 33, png_chunk(b"zTXt", b"XML\0\0" + zlib.compress(b" " * 5_000_000))),
        ("PNG", 33, png_chunk(b"iCCP", b"profile\0\0no zlib")),
        ("PNG", 33, png_chunk(b"tEXt", b"Title\0x", checksum=1)),
        ("JPEG", 2, jpeg_segment(0xE1, b"Exif\0\0MM\0*")),
        ("JPEG", 2, jpeg_segment(0xE2, b"ICC_PROFILE\0")),
        ("JPEG", 2, jpeg_segment(0xE2, b"MPF\0II*\0\xff\xff")),
        ("JPEG", 2, jpeg_segment(0xED, b"Photoshop 3.0\x008BIM\x03") * 500),
    ],
    ids=range(8),
)
def test_damaged_or_huge_metadata_is_passed_over(format_name, at, metadata):
    clean = save("clean", RGB, format=format_name)
    Path("damaged").write_bytes(clean.read_bytes()[:at] + metadata + clean.read_bytes()[at:])
    np.testing.assert_array_equal(read("damaged"), read("clean"))


def test_a_short_exif_block_in_webp_and_a_damaged_tiff_description():
    file = io.BytesIO()
    PIL.Image.fromarray(RGB).save(file, "WEBP", lossless=True, exif=b"Exif\0\0II*\0\x08")
    Path("image.webp").write_bytes(file.getvalue())
    for path in ("image.webp", written(RGB, metadata=None, description='{"shape": [1, 2')):
        np.testing.assert_array_equal(Image.of(path).pixels(True, 64), RGB)
