"""Reads PNG and TIFF files with more than 8 bits per channel, which Pillow would clip or cut to their high byte."""

import io
from dataclasses import dataclass
from math import prod
from typing import IO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

PNG_SIGNATURE = b"\x89PNG"
PNG_DEPTH_OFFSET = 24
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
TIFF_CHANNELS: dict[int, int] = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}
# Four channels of 16 bits.
MAX_BYTES_PER_PIXEL = 8


@dataclass(frozen=True)
class DeepFile:
    """Upright channels with the values that the file stores."""

    # Grey, or red, green and blue.
    colours: list[Image.Image]
    # From 0 to 1, or None if the image is opaque.
    opacity: Image.Image | None
    profile: bytes
    is_float: bool = False
    white_is_zero: bool = False
    is_premultiplied: bool = False
    has_more_frames: bool = False


def read_deep_file(file: IO[bytes], max_pixels: int) -> DeepFile | None:
    """Return None for any other kind of file."""
    header = file.read(PNG_DEPTH_OFFSET + 1)
    file.seek(0)
    if header.startswith(TIFF_SIGNATURES):
        return _read_tiff(file.read(), max_pixels)
    if header.startswith(PNG_SIGNATURE) and header[PNG_DEPTH_OFFSET:] == bytes([16]):
        return _read_png(file.read(), max_pixels)
    return None


def _read_png(content: bytes, max_pixels: int) -> DeepFile:
    image = Image.open(io.BytesIO(content), formats=["PNG"])
    if image.width * image.height > max_pixels:
        raise Image.DecompressionBombError
    samples = np.atleast_3d(imagecodecs.png_decode(content))
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Broken metadata is no reason to refuse good pixels.
        orientation = None
    n_colours = 3 if samples.shape[2] > 2 else 1
    return DeepFile(
        *_split(samples, n_colours, samples.shape[2] > n_colours, orientation),
        profile=image.info.get("icc_profile") or b"",
        has_more_frames=getattr(image, "is_animated", False),
    )


def _read_tiff(content: bytes, max_pixels: int) -> DeepFile | None:
    with TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        if np.max(page.bitspersample) <= 8 or page.photometric not in TIFF_CHANNELS:
            return None
        n_bytes = max(page.size, prod(page.chunks)) * np.dtype(page.dtype).itemsize
        if page.imagewidth * page.imagelength > max_pixels or n_bytes > max_pixels * MAX_BYTES_PER_PIXEL:
            raise Image.DecompressionBombError
        # The axes are planes, depth, rows, columns and samples. Channels lie along the first or the last.
        samples = np.concatenate(page.asarray(squeeze=False, maxworkers=1)[:, 0], axis=2)
        extra = next(iter(page.extrasamples), EXTRASAMPLE.UNSPECIFIED)
        orientation = page.tags.valueof("Orientation")
        return DeepFile(
            *_split(samples, TIFF_CHANNELS[page.photometric], extra != EXTRASAMPLE.UNSPECIFIED, orientation),
            profile=bytes(page.iccprofile or b""),
            is_float=samples.dtype.kind == "f",
            # Without the tag, `page.photometric` has this value too.
            white_is_zero=page.tags.valueof("PhotometricInterpretation") == PHOTOMETRIC.MINISWHITE,
            is_premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
            has_more_frames=tiff.pages.is_multipage,
        )


def _split(
    samples: np.ndarray, n_colours: int, has_alpha: bool, orientation: object
) -> tuple[list[Image.Image], Image.Image | None]:
    colours = [_make_upright(samples[:, :, channel], orientation) for channel in range(n_colours)]
    if not has_alpha:
        return colours, None
    alpha = samples[:, :, n_colours]
    full = 1 if alpha.dtype.kind == "f" else np.iinfo(alpha.dtype).max
    # A file with 12-bit colours may have 12-bit opacity too.
    opaque = alpha.max() if alpha.max() in (255, 1_023, 4_095, 65_535) else full
    opacity = (alpha.astype(np.float32) / float(opaque)).clip(0, 1)
    return colours, _make_upright(opacity, orientation) if opacity.min() < 1 else None


def _make_upright(channel: np.ndarray, orientation: object) -> Image.Image:
    if channel.dtype != np.uint16:
        channel = np.nan_to_num(channel.astype(np.float32), copy=False, posinf=0, neginf=0)
    image = Image.fromarray(channel)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image
