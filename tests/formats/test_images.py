import hashlib
import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from crowd.errors import Refusal
from tercet.files.images import prepare_image
from tests.files import encode, encode_tiff
from tests.requirements import require_data

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), dtype=np.uint8))


def prepare(content):
    return prepare_image(io.BytesIO(content), len(content))


def show(content):
    return Image.open(io.BytesIO(prepare(content).shown.content))


def show_sample(name):
    return show(require_data(f"images/{name}").read_bytes())


def measure_gap(first, second):
    return np.abs(np.asarray(first.convert("RGB"), float) - np.asarray(second.convert("RGB"), float)).mean()


def test_every_sample_is_resized_in_proportion_and_carries_no_metadata():
    paths = list(require_data("images").iterdir())
    assert paths
    for path in paths:
        prepared = prepare(path.read_bytes())
        original = sorted(Image.open(path).size)
        for encoded, side in [(prepared.shown, 1024), (prepared.thumbnail, 160)]:
            image = Image.open(io.BytesIO(encoded.content))
            assert max(image.size) == min(side, original[1]), path.name
            assert min(image.size) / max(image.size) == pytest.approx(original[0] / original[1], abs=0.01)
            assert all(key.startswith("jfif") for key in image.info), path.name


@pytest.mark.parametrize("name", ["Landscape_3.jpg", "Landscape_6.jpg", "Landscape_7.jpg"])
def test_rotated_photos_match_the_upright_one(name):
    assert measure_gap(show_sample(name), show_sample("Landscape_1.jpg")) < 3


@pytest.mark.parametrize(
    ("name", "reference"),
    [("pil_sample_cmyk.jpg", "pil_sample_rgb.jpg"), ("hopper.avif", "hopper.bmp"), ("hopper.webp", "hopper.bmp")],
)
def test_other_encodings_keep_their_tones(name, reference):
    assert measure_gap(show_sample(name), show_sample(reference)) < 10


def test_a_wide_gamut_profile_is_converted_to_srgb():
    display_p3 = Image.open(require_data("images/arrow.heic")).info["icc_profile"]
    # sRGB's pure red has these values in Display P3.
    red = show(encode(Image.new("RGB", (4, 4), (234, 51, 35)), icc_profile=display_p3))
    assert red.getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=6)
    deep = np.full((4, 4, 3), (234, 51, 35), "u2") * 257
    assert measure_gap(show(encode_tiff(deep, photometric="rgb", iccprofile=display_p3)), red) == 0


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "WEBP", "PNG"])
def test_a_phone_photo_is_turned_upright_once(format):
    sideways = Image.new("RGB", (60, 40), "black")
    sideways.paste("white", (0, 0, 20, 40))
    (exif := Image.Exif())[0x0112] = 6
    upright = show(encode(sideways, format, exif=exif)).convert("L")
    assert upright.size == (40, 60)
    assert upright.getpixel((20, 5)) > 240 > 15 > upright.getpixel((20, 55))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([0, 32896, 65535], "<u2"),
        ([0, 2055, 4095], ">u2"),
        ([0, 2055, 4095], "i2"),
        ([0, 2**31 + 2**20, 2**32 - 1], "u4"),
        ([0, 0.502, 1], "f2"),
        ([np.nan, 0.502, 1], "f4"),
        ([0, 1.004, 2], "f8"),
    ],
)
def test_deep_greys_are_scaled_not_clipped(values, dtype):
    content = encode_tiff(np.array([values], dtype))
    assert np.asarray(show(content).convert("L")).tolist() == [[0, 128, 255]]
    assert prepare(content).note == ""


def test_negative_values_and_further_pages_get_a_note():
    prepared = prepare(encode_tiff(np.full((2, 5, 5), -1, "i2")))
    assert prepared.note == "Its values below 0 are shown as 0. Only its first frame or page is shown."


@pytest.mark.parametrize(("white", "dtype"), [(255, "u1"), (4095, "u2"), (65535, "u2"), (1, "f4")])
def test_a_white_is_zero_tiff_is_no_negative(white, dtype):
    values = np.array([[0, white / 5, white]], dtype)
    content = encode_tiff(values, photometric="miniswhite")
    assert np.asarray(show(content).convert("L")).tolist() == [[255, 204, 0]]
    assert prepare(content).pixel_hash != prepare(encode_tiff(values)).pixel_hash


