"""Turns an SVG into pixels, without reading any other file or address."""

import base64
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

from tercet.errors import Refusal
from tercet.files.isolation import run_isolated

MAX_SECONDS = 60
START = re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!].*?)?<(\w+:)?svg[\s>]", re.DOTALL)
SIMILAR_FONT = "Its text may be set in another font. To be sure of its look, convert the text to outlines."
LINKS_DROPPED = "It links to other files, which are left out. Embed them to keep them."
NOT_ANIMATED = "Its animation is left out."
ANIMATIONS = ("animate", "animateMotion", "animateTransform", "set")
HTML = "http://www.w3.org/1999/xhtml"

# From any image file to a PNG in sRGB.
Converter = Callable[[bytes], bytes]


def is_svg(file: IO[bytes]) -> bool:
    start = file.read(2**14)
    file.seek(0)
    return bool(START.match(start))


def draw_svg(content: bytes, side: int, convert_embedded: Converter) -> tuple[bytes, str]:
    """Return a PNG whose longer side has this length, and a note on what may differ from the original."""
    return run_isolated(_draw, content, side, convert_embedded, seconds=MAX_SECONDS)


def _draw(content: bytes, side: int, convert_embedded: Converter) -> tuple[bytes, str]:
    import matplotlib
    import resvg_py

    notes: set[str] = set()
    markup = _simplify(content, convert_embedded, notes)
    # Matplotlib's fonts are there on a server that has none.
    fonts = Path(matplotlib.get_data_path(), "fonts/ttf")
    try:
        png = resvg_py.svg_to_bytes(
            markup,
            width=side,
            height=side,
            dpi=96,
            font_dirs=[str(fonts)],
            font_family="DejaVu Sans",
            sans_serif_family="DejaVu Sans",
            serif_family="DejaVu Serif",
            monospace_family="DejaVu Sans Mono",
        )
    except ValueError as error:
        raise Refusal("The SVG is damaged, or has no size.") from error
    return bytes(png), " ".join(sorted(notes))


def _simplify(content: bytes, convert_embedded: Converter, notes: set[str]) -> str:
    """Return markup that resvg draws as a browser draws `content`, and add to the notes."""
    # Its libraries are slow to load, and only the process that draws needs them.
    from tercet.files.svg_styles import get_link, get_tag, refuse_feature, simplify_styles

    root = ElementTree.fromstring(content)
    for element in root.iter():
        tag = get_tag(element)
        sheet = (element.text or "") if tag == "style" else ""
        if tag == "text":
            notes.add(SIMILAR_FONT)
        if tag in ANIMATIONS or "keyframes" in sheet:
            notes.add(NOT_ANIMATED)
        if "@import" in sheet:
            notes.add(LINKS_DROPPED)
        if tag == "foreignObject" and _holds_web_page(element):
            raise refuse_feature("foreignObject")
        link = get_link(element)
        element.attrib = {name: value for name, value in element.items() if name.rpartition("}")[2] != "href"}
        if link:
            # resvg would open a file of this computer that an image names.
            if link.startswith("#") and tag != "image":
                element.set("href", link)
            elif link.startswith("data:") and tag in ("image", "feImage"):
                element.set("href", _embed_again(link, convert_embedded, notes))
            elif tag != "a":
                notes.add(LINKS_DROPPED)
    simplify_styles(root)
    return ElementTree.tostring(root, "unicode")


def _holds_web_page(element: ElementTree.Element) -> bool:
    """Illustrator keeps its own data in a foreignObject that browsers skip."""
    is_shown = element.get("requiredExtensions", HTML) == HTML
    return is_shown and bool(len(element) or (element.text or "").strip())


def _embed_again(link: str, convert_embedded: Converter, notes: set[str]) -> str:
    """resvg reads few formats, and no colour profile."""
    header, _, data = link.partition(",")
    content = unquote_to_bytes(data)
    if header.endswith("base64"):
        # The padding may be missing.
        content = base64.b64decode(content + b"==")
    if is_svg(io.BytesIO(content)):
        kind, content = "svg+xml", _simplify(content, convert_embedded, notes).encode()
    else:
        kind, content = "png", convert_embedded(content)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
