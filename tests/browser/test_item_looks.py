"""What annotators get of an image must look as the original does in Chromium."""

import base64
import io
import struct

import numpy as np
import pytest
from PIL import Image

from tercet.files.images import prepare_image
from tests.svg_drawings import DRAWN
from tests.tagged_images import ADOBE_RGB, PATCHES, tag_avif, tag_png

SIDE = 140
# Within what a standard screen can show, even as HDR.
MILD = (PATCHES // 4 + np.linspace(60, 170, 7).repeat(32)[:, None]).astype("u1")
TAGGED = {
    **{f"gamma {gamma}": tag_png(gamma) for gamma in (0.25, 0.45455, 0.55556, 1)},
    "grey": tag_png(1, pixels=PATCHES[:, :, 0]),
    "16 bits": tag_png(1, pixels=PATCHES.astype("u2") * 257),
    "chromaticity": tag_png(0.45455, ADOBE_RGB),
    "chromaticity alone": tag_png(None, ADOBE_RGB),
    "sRGB overrules gamma": tag_png(1, sRGB=[0]),
    **{f"PNG {codes}": tag_png(1, cICP=[*codes, 0, 1]) for codes in [(12, 13), (1, 1)]},
    **{f"AVIF {codes}": tag_avif(*codes) for codes in [(2, 2), (12, 13), (9, 14), (1, 8), (4, 4), (6, 5)]},
    **{f"HDR {codes}": tag_avif(*codes, 10, MILD) for codes in [(9, 16), (12, 16), (9, 18)]},
    **{
        f"peak {peak}": tag_png(pixels=MILD, cICP=[9, 16, 0, 1], cLLI=struct.pack(">II", peak * 10_000, 0))
        for peak in (400, 4_000)
    },
}


def photograph(page, contents, kind):
    sources = [f"data:image/{kind};base64,{base64.b64encode(content).decode()}" for content in contents]
    images = "".join(f'<img style="display:block" width={SIDE} height={SIDE} src="{source}">' for source in sources)
    page.set_content(f'<body style="margin:0;background:#ddd">{images}')
    screen = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    return np.asarray(screen, int).reshape(len(contents), SIDE, SIDE, 3)


@pytest.mark.parametrize(("files", "kind"), [(TAGGED, "png"), (DRAWN, "svg+xml")], ids=["tags", "SVG"])
def test_converted_images_look_like_their_originals(browser, files, kind):
    converted = [prepare_image(io.BytesIO(file), len(file), lossless=True).shown.content for file in files.values()]
    with browser.new_page(viewport={"width": SIDE, "height": SIDE}) as page:
        gaps = np.abs(photograph(page, files.values(), kind) - photograph(page, converted, "png")).max(axis=3)
    # Edges are smoothed differently.
    shares = dict(zip(files, (gaps > 4).mean(axis=(1, 2)), strict=True))
    assert {name: share for name, share in shares.items() if share > 0.05} == {}
