"""A master is an image at the size shown, without metadata, whose levels are not yet cut to 8 bits.

Cameras store 10 or 12 bits in 16, so a file does not say which level is white. That is chosen for a whole study, and
its images are drawn again from their masters when the choice changes.
"""

import io
from contextlib import suppress
from dataclasses import dataclass
from math import ceil, log2
from typing import IO, Self

import imagecodecs
import numpy as np
from PIL import Image

from tercet.files.colour_tags import apply_profile
from tercet.files.deep_files import DeepFile

WHITES = (255, 1_023, 4_095, 65_535)
TOP_LEVEL = 65_535


@dataclass(frozen=True)
class Master:
    # Rows, columns, and one or three channels. TOP_LEVEL stands for `own_white`.
    levels: np.ndarray
    alpha: np.ndarray
    # The bytes of the ICC profile, which applies only once white is known.
    profile: np.ndarray
    # The top of the smallest usual range that holds this image's values.
    own_white: float
    is_float: bool
    white_is_zero: bool

    @classmethod
    def reduce(cls, file: DeepFile, side: int) -> Self:
        opacity = np.asarray(1 if file.opacity is None else file.opacity, np.float32)
        peak = max(float(np.max(colour, where=opacity > 0, initial=0)) for colour in map(np.asarray, file.colours))
        white = _find_white(peak, file.is_float)
        # Weighting by opacity keeps hidden pixels from bleeding into the edges.
        weights = 1 if file.is_premultiplied else opacity
        shares = np.dstack(
            [_shrink(np.asarray(colour, np.float32).clip(0) * (weights / white), side) for colour in file.colours]
        )
        alpha = np.ones(shares.shape[:2]) if file.opacity is None else _shrink(opacity, side).clip(0, 1)
        shares = (shares / np.maximum(alpha, 1e-6)[:, :, None]).clip(0, 1)
        return cls(
            levels=np.rint(shares * TOP_LEVEL).astype(np.uint16),
            alpha=np.rint(alpha * 255).astype(np.uint8),
            profile=np.frombuffer(file.tags.profile, np.uint8),
            own_white=white,
            is_float=file.is_float,
            white_is_zero=file.white_is_zero,
        )

    def draw(self, white: float) -> Image.Image:
        """In sRGB. `white` is at least `own_white`."""
        shares = self.scale(white)
        shares = 1 - shares if self.white_is_zero else shares
        # Cutting to 8 bits first would leave steps in the shadows of a linear image.
        if self.profile.size:
            # Browsers ignore a broken profile too.
            with suppress(imagecodecs.CmsError):
                shares = apply_profile(shares, self.profile.tobytes())
        return self.add_alpha(shares)

    def scale(self, white: float) -> np.ndarray:
        """Its levels as shares of that white."""
        return self.levels * (self.own_white / white / TOP_LEVEL)

    def add_alpha(self, shares: np.ndarray) -> Image.Image:
        shades = np.rint(shares * 255).astype(np.uint8)
        image = Image.fromarray(np.broadcast_to(shades, (*self.alpha.shape, 3)))
        if self.alpha.min() < 255:
            image.putalpha(Image.fromarray(self.alpha))
        return image

    def pack(self) -> bytes:
        np.savez_compressed(content := io.BytesIO(), **vars(self))
        return content.getvalue()

    @classmethod
    def unpack(cls, file: IO[bytes]) -> Self:
        with np.load(file) as stored:
            return cls(**{name: stored[name][()] for name in stored})


def _find_white(peak: float, is_float: bool) -> float:
    power_of_two = 2.0 ** ceil(log2(max(peak, 1)))
    usual = next((white for white in WHITES if peak <= white), power_of_two)
    # Floats are mostly fractions of white, which may overshoot 1 a little.
    return power_of_two if is_float and power_of_two < WHITES[0] else usual


def _shrink(channel: np.ndarray, side: int) -> np.ndarray:
    image = Image.fromarray(channel)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return np.asarray(image)