@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize(
    ("fifths", "pixel"),
    [
        ([5, 1, 0], (255, 51, 0)),
        ([5, 1, 0, 5], (255, 51, 0)),
        ([5, 1, 0, 2], (255, 51, 0, 102)),
        ([4, 2], (204, 204, 204, 102)),
    ],
)
def test_deep_colour_and_transparency_are_kept(white, fifths, pixel):
    values = np.tile(np.array(fifths, "u2") * (white // 5), (2, 5, 1))
    has_alpha = len(fifths) != 3
    values[1, :, -1] = white if has_alpha else 0
    layout = {"photometric": "rgb" if len(fifths) > 2 else "minisblack", "extrasamples": ["unassalpha"] * has_alpha}
    files = [
        imagecodecs.png_encode(values),
        encode_tiff(values, compression="lzw", **layout),
        encode_tiff(values.transpose(2, 0, 1), planarconfig="separate", **layout),
    ]
    assert [show(content).getpixel((0, 0)) for content in files] == [pixel] * 3
    assert len({prepare(content).pixel_hash for content in files}) == 1


def test_hidden_pixels_of_a_deep_image_set_neither_the_scale_nor_the_edges():
    values = np.tile(np.array([[[819, 65535], [65535, 0]]], "u2"), (2, 1024, 1))
    assert show(imagecodecs.png_encode(values)).getpixel((500, 0)) == pytest.approx((204, 204, 204, 128), abs=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_images_are_turned_like_any_other(orientation):
    (exif := Image.Exif())[0x0112] = orientation
    grey, tags = NOISE.convert("L"), [(0x0112, "H", 1, orientation)]
    upright = show(encode(grey, exif=exif))
    assert measure_gap(show(encode(Image.fromarray(np.asarray(grey, "u2") * 257), exif=exif)), upright) == 0
    assert measure_gap(show(encode_tiff(np.asarray(grey, "u2") * 257, extratags=tags)), upright) == 0


def test_a_deep_grey_keeps_the_hash_that_stored_items_have():
    content = encode_tiff(np.array([[0, 900]], "u2"))
    assert prepare(content).pixel_hash == hashlib.sha256(b"I;16 (2, 1)" + struct.pack("<2H", 0, 900)).hexdigest()


def test_drawings_keep_exact_pixels_and_transparency():
    assert measure_gap(show(encode(NOISE, "BMP")), NOISE) == 0
    assert show(encode(Image.new("RGBA", (4, 4), (9, 8, 7, 100)))).getpixel((0, 0)) == (9, 8, 7, 100)


def test_only_identical_pixels_are_duplicates():
    large = NOISE.resize((3000, 2000))
    edited = large.copy()
    edited.putpixel((2999, 1999), (1, 2, 3))
    assert prepare(encode(NOISE)).pixel_hash == prepare(encode(NOISE.convert("RGBA"), "TIFF")).pixel_hash
    assert prepare(encode(large, "BMP")).pixel_hash != prepare(encode(edited, "BMP")).pixel_hash


def test_broken_metadata_does_not_cost_the_image():
    assert show(encode(NOISE, "JPEG", exif=b"Exif\0\0nonsense", icc_profile=b"nonsense")).size == NOISE.size


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("side", [11_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side, depth):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, depth, 2, 0, 0, 0)
    png = encode(NOISE)
    with pytest.raises(Refusal, match="120 megapixels"):
        prepare(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_a_deep_tiff_with_too_many_pixels_is_refused_from_the_header():
    file = io.BytesIO(encode_tiff(np.zeros((2, 2), "u2")))
    with tifffile.TiffFile(file) as tiff:
        for name in ("ImageWidth", "ImageLength"):
            tiff.pages.first.tags[name].overwrite(11_000)
    with pytest.raises(Refusal, match="120 megapixels"):
        prepare(file.getvalue())


@pytest.mark.parametrize("write", [encode_tiff, imagecodecs.png_encode])
def test_a_deep_file_that_is_cut_short_is_refused(write):
    with pytest.raises(Refusal, match="damaged or incomplete"):
        prepare(write(np.asarray(NOISE, "u2") * 257)[:3000])


def test_a_tiled_heic_that_is_cut_short_is_refused_but_one_with_a_trailer_is_not(monkeypatch):
    monkeypatch.setattr("pillow_heif.options.GRID_TILE_SIZE", 64)
    whole = encode(NOISE.resize((128, 128)), "HEIF")
    assert prepare(whole + b"a camera's own data").pixel_hash == prepare(whole).pixel_hash
    with pytest.raises(Refusal, match="damaged or incomplete"):
        prepare(whole[:-500])


def test_too_many_bytes_are_refused_unread():
    with pytest.raises(Refusal, match="larger than 100 MB"):
        prepare_image(io.BytesIO(), 100_000_001)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["PNG", "JPEG", "GIF", "TIFF", "WEBP", "BMP"]), st.integers(0, 300), st.binary(max_size=8))
def test_a_damaged_file_gives_an_image_or_a_refusal(format, position, junk):
    content = encode(NOISE, format)
    try:
        outcome = show(content[:position] + junk + content[position + 4 :]).format
    except Refusal:
        outcome = "refused"
    assert outcome in ("PNG", "JPEG", "refused")


def test_floats_that_come_out_black_get_a_note():
    notes = [prepare(encode_tiff(np.full((4, 4), level, np.float32))).note for level in (0.0003, 0, 0.3)]
    assert ["almost black" in note for note in notes] == [True, False, False]


def test_a_tiff_of_an_unusual_kind_is_not_called_another_format():
    content = encode_tiff(np.zeros((4, 4), np.uint16), photometric="palette", colormap=np.zeros((3, 2**16), np.uint16))
    with pytest.raises(Refusal, match="a kind of TIFF"):
        prepare(content)
