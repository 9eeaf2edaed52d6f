"""One HTML file with maps, findings and the methods text, which needs no server and no network."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import msgspec
import numpy as np

from tercet.figures.colours import Colouring, colour_labels
from tercet.files.labels import Labels
from tercet.reports.findings import Finding
from tercet.reports.packing import Nearest, PackedMaps, pack_maps

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

# So that the file can still be sent by email.
MAX_THUMBNAILS = 2_000
THUMBNAIL_SIDE = 112
DOTS_PER_INCH = 160
FOLDER = Path(__file__).resolve().parent
EXPLORER = FOLDER.parent / "explorer"
IMPORT = re.compile(r'^import \{.*\} from "(.+)";\n', re.MULTILINE)


@dataclass(frozen=True)
class Section:
    title: str
    marks: "Marks"
    sentences: Sequence[str] = ()
    # Of shape (n_maps, n_items, n_axes), to explore.
    maps: np.ndarray | None = None
    # Of a single map, to show for the item that the reader chooses.
    covariances: np.ndarray | None = None
    nearest: Nearest | None = None
    labels: Labels = field(default_factory=dict)
    figure: "Plot | None" = None
    findings: Sequence[Finding] = ()


class _Item(TypedDict):
    id: int
    name: str
    # It is drawn in place of a thumbnail.
    caption: str
    thumbnail: int | None


class _Maps(PackedMaps):
    """What explorer.js reads."""

    items: list[_Item]
    titles: list[str]
    predicted: list[bool]
    colourings: dict[str, Colouring]


def write_report(title: str, sections: Sequence[Section], methods_text: str) -> bytes:
    from jinja2 import Environment, StrictUndefined

    thumbnails: dict[bytes, int] = {}
    maps = [_describe_maps(section, thumbnails) for section in sections]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"picture": _encode_plot, "download": _encode_table, "sha256": _hash_script}
    # The labels keep the order of their table.
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}
    page = environment.from_string(_read(FOLDER / "report.html")).render(
        title=title,
        sections=sections,
        methods=methods_text.split("\n\n"),
        has_maps=any(maps),
        data={"sections": msgspec.to_builtins(maps), "thumbnails": [*map(_encode_thumbnail, thumbnails)]},
        style=_read(FOLDER / "report.css") + _read(EXPLORER / "explorer.css"),
        d3=f"/* {_read(EXPLORER / 'd3/LICENSE')} */\n{_read(EXPLORER / 'd3/d3.min.js')}",
        script=_join_modules(FOLDER / "report.js", set()),
    )
    return page.encode(errors="replace")


def _read(path: Path) -> str:
    return path.read_text("utf-8")


def _join_modules(path: Path, included: set[Path]) -> str:
    """A page at file:// cannot import, so each module's text replaces its first import. They then share one scope."""
    if path in included:
        return ""
    included.add(path)
    return IMPORT.sub(lambda match: _join_modules((path.parent / match[1]).resolve(), included), _read(path))


def _hash_script(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _describe_maps(section: Section, thumbnails: dict[bytes, int]) -> _Maps | None:
    """Sections share `thumbnails`, which numbers each picture once."""
    if section.maps is None:
        return None
    marks, items = section.marks, []
    for index, name in enumerate(marks.names):
        content = marks.find_thumbnail(index) if len(marks.names) <= MAX_THUMBNAILS else None
        number = thumbnails.setdefault(content, len(thumbnails)) if content else None
        items.append(_Item(id=index, name=name, caption="" if content else name, thumbnail=number))
    n_maps = len(section.maps)
    return _Maps(
        items=items,
        titles=[section.title] if n_maps == 1 else [f"Map {number}" for number in range(1, n_maps + 1)],
        **pack_maps(section.maps, section.covariances, section.nearest),
        predicted=list(marks.predicted),
        colourings={column: colour_labels(values) for column, values in section.labels.items()},
    )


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
