"""`tests/browser/test_item_looks.py` compares many more files with Chromium itself."""

import io

import numpy as np
import pytest
from PIL import Image

from crowd.errors import Refusal
from tercet.files.images import WAS_HDR, prepare_image
from tests.tagged_images import PATCHES, sample_patches, tag_avif, tag_heic, tag_png


def prepare(content):
    return prepare_image(io.BytesIO(content), len(content))


@pytest.mark.parametrize(
    ("primaries", "transfer", "red", "grey"),
    # As Chromium shows an AVIF with these tags. It cannot show HEIC.
    [(1, 13, [200, 60, 50], 128), (12, 13, [217, 42, 39], 128), (9, 16, [255, 0, 0], 133), (9, 18, [230, 0, 26], 100)],
)
@pytest.mark.parametrize("make", [tag_heic, tag_avif])
def test_colour_tags_of_photographs_are_followed(make, primaries, transfer, red, grey):
    image = prepare(make(primaries, transfer))
    assert np.abs(sample_patches(image.shown.content)[[0, 4]] - [red, [grey] * 3]).max() <= 3
    assert image.note == (WAS_HDR if transfer in (16, 18) else "")


def test_a_linear_png_of_16_bits_keeps_the_steps_of_its_shadows():
    pixels = np.array([[20, 60, 100, 200, 65_535]], "u2").repeat(32, 0).repeat(32, 1)
    # Near black, sRGB is 12.92 times the light.
    assert sample_patches(prepare(tag_png(gamma=1, pixels=pixels)).shown.content)[:, 0].tolist() == [1, 3, 5, 10, 255]


def test_equal_pixels_with_other_tags_are_no_duplicates():
    files = [tag_png(), tag_png(gamma=0.45455), tag_png(gamma=1), tag_png(cICP=[12, 13, 0, 1])]
    plain, *others = (prepare(content).pixel_hash for content in files)
    assert (others[0], len(set(others))) == (plain, 3)


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_an_hdr_photograph_is_upright_and_keeps_its_transparency(format):
    translucent = Image.fromarray(PATCHES)
    translucent.putalpha(128)
    (exif := Image.Exif())[0x0112] = 6
    tags = {"color_primaries": 1, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 1}
    translucent.save(file := io.BytesIO(), format, exif=exif.tobytes(), quality=95, **tags)
    content = file.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x12")
    image = prepare(content)
    pixels = np.asarray(Image.open(io.BytesIO(image.shown.content)))
    assert (image.note, pixels.shape) == (WAS_HDR, (224, 32, 4))
    assert pixels[16, 16].tolist() == pytest.approx([230, 0, 26, 128], abs=6)


@pytest.mark.parametrize("content", [tag_avif(1, 9), tag_png(cICP=[12, 13, 0, 0]), tag_png(1, [0.3] * 8)], ids=range(3))
def test_colours_that_cannot_be_read_are_refused(content):
    with pytest.raises(Refusal, match="Save it in sRGB"):
        prepare(content)
