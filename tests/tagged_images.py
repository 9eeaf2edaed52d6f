"""Images that state their colours by tags, and not by an ICC profile."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
from PIL import Image, PngImagePlugin

COLOURS = [(200, 60, 50), (70, 170, 90), (60, 80, 190), (230, 200, 120), (128, 128, 128), (30, 30, 30), (8, 8, 8)]
PATCHES = np.array([COLOURS], "u1").repeat(32, 0).repeat(32, 1)
PNG_HEADER_BYTES = 33
# White, red, green and blue.
ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)


def sample_patches(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))[16, 16::32].astype(int)


def tag_png(gamma=None, chromaticity=None, pixels=PATCHES, **chunks):
    if gamma is not None:
        chunks["gAMA"] = struct.pack(">I", round(gamma * 100_000))
    if chromaticity:
        chunks["cHRM"] = struct.pack(">8I", *(round(value * 100_000) for value in chromaticity))
    plain, tags = bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels))), io.BytesIO()
    for name, values in chunks.items():
        PngImagePlugin.putchunk(tags, name.encode(), bytes(values))
    return plain[:PNG_HEADER_BYTES] + tags.getvalue() + plain[PNG_HEADER_BYTES:]


def tag_avif(primaries, transfer, bits=8, pixels=PATCHES):
    levels = pixels if bits == 8 else np.rint(pixels / 255 * (2**bits - 1)).astype("u2")
    options = {"primaries": primaries, "transfer": transfer, "bitspersample": bits, "pixelformat": "yuv444"}
    return bytes(imagecodecs.avif_encode(levels, 99, speed=10, **options))


def tag_heic(primaries, transfer, pixels=PATCHES, **options):
    tags = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    image = pillow_heif.from_bytes("RGB;16", pixels.shape[1::-1], (pixels.astype("u2") * 257).tobytes())
    image.save(content := io.BytesIO(), quality=-1, chroma=444, full_range_flag=1, **tags, **options)
    return content.getvalue()
