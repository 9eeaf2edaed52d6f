"""What a PNG, HEIC or AVIF file says about its colours, read as Chromium reads it.

The numbers that stand for primaries and for transfer functions are those of ITU-T H.273.
"""

from typing import IO, NamedTuple

import imagecodecs
import numpy as np
import pillow_heif
from PIL import Image, PngImagePlugin

from tercet.errors import Refusal

BT709, UNSPECIFIED, BT2020 = 1, 2, 9
SRGB, PQ, HLG = 13, 16, 18
D65, ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
# The x and y of white, red, green and blue.
PRIMARIES: dict[int, tuple[float, ...]] = {
    **dict.fromkeys((BT709, UNSPECIFIED), (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)),
    4: (*ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    8: (*ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    BT2020: (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *P3),
    12: (*D65, *P3),
    22: (*D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
# Television's curves count as sRGB in a photograph, and as a power of 2.4 in a PNG.
TELEVISION = (1, 6, 14, 15)
POWERS = {4: 2.2, 5: 2.8, 8: 1.0}
# In cd/m². That of a file that states none.
USUAL_PEAK = 1_000
UNUSUAL_COLOURS = "Its colours are coded in a way that Tercet cannot read. Save it in sRGB."


class ColourTags(NamedTuple):
    """An ICC profile, which is empty for sRGB, or else the coding of an image of high dynamic range (HDR)."""

    profile: bytes = b""
    # Tells equal pixels apart that are coded differently. It is empty for sRGB and for a file's own profile.
    meaning: str = ""
    hdr_transfer: int | None = None
    primaries: tuple[float, ...] = PRIMARIES[BT709]
    peak: float = USUAL_PEAK


def read_colour_tags(image: Image.Image, file: IO[bytes], *, is_grey: bool) -> ColourTags:
    """Pillow opened `image` from `file`, and passes on only some of the tags."""
    file.seek(0)
    if image.format == "PNG":
        return _read_png(image, _read_png_chunks(file), is_grey)
    if image.format in ("AVIF", "HEIF") and not image.info.get("icc_profile"):
        info = image.info if image.format == "HEIF" else pillow_heif.open_heif(file).info
        if codes := info.get("nclx_profile"):
            transfer = SRGB if codes["transfer_characteristics"] in TELEVISION else codes["transfer_characteristics"]
            peak = info.get("content_light_level", {}).get("max_content_light_level")
            return _read_codes(codes["color_primaries"], transfer, peak, is_grey)
    return ColourTags(image.info.get("icc_profile") or b"")


def apply_profile(levels: np.ndarray, profile: bytes, target: bytes = b"") -> np.ndarray:
    """`levels` has rows, columns, and one or three channels from 0 to 1. Return the three of `target`, or of sRGB."""
    is_grey = levels.shape[2] == 1
    source = np.ascontiguousarray(levels[:, :, 0] if is_grey else levels, np.float32)
    target, space = target or imagecodecs.cms_profile("srgb"), "gray" if is_grey else "rgb"
    return imagecodecs.cms_transform(source, profile, target, colorspace=space, outcolorspace="rgb").clip(0, 1)


def make_profile(primaries: tuple[float, ...], power: float | None, is_grey: bool = False) -> bytes:
    """Without a power, it has the curve of sRGB."""
    levels = np.linspace(0, 1, 1_024)
    srgb_curve = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    return imagecodecs.cms_profile(
        "gray" if is_grey else "rgb",
        whitepoint=(*primaries[:2], 1),
        primaries=[value for start in (2, 4, 6) for value in (*primaries[start : start + 2], 1)],
        transferfunction=None if power else srgb_curve.astype(np.float32),
        gamma=power,
    )


def _read_png_chunks(file: IO[bytes]) -> dict[bytes, bytes]:
    """The two that Pillow skips."""
    file.seek(8)
    stream = PngImagePlugin.ChunkStream(file)
    chunks: dict[bytes, bytes] = {}
    while True:
        name, start, length = stream.read()
        if name == b"IDAT":
            return chunks
        if name in (b"cICP", b"cLLI"):
            chunks[name] = file.read(4)
        # A checksum follows.
        file.seek(start + length + 4)


def _read_png(image: Image.Image, chunks: dict[bytes, bytes], is_grey: bool) -> ColourTags:
    if codes := chunks.get(b"cICP"):
        primaries, transfer, _, has_full_range = codes
        if not has_full_range:
            raise Refusal(UNUSUAL_COLOURS)
        return _read_codes(primaries, transfer, int.from_bytes(chunks.get(b"cLLI", b"")) / 10_000, is_grey)
    gamma, chromaticity = image.info.get("gamma"), image.info.get("chromaticity")
    if image.info.get("icc_profile") or "srgb" in image.info or not gamma:
        return ColourTags(image.info.get("icc_profile") or b"")
    # Many programs write a gamma of about 1 / 2.2 and mean sRGB.
    if not chromaticity and abs(gamma * 2.2 - 1) < 0.05:
        return ColourTags()
    try:
        return ColourTags(make_profile(chromaticity or PRIMARIES[BT709], 1 / gamma, is_grey), f"{chromaticity} {gamma}")
    except imagecodecs.CmsError as error:
        raise Refusal(UNUSUAL_COLOURS) from error


def _read_codes(primaries: int, transfer: int, peak: float | None, is_grey: bool) -> ColourTags:
    if primaries not in PRIMARIES or transfer not in (UNSPECIFIED, SRGB, PQ, HLG, *POWERS, *TELEVISION):
        raise Refusal(UNUSUAL_COLOURS)
    if transfer in (PQ, HLG):
        return ColourTags(b"", f"{primaries} {transfer} {peak}", transfer, PRIMARIES[primaries], peak or USUAL_PEAK)
    power = 2.4 if transfer in TELEVISION else POWERS.get(transfer)
    if PRIMARIES[primaries] == PRIMARIES[BT709] and not power:
        return ColourTags()
    return ColourTags(make_profile(PRIMARIES[primaries], power, is_grey), f"{primaries} {transfer}")
