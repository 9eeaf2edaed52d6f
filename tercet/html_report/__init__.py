"""One HTML file with maps, findings and the methods text, which needs no server and no network."""

import base64
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.figures.colours import colour_labels
from tercet.files.labels import Labels
from tercet.findings.base import Finding

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

# So that the file can still be sent by email.
MAX_THUMBNAILS = 2_000
THUMBNAIL_SIDE = 112
DOTS_PER_INCH = 160


@dataclass(frozen=True)
class Section:
    title: str
    marks: "Marks"
    sentences: Sequence[str] = ()
    # Of shape (n_maps, n_items, n_axes), to explore.
    maps: np.ndarray | None = None
    labels: Labels = field(default_factory=dict)
    figure: "Plot | None" = None
    findings: Sequence[Finding] = ()


def write_report(title: str, sections: Sequence[Section], methods_text: str) -> bytes:
    from jinja2 import Environment, StrictUndefined

    template, style, script = (
        (files(__name__) / f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    thumbnails: dict[bytes, int] = {}
    maps = [_describe_maps(section, thumbnails) for section in sections]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"picture": _encode_plot, "download": _encode_table}
    page = environment.from_string(template).render(
        title=title,
        sections=sections,
        methods=methods_text.split("\n\n"),
        data={"maps": maps, "thumbnails": [*map(_encode_thumbnail, thumbnails)]},
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="replace")


def _describe_maps(section: Section, thumbnails: dict[bytes, int]) -> dict[str, Any] | None:
    """Sections share `thumbnails`, which numbers each picture once."""
    if section.maps is None:
        return None
    marks = section.marks
    pictures = marks.thumbnails if len(marks.names) <= MAX_THUMBNAILS else ()
    return {
        "names": list(marks.names),
        "maps": (section.maps / (np.abs(section.maps).max() or 1)).round(4).tolist(),
        "thumbnails": [thumbnails.setdefault(content, len(thumbnails)) if content else None for content in pictures],
        "predicted": list(marks.predicted),
        "colourings": [[column, vars(colour_labels(values))] for column, values in section.labels.items()],
    }


def _encode(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _encode_plot(plot: "Plot") -> str:
    return _encode("image/png", plot.render("png", DOTS_PER_INCH))


def _encode_table(finding: Finding) -> str:
    return _encode("text/csv", b"".join(finding.table.write()))


def _encode_thumbnail(content: bytes) -> str:
    from PIL import Image

    (image := Image.open(io.BytesIO(content))).thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(small := io.BytesIO(), "WEBP")
    return _encode("image/webp", small.getvalue())
