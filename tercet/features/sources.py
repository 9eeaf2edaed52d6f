"""Where features come from: a table of numbers as it is, or images and texts through a network."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tercet.catalogue import IMAGE_MODEL, TEXT_MODEL
from tercet.errors import Refusal
from tercet.features.networks import ImageNetwork, embed_texts, name_model
from tercet.features.tables import MAX_ITEMS, arrange_features, has_numbers, read_table_numbers
from tercet.files import archives
from tercet.files.archives import NamedFile
from tercet.files.array_tables import read_frame
from tercet.files.names import FILE_ENDING, IMAGE_ENDING, order_naturally
from tercet.files.numbers import is_number
from tercet.files.tables import Table
from tercet.item_features import Features
from tercet.progress import Progress
from tercet.reading.item_tables import ItemTable, open_item_table
from tercet.reading.text_tables import find_text_column, is_list, read_texts

N_SKIPPED_SHOWN = 10


class Images(NamedTuple):
    name: str
    files: list[NamedFile]


def read_features(source: Any, progress: Progress = lambda _: None, names: Sequence[str] = ()) -> Features:
    """From a path, a DataFrame, or a mapping from names to rows of numbers. `names` are the judged items."""
    if isinstance(source, Features):
        return source
    with open_source(source, names) as opened:
        if isinstance(opened, ItemTable) and has_numbers(opened):
            features = _sort(arrange_features(read_table_numbers(opened)))
        else:
            features = embed_source(opened, "", progress)
    return replace(features, paths=list_paths(source))


def compute_features(path: Path, model: str = "", progress: Progress = lambda _: None) -> Features:
    """From a folder or a ZIP of images, or from a table of texts."""
    with open_source(path, ()) as opened:
        return replace(embed_source(opened, model, progress), paths=list_paths(path))


@contextmanager
def open_source(source: Any, names: Sequence[str]) -> Iterator[ItemTable | Images]:
    if not isinstance(source, str | PathLike):
        yield open_frame(source, "a table of features", names)
        return
    path = Path(source).expanduser()
    try:
        with list_images(path) as images:
            if images:
                yield Images(path.resolve().name, images)
                return
        if path.is_dir():
            raise Refusal(f"The folder {path} holds no images.")
        if IMAGE_ENDING.search(path.name):
            raise Refusal(f"{path.name} is one image. Give the folder that holds them all.")
        yield open_item_table(path, path.name, names)
    except OSError as error:
        raise Refusal(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def list_paths(source: Any) -> tuple[Path, ...]:
    return (Path(source).expanduser(),) if isinstance(source, str | PathLike) else ()


def open_frame(source: Any, name: str, names: Sequence[str]) -> ItemTable:
    """From a DataFrame, or a mapping from names to rows of numbers."""
    import pandas as pd

    if isinstance(source, Mapping):
        # Numbers that have headings keep them.
        rows = [dict(row) if hasattr(row, "keys") else dict(enumerate(np.ravel(row))) for row in source.values()]
        source = pd.DataFrame(rows, index=pd.Index(list(source), name="name"))
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise Refusal(f"Give a path, or a DataFrame with a row for each item and the names as its index, as {name}.")
    if source.index.names == [None]:
        # As in the file that pandas would write, an index without a name may be the names or only count the rows.
        source = source.rename_axis("")
    return ItemTable(Table(name, partial(read_frame, source)), names)


def embed_source(opened: ItemTable | Images, model: str, progress: Progress) -> Features:
    if isinstance(opened, Images):
        return _embed_images(opened.files, opened.name, model or IMAGE_MODEL, progress)
    texts, notes = read_named_texts(opened)
    return replace(embed_named_texts(texts, opened.name, model, progress), notes=notes)


def read_named_texts(table: ItemTable) -> tuple[dict[str, str], tuple[str, ...]]:
    """The texts by name, and notes on what was left out."""
    if is_list(table) and all(
        FILE_ENDING.search(row.cells[-1]) or is_number(row.cells[-1]) for row in table.sample[1:]
    ):
        raise Refusal(f"{table.name} needs a row for each item, with its name and then numbers or a text.")
    if not is_list(table) and find_text_column(table) is None:
        raise Refusal(
            f"{table.name} needs the headings name and text, or else a column of numbers. "
            "Whole numbers under a heading such as id or number do not count."
        )
    found: dict[str, str] = {}
    notes = []
    for row in read_texts(table, MAX_ITEMS, needs_names=True):
        name, text = table.read_name(row.name or row.text), " ".join(row.text.split())
        if row.is_left_out:
            notes.append(f"In {table.name}, rows that are no items were left out: line {row.line} (“{name}”).")
        elif row.fault:
            raise Refusal(f"{table.name} cannot be used. {row.fault}")
        elif found.setdefault(name, text) != text:
            raise Refusal(f"Line {row.line} of {table.name} and an earlier line give {name} different texts.")
    if not found:
        raise Refusal(f"{table.name} holds no text.")
    return found, tuple(notes)


def embed_named_texts(texts: Mapping[str, str], source: str, model: str, progress: Progress) -> Features:
    found, model = {}, model or TEXT_MODEL
    for name, values in zip(texts, embed_texts(model, list(texts.values())), strict=True):
        found[name] = values
        progress(len(found) / len(texts))
    return _collect(found, source=source, model=model)


@contextmanager
def list_images(path: Path) -> Iterator[list[NamedFile]]:
    def is_image(name: str) -> bool:
        return bool(IMAGE_ENDING.search(name)) and not any(part.startswith(".") for part in name.split("/"))

    if path.is_dir():
        places = {archives.clean_path(file.relative_to(path).as_posix()): file for file in path.rglob("*")}
        yield [
            NamedFile(name, file.stat().st_size, partial(io.FileIO, file))
            for name, file in places.items()
            if is_image(name) and not archives.is_system_file(name) and file.is_file()
        ]
    elif path.suffix.lower() == ".zip":
        with archives.open_zip(path) as files:
            yield archives.drop_shared_folders([file for file in files if is_image(file.path)])
    else:
        yield []


def _embed_images(files: list[NamedFile], source: str, model: str, progress: Progress) -> Features:
    """One bad file never costs the others."""
    # The decoders are slow to load.
    from tercet.files.images import prepare_image

    if len(files) > MAX_ITEMS:
        raise Refusal(f"{source} holds more than {MAX_ITEMS:,} images.")
    network, found, skipped = ImageNetwork(model), {}, []
    for number, file in enumerate(files, start=1):
        try:
            with file.open() as content:
                shown = prepare_image(content, file.size).shown
        except Refusal as refusal:
            skipped.append(f"Skipped {file.path}. {refusal}")
        else:
            found[file.path] = network.compute(io.BytesIO(shown.content))
        progress(number / len(files))
    if not found:
        raise Refusal(f"No image in {source} can be read. {skipped[0]}")
    more = [f"Skipped {len(skipped) - N_SKIPPED_SHOWN:,} more."] * (len(skipped) > N_SKIPPED_SHOWN)
    return _collect(found, source=source, model=model, notes=(*sorted(skipped)[:N_SKIPPED_SHOWN], *more))


def _collect(found: dict[str, np.ndarray], source: str, model: str, notes: tuple[str, ...] = ()) -> Features:
    items = np.array(list(found), dtype=object)
    return _sort(Features(items, np.array(list(found.values())), source, name_model(model), notes=notes))


def _sort(features: Features) -> Features:
    names = features.items.tolist()
    return features.select(np.array(sorted(range(len(names)), key=lambda row: order_naturally(names[row]))))
