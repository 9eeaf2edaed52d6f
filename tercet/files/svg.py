"""Turns an SVG into pixels, without reading any other file or address."""

import re
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from tercet.errors import Refusal
from tercet.files.isolation import run_isolated

MAX_SECONDS = 60
START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!].*?)?<(\w+:)?svg[\s>]", re.DOTALL)
SIMILAR_FONT = "Its text may be set in another font. To be sure of its look, convert the text to outlines."
LINKS_DROPPED = "It links to other files, which are left out. Embed them to keep them."
FONTS = {
    "font_family": "DejaVu Sans",
    "sans_serif_family": "DejaVu Sans",
    "serif_family": "DejaVu Serif",
    "monospace_family": "DejaVu Sans Mono",
}


def is_svg(file: IO[bytes]) -> bool:
    start = file.read(2**14)
    file.seek(0)
    return bool(START.match(start))


def draw_svg(content: bytes, side: int) -> tuple[bytes, str]:
    """Return a PNG whose longer side has this length, and a note on what may differ from the original."""
    return run_isolated(_draw, content, side, seconds=MAX_SECONDS)


def _draw(content: bytes, side: int) -> tuple[bytes, str]:
    import matplotlib
    import resvg_py

    root, notes = ElementTree.fromstring(content), set()
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag == "text":
            notes.add(SIMILAR_FONT)
        # resvg would open a file of this computer that an image names.
        inner = ("data:",) if tag == "image" else ("data:", "#")
        for name in [name for name in element.attrib if name.rpartition("}")[2] == "href"]:
            if not element.attrib[name].startswith(inner):
                del element.attrib[name]
                notes |= set() if tag == "a" else {LINKS_DROPPED}
    # Matplotlib's fonts are there on a server that has none.
    fonts: dict[str, object] = {"font_dirs": [str(Path(matplotlib.get_data_path(), "fonts/ttf"))], **FONTS}
    try:
        markup = ElementTree.tostring(root, "unicode")
        png = resvg_py.svg_to_bytes(markup, width=side, height=side, dpi=96, **fonts)  # type: ignore[arg-type]
    except ValueError as error:
        raise Refusal("The SVG is damaged, or has no size.") from error
    return bytes(png), " ".join(sorted(notes))
