"""Finds fonts for the characters in a figure, since Matplotlib's own lacks most scripts of Asia."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, StyleFlags

DEFAULT_FAMILY = "DejaVu Sans"
# Importing this package would change Matplotlib's default font.
JAPANESE_FONT = str(distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf"))


@dataclass(frozen=True)
class Fonts:
    # Each character is drawn in the first that has it.
    families: list[str]
    missing: set[str]
    # The others have PostScript outlines.
    are_truetype: bool = True


def choose_fonts(texts: Iterable[str]) -> Fonts:
    """Add the font that has most of the characters still missing, until none helps. So a script keeps to one font."""
    # Joiners, direction marks and variation selectors need no glyph.
    visible = {
        c for c in set("".join(texts)) if c.isprintable() and "VARIATION SELECTOR" not in unicodedata.name(c, "")
    }
    missing = visible - _find_glyphs(FT2Font(font_manager.findfont(DEFAULT_FAMILY)), visible)
    families, are_truetype = [DEFAULT_FAMILY], True
    offers = [(_find_glyphs(font, missing), font.family_name, path) for path, font in _open_fonts()] if missing else []
    while offers := [(found & missing, family, path) for found, family, path in offers if found & missing]:
        found, family, path = max(offers, key=lambda offer: len(offer[0]))
        _register(path)
        families.append(family)
        are_truetype &= _is_truetype(path)
        missing -= found
    return Fonts(families, missing, are_truetype)


def _open_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Matplotlib's own list is cached on disk, and so misses fonts that were installed after its first use."""
    installed = sorted(font_manager.findSystemFonts(), key=lambda path: ("sans" not in Path(path).name.lower(), path))
    for path in [JAPANESE_FONT, *installed]:
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            # A "last resort" font has a box for every character, and colour emoji have no outlines.
            has_outlines = font.scalable and not font.num_fixed_sizes
            if has_outlines and font.style_flags == StyleFlags.NORMAL and "LastResort" not in font.postscript_name:
                yield path, font


def _find_glyphs(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if font.get_char_index(ord(character))}


def _is_truetype(path: str) -> bool:
    """The OpenType specification gives this table version 0.5 in fonts with PostScript outlines."""
    table = FT2Font(path).get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)
