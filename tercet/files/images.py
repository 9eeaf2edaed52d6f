"""Any common image file in; an upright sRGB image and its thumbnail out, without metadata."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from tercet.errors import Refusal
from tercet.files.colour_tags import read_colour_tags
from tercet.files.deep_files import TIFF_SIGNATURES, DeepFile, read_deep_file, read_hdr_file
from tercet.files.encoded import Encoded, check_size
from tercet.files.masters import TOP_LEVEL, Master
from tercet.files.svg import draw_svg, is_svg
from tercet.files.tone_mapping import map_tones

MAX_BYTES = 100 * 10**6
MAX_PIXELS = 120 * 10**6
SHOWN_SIDE = 1024
# Hardly a screen has room for three that are larger.
MAX_LOSSLESS_SIDE = 4096
THUMBNAIL_SIDE = 160
# Above this size a lossless copy would keep a volunteer on a phone waiting.
MAX_LOSSLESS_BYTES = 400_000
# Floats are taken as fractions of white, but may be measurements in any unit.
FAINT_PEAK = 0.02
# A photograph has a handful at its top level.
MAX_HEIF_BOXES = 100

# Pillow reads many more, some by running other programs.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF")
PHOTO_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")
GREY_MODES = ("1", "L", "LA")
WAS_HDR = "Its HDR colours were converted to standard ones."
TOO_MANY_PIXELS = f"It has more than {MAX_PIXELS // 10**6} megapixels."
FIRST_FRAME = "Only its first frame or page is shown."
NEGATIVE_VALUES = "Its values below 0 are shown as 0."
ALMOST_BLACK = "Its values are so small that it is shown almost black. Scale them to run from 0 to 1."
UNUSUAL_TIFF = "It is a kind of TIFF that Tercet cannot read. Save it as a grey or RGB TIFF, or as a PNG."

pillow_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Renditions:
    shown: Encoded
    thumbnail: Encoded


@dataclass(frozen=True)
class PreparedImage(Renditions):
    pixel_hash: str
    # Whether it is shown at its own size, without lossy compression.
    is_lossless: bool
    # What the researcher should know about a choice that we made.
    note: str
    # Only for more than 8 bits per channel. The renditions are then on the image's own scale.
    master: Master | None = None


def prepare_image(file: IO[bytes], size: int, *, lossless: bool = False) -> PreparedImage:
    check_size(size, MAX_BYTES)
    with _refuse_unreadable(file):
        if is_svg(file):
            return _prepare_svg(file.read())
    return _prepare_pixels(file, lossless)


def _prepare_pixels(file: IO[bytes], lossless: bool, side: int | None = None) -> PreparedImage:
    """`side` replaces the usual limit on its size."""
    with _refuse_unreadable(file):
        if deep := read_deep_file(file, MAX_PIXELS):
            return _prepare_deep(deep, lossless, side or _choose_side(deep.colours[0], lossless))
        source, has_more_frames = _decode(file)
        is_grey = source.mode in GREY_MODES
        tags = read_colour_tags(source, file, is_grey=is_grey)
        side, is_photo = side or _choose_side(source, lossless), source.format in PHOTO_FORMATS
        if tags.hdr_transfer:
            return _prepare_hdr(read_hdr_file(file, tags), lossless, side, is_photo)
    image = _unify_mode(source)
    pixel_hash, own_side = _hash_pixels([image], tags.meaning), max(image.size)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    made = make_renditions(_convert_to_srgb(image, tags.profile, is_grey), is_photo=is_photo, lossless=lossless)
    is_lossless = own_side <= side and made.shown.extension == "png"
    return PreparedImage(made.shown, made.thumbnail, pixel_hash, is_lossless, FIRST_FRAME if has_more_frames else "")


def is_image(file: IO[bytes]) -> bool:
    """By its first bytes, whatever its name."""
    with suppress(Exception):
        return is_svg(file) or bool(Image.open(file, formats=FORMATS))
    return False


def draw_master(master: Master, white: float, lossless: bool = False) -> Renditions:
    return make_renditions(master.draw(white), is_photo=False, lossless=lossless)


def sample_colours(file: IO[bytes]) -> np.ndarray:
    """Return a coarse sketch of a stored image, to tell images that look nothing alike."""
    sketch = Image.open(file).convert("RGBA").resize((8, 8), Image.Resampling.BOX)
    return np.asarray(sketch, dtype=float).ravel()


@contextmanager
def _refuse_unreadable(file: IO[bytes]) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Image.DecompressionBombError as error:
        raise Refusal(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        file.seek(0)
        if file.read(4) in TIFF_SIGNATURES:
            raise Refusal(UNUSUAL_TIFF) from error
        raise Refusal("It is not a JPEG, PNG, GIF, WebP, BMP, TIFF, AVIF, HEIC or SVG image.") from error
    except Exception as error:  # Each decoder raises its own kinds of error on a broken file.
        raise Refusal("The image is damaged or incomplete.") from error


def _decode(file: IO[bytes]) -> tuple[Image.Image, bool]:
    image = Image.open(file, formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if image.format == "HEIF" and _is_cut_short(file):
        raise EOFError
    has_more_frames = getattr(image, "is_animated", False) and image.format != "MPO"
    image.load()
    # Broken metadata is no reason to refuse good pixels.
    with suppress(Exception):
        ImageOps.exif_transpose(image, in_place=True)
    return image, has_more_frames


def _is_cut_short(heif: IO[bytes]) -> bool:
    """Whether the file ends inside its box of pixels. libheif would leave the missing tiles black."""
    start, end = 0, heif.seek(0, io.SEEK_END)
    for _ in range(MAX_HEIF_BOXES):
        heif.seek(start)
        header = heif.read(16)
        size = int.from_bytes(header[:4])
        start += int.from_bytes(header[8:]) if size == 1 else size
        if not size or start >= end:
            return start > end and header[4:8] == b"mdat"
    return False


def _choose_side(image: Image.Image, lossless: bool) -> int:
    if lossless and max(image.size) > MAX_LOSSLESS_SIDE:
        raise Refusal(f"A lossless image can be at most {MAX_LOSSLESS_SIDE:,} pixels wide and high.")
    return MAX_LOSSLESS_SIDE if lossless else SHOWN_SIDE


def _prepare_svg(content: bytes) -> PreparedImage:
    png, note = draw_svg(content, SHOWN_SIDE, _convert_embedded)
    return replace(prepare_image(io.BytesIO(png), len(png), lossless=True), note=note)


def _convert_embedded(content: bytes) -> bytes:
    """At its own size, since the drawing may show only a part of it."""
    try:
        return _prepare_pixels(io.BytesIO(content), lossless=True, side=MAX_PIXELS).shown.content
    except Refusal as refusal:
        raise Refusal(f"It embeds an image that cannot be used. {refusal}") from refusal


def _prepare_hdr(file: DeepFile, lossless: bool, side: int, is_photo: bool) -> PreparedImage:
    """Its levels stand for fixed amounts of light, so it takes no part in a study's scale."""
    master = Master.reduce(file, side)
    image = master.add_alpha(map_tones(master.scale(TOP_LEVEL), file.tags))
    made = make_renditions(image, is_photo=is_photo, lossless=lossless)
    note = _join_notes({WAS_HDR: True, FIRST_FRAME: file.has_more_frames})
    return PreparedImage(made.shown, made.thumbnail, _hash_pixels(file.channels, file.tags.meaning), lossless, note)


