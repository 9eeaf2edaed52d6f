"""Reading the items' labels for a comparison."""

from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from tercet.errors import Refusal
from tercet.files.array_tables import read_frame
from tercet.files.tables import Table
from tercet.reading.label_tables import read_labels


@dataclass(frozen=True)
class ItemLabels:
    columns: list[str]
    # By item name, and then by column.
    of_items: dict[str, dict[str, str]]
    paths: tuple[Path, ...]

    def arrange(self, names: list[str]) -> dict[str, list[str]]:
        return {column: [self.of_items.get(name, {}).get(column, "") for name in names] for column in self.columns}


def read_item_labels(source: Any, names: list[str]) -> ItemLabels:
    paths = (Path(source).expanduser(),) if isinstance(source, str | PathLike) else ()
    if paths:
        try:
            table = read_labels(paths[0], paths[0].name, names)
        except OSError as error:
            raise Refusal(f"Cannot read {paths[0]}: {error.strerror}.") from error
    elif hasattr(source, "columns"):
        is_counter = source.index.name is None and source.index.tolist() == list(range(len(source)))
        frame = source if is_counter else source.rename_axis("name")
        table = read_labels(Table("The table of labels", partial(read_frame, frame)), "The table of labels", names)
    else:
        raise Refusal("Labels must be a path, or a DataFrame with the items' names as its index or in a column.")
    return ItemLabels(table.columns, {names[item]: labels for item, labels in table.by_item.items()}, paths)
