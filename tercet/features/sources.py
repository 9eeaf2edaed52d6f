"""Where features come from: a table of numbers as it is, or images and texts through a network."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from tercet.errors import Refusal
from tercet.features.networks import IMAGE_MODEL, TEXT_MODEL, ImageNetwork, embed_texts, name_model
from tercet.features.tables import MAX_ITEMS, FeatureTable, open_table
from tercet.files import archives
from tercet.files.archives import NamedFile
from tercet.files.array_tables import read_frame
from tercet.files.names import IMAGE_ENDING, order_naturally
from tercet.files.tables import Table
from tercet.item_features import Features
from tercet.progress import Report
from tercet.reading.headings import is_heading_of_items

N_SKIPPED_SHOWN = 10


def read_features(source: Any, report: Report = lambda _: None) -> Features:
    """From a path, a DataFrame, or a mapping from names to rows of numbers."""
    if isinstance(source, Features):
        return source
    if isinstance(source, str | PathLike):
        return _read_path(Path(source), "", report, prefers_numbers=True)
    return _read_table(open_frame(source), "", report, prefers_numbers=True)


def open_frame(source: Any) -> FeatureTable:
    """From a DataFrame, or a mapping from names to rows of numbers."""
    import pandas as pd

    if isinstance(source, Mapping):
        source = pd.DataFrame([np.ravel(row) for row in source.values()], index=pd.Index(list(source), name="name"))
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise Refusal("Features must be a path, or a DataFrame with a row for each item and the names as its index.")
    first, is_counter = source.columns[0], source.index.name is None and pd.api.types.is_integer_dtype(source.index)
    # An unnamed index of whole numbers may only count the rows, unless the first column cannot be names.
    starts_with_names = is_counter and isinstance(first, str) and not pd.api.types.is_float_dtype(source.dtypes.iloc[0])
    is_square = set(map(str, source.index)) == set(map(str, source.columns))
    if not is_square and (starts_with_names or any(is_heading_of_items(str(column)) for column in source.columns)):
        source = source.reset_index(drop=True)
    else:
        corner = is_square and source.index.name
        source = source.set_axis(source.index.to_flat_index().rename(corner or "name"))
    return FeatureTable(Table("a table of features", partial(read_frame, source)))


def compute_features(path: Path, model: str = "", report: Report = lambda _: None) -> Features:
    """From a folder or a ZIP of images, or from a table of texts."""
    return _read_path(path, model, report, prefers_numbers=False)


def _read_path(path: Path, model: str, report: Report, *, prefers_numbers: bool) -> Features:
    path = path.expanduser()
    try:
        with list_images(path) as images:
            if images:
                return _embed_images(images, path.resolve().name, model or IMAGE_MODEL, report)
        if path.is_dir():
            raise Refusal(f"The folder {path} holds no images.")
        if IMAGE_ENDING.search(path.name):
            raise Refusal(f"{path.name} is one image. Give the folder that holds them all.")
        return replace(_read_table(FeatureTable(open_table(path)), model, report, prefers_numbers), paths=(path,))
    except OSError as error:
        raise Refusal(f"Cannot read {error.filename or path}: {error.strerror}.") from error


def _read_table(table: FeatureTable, model: str, report: Report, prefers_numbers: bool) -> Features:
    if prefers_numbers and table.has_numbers:
        return _collect(table.read_numbers(), source=table.name, notes=table.list_notes())
    return embed_named_texts(table.read_texts(), table.name, model, report)


def embed_named_texts(texts: Mapping[str, str], source: str, model: str, report: Report) -> Features:
    found, model = {}, model or TEXT_MODEL
    for name, values in zip(texts, embed_texts(model, list(texts.values())), strict=True):
        found[name] = values
        report(len(found) / len(texts))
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


def _embed_images(files: list[NamedFile], source: str, model: str, report: Report) -> Features:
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
        report(number / len(files))
    if not found:
        raise Refusal(f"No image in {source} can be read. {skipped[0]}")
    more = [f"Skipped {len(skipped) - N_SKIPPED_SHOWN:,} more."] * (len(skipped) > N_SKIPPED_SHOWN)
    return _collect(found, source=source, model=model, notes=(*sorted(skipped)[:N_SKIPPED_SHOWN], *more))


def _collect(found: dict[str, np.ndarray], model: str = "", **facts: Any) -> Features:
    names = sorted(found, key=order_naturally)
    values = np.array([found[name] for name in names])
    return Features(np.array(names, dtype=object), values, model=name_model(model), **facts)
