"""Reads images with more than 8 bits per channel, which Pillow would clip or cut to their high byte."""

import io
from dataclasses import dataclass
from math import prod
from typing import IO

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from tercet.files.colour_tags import ColourTags, read_colour_tags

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
    tags: ColourTags
    is_float: bool = False
    white_is_zero: bool = False
    is_premultiplied: bool = False
    has_more_frames: bool = False

    @property
    def channels(self) -> list[Image.Image]:
        return [*self.colours, self.opacity] if self.opacity else self.colours


def read_deep_file(file: IO[bytes], max_pixels: int) -> DeepFile | None:
    """Return None for any other kind of file, and for an HDR image."""
    header = file.read(PNG_DEPTH_OFFSET + 1)
    file.seek(0)
    if header.startswith(TIFF_SIGNATURES):
        return _read_tiff(file.read(), max_pixels)
    if header.startswith(PNG_SIGNATURE) and header[PNG_DEPTH_OFFSET:] == bytes([16]):
        return _read_png(file.read(), max_pixels)
    return None


def read_hdr_file(file: IO[bytes], tags: ColourTags) -> DeepFile:
    """A PNG, AVIF or HEIC file, with its levels stretched to 16 bits."""
    file.seek(0)
    content = file.read()
    image = Image.open(io.BytesIO(content), formats=["PNG", "AVIF", "HEIF"])
    if image.format == "PNG":
        samples = imagecodecs.png_decode(content)
        bits = 8 * samples.itemsize
    else:
        heif = pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False, hdr_to_16bit=False)
        samples = np.asarray(heif) if image.format == "HEIF" else imagecodecs.avif_decode(content, 0)
        bits = heif.info["bit_depth"]
    stretched = np.rint(np.arange(2**bits) * (65_535 / (2**bits - 1))).astype(np.uint16)
    return _assemble(image, np.atleast_3d(stretched[samples]), tags)


def _read_png(content: bytes, max_pixels: int) -> DeepFile | None:
    image = Image.open(io.BytesIO(content), formats=["PNG"])
    if image.width * image.height > max_pixels:
        raise Image.DecompressionBombError
    samples = np.atleast_3d(imagecodecs.png_decode(content))
    tags = read_colour_tags(image, io.BytesIO(content), is_grey=samples.shape[2] < 3)
    return None if tags.hdr_transfer else _assemble(image, samples, tags)


def _assemble(image: Image.Image, samples: np.ndarray, tags: ColourTags) -> DeepFile:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Broken metadata is no reason to refuse good pixels.
        orientation = None
    n_colours = 3 if samples.shape[2] > 2 else 1
    return DeepFile(
        *_split(samples, n_colours, samples.shape[2] > n_colours, orientation),
        tags=tags,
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
            tags=ColourTags(bytes(page.iccprofile or b"")),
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