def _prepare_deep(file: DeepFile, lossless: bool, side: int) -> PreparedImage:
    master = Master.reduce(file, side)
    renditions = draw_master(master, master.own_white, lossless)
    pixel_hash = _hash_pixels(file.channels, "WhiteIsZero" if file.white_is_zero else file.tags.meaning)
    has_negatives = any(np.asarray(colour).min() < 0 for colour in file.colours)
    peak = max(np.asarray(colour).max() for colour in file.colours)
    is_faint = file.is_float and not file.white_is_zero and bool(0 < peak < FAINT_PEAK)
    note = _join_notes({NEGATIVE_VALUES: has_negatives, ALMOST_BLACK: is_faint, FIRST_FRAME: file.has_more_frames})
    return PreparedImage(renditions.shown, renditions.thumbnail, pixel_hash, lossless, note, master)


def _join_notes(notes: dict[str, bool]) -> str:
    return " ".join(note for note, applies in notes.items() if applies)


def _unify_mode(image: Image.Image) -> Image.Image:
    if image.mode == "CMYK":
        return image
    if image.has_transparency_data:
        translucent = image.convert("RGBA")
        if translucent.getchannel("A").getextrema() != (255, 255):
            return translucent
        image = translucent
    return image if image.mode == "RGB" else image.convert("RGB")


def _hash_pixels(layers: list[Image.Image], meaning: str = "") -> str:
    digest = hashlib.sha256(meaning.encode())
    for image in layers:
        digest.update(f"{image.mode} {image.size}".encode())
        rows = max(1, 2**20 // image.width)
        for top in range(0, image.height, rows):
            digest.update(image.crop((0, top, image.width, min(top + rows, image.height))).tobytes())
    return digest.hexdigest()


def _convert_to_srgb(image: Image.Image, profile: bytes | None, is_grey: bool) -> Image.Image:
    plain = image.convert("RGB") if image.mode == "CMYK" else image
    if not profile:
        return plain
    colours = image.convert("L" if is_grey else "CMYK" if image.mode == "CMYK" else "RGB")
    try:
        converted = ImageCms.profileToProfile(
            colours, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:
        # Browsers ignore a broken profile too.
        return plain
    assert converted is not None
    if image.mode == "RGBA":
        converted.putalpha(image.getchannel("A"))
    return converted


def make_renditions(image: Image.Image, *, is_photo: bool, lossless: bool = False) -> Renditions:
    image.info = {}
    shown = _encode_png(image) if lossless else _encode(image, is_photo)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.LANCZOS)
    return Renditions(shown, _encode(image, is_photo))


def _encode(image: Image.Image, is_photo: bool) -> Encoded:
    if image.mode == "RGBA" or not is_photo:
        png = _encode_png(image)
        if image.mode == "RGBA" or len(png.content) <= MAX_LOSSLESS_BYTES:
            return png
    image.save(lossy := io.BytesIO(), "JPEG", quality=90, subsampling="4:4:4")
    return Encoded(lossy.getvalue(), "jpg")


def _encode_png(image: Image.Image) -> Encoded:
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    return Encoded(png.getvalue(), "png")
