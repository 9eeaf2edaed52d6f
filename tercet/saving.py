"""What saving a fit and saving a comparison share."""

import base64
import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tercet.errors import Refusal
from tercet.features.matching import match_names
from tercet.features.sources import list_images
from tercet.figures.formats import SCREEN_DOTS_PER_INCH, check_figure_options
from tercet.files.result_tables import ResultTable, SquareTable

if TYPE_CHECKING:
    import pandas as pd

    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

Folder = str | PathLike[str]


@contextmanager
def open_marks(names: Sequence[str], images: Folder | None) -> Iterator["Marks"]:
    """With thumbnails from a folder or a ZIP. An item without a readable image is shown by name."""
    from tercet.figures.marks import LazyThumbnails, Marks

    if images is None:
        yield Marks(names)
        return
    from tercet.files.images import prepare_image

    def read(index: int) -> bytes | None:
        if (row := rows[index]) is not None:
            with suppress(Refusal), files[row].open() as file:
                return prepare_image(file, files[row].size).thumbnail.content
        return None

    with list_images(Path(images).expanduser()) as files:
        rows = match_names(list(names), [file.path for file in files])
        if rows.count(None) == len(rows):
            raise Refusal(f"{images} is no folder or ZIP with an image named like an item, such as {names[0]}.")
        yield Marks(names, LazyThumbnails(len(names), read))


def save_files(
    folder: Folder,
    report: dict[str, Any],
    page: bytes,
    tables: Mapping[str, ResultTable],
    plots: Mapping[str, "Plot"],
    inputs: Sequence[Path],
    kind: str,
    width: str,
    others: Mapping[str, bytes] | None = None,
) -> None:
    """Each plot is saved as a PNG, and also in the format `kind`. `others` are further files, by name."""
    check_figure_options(kind, width)
    out = Path(folder).expanduser()
    contents: dict[str, Iterable[bytes]] = {f"{name}.csv": table.write() for name, table in tables.items()}
    for name, plot in plots.items():
        contents |= {f"{name}.{one}": [plot.render(one, width=width)] for one in {"png", kind}}
    contents |= {"report.html": [page], "report.json": [json.dumps(report, indent=2, ensure_ascii=False).encode()]}
    contents |= {name: [content] for name, content in (others or {}).items()}
    for target in (out / name for name in contents):
        for path in inputs if target.exists() else ():
            if path.exists() and target.samefile(path):
                raise Refusal(f"Writing to {out} would overwrite {path}. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    for name, chunks in contents.items():
        with (out / name).open("wb") as file:
            file.writelines(chunks)


def convert_table(tables: Mapping[str, ResultTable], name: str) -> "pd.DataFrame":
    import pandas as pd

    if (table := tables.get(name.removesuffix(".csv"))) is None:
        raise Refusal(f"This result has no table {name!r}. It has: {', '.join(tables)}.")
    if isinstance(table, SquareTable):
        # Row by row, millions of cells would take five times the memory.
        return pd.DataFrame(table.compute(), pd.Index(table.names, name="item"), pd.Index(table.names), copy=True)
    frame = pd.DataFrame(table.list_rows(), columns=pd.Index(table.header))
    if table.header[0] not in ("item", "annotator", "dimension", "model"):
        return frame
    # By position, since an item may itself be called "item".
    return frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0], name=table.header[0]))


def show_in_notebook(lines: Iterable[str], plot: "Plot") -> str:
    picture = base64.b64encode(plot.render("png", SCREEN_DOTS_PER_INCH)).decode()
    image = f'<img alt="The result\'s figure" src="data:image/png;base64,{picture}">'
    # The class keeps Jupyter from reading dollar signs in names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{"<br>".join(map(html.escape, lines))}</p>{image}</div>'
