"""Shows an image of high dynamic range (HDR) as Chromium does on a standard screen.

Light up to the white of paper keeps its proportions, at up to half its strength. The range that this frees takes the
highlights, along a quadratic Bézier curve that ends at the image's peak.
"""

import numpy as np

from tercet.files.colour_tags import BT2020, PQ, PRIMARIES, USUAL_PEAK, ColourTags, apply_profile, make_profile

# In cd/m², by ITU-R BT.2408.
PAPER_WHITE = 203
PQ_PEAK = 10_000
# How far the highlights' curve follows the straight line below it.
STIFFNESS = 0.65
LUMINANCE_WEIGHTS = np.array([0.2627, 0.678, 0.0593], np.float32)


def map_tones(levels: np.ndarray, tags: ColourTags) -> np.ndarray:
    """`levels` has rows, columns, and one or three channels from 0 to 1. Return the three of sRGB."""
    levels = np.broadcast_to(levels.astype(np.float32), (*levels.shape[:2], 3))
    light = _decode_pq(levels) if tags.hdr_transfer == PQ else _decode_hlg(levels)
    wide = make_profile(PRIMARIES[BT2020], power=1)
    light = apply_profile(light / PQ_PEAK, make_profile(tags.primaries, power=1), wide) * (PQ_PEAK / PAPER_WHITE)
    # One gain for all three channels keeps the hue.
    strongest = light.max(axis=2, keepdims=True).clip(1e-9)
    return apply_profile(light * (_compress(strongest, tags.peak / PAPER_WHITE) / strongest), wide)


def _decode_pq(levels: np.ndarray) -> np.ndarray:
    """To cd/m², by ITU-R BT.2100."""
    root = levels ** (1 / 78.84375)
    return PQ_PEAK * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _decode_hlg(levels: np.ndarray) -> np.ndarray:
    """To cd/m² on the reference screen of ITU-R BT.2100."""
    scene = np.where(levels <= 0.5, levels**2 / 3, (np.exp((levels - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return USUAL_PEAK * scene * (scene @ LUMINANCE_WEIGHTS)[:, :, None] ** 0.2


def _compress(light: np.ndarray, peak: float) -> np.ndarray:
    """Paper white is 1 in `light` and `peak`, and the screen's white is 1 in the result."""
    if peak <= 1:
        return light.clip(0, 1)
    white = 1 - 0.5 * min(1, np.log(peak) / np.log(USUAL_PEAK / PAPER_WHITE))
    knee, end = np.array([1, white]), np.array([peak, 1])
    control = (1 - STIFFNESS) * knee + STIFFNESS * np.array([1 / white, 1])
    along = np.linspace(0, 1, 64)[:, None]
    curve = (1 - along) ** 2 * knee + 2 * along * (1 - along) * control + along**2 * end
    return np.interp(light, [0, *curve[:, 0]], [0, *curve[:, 1]])
