"""Reading the items' labels for a comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tercet.errors import Refusal
from tercet.features.sources import list_paths, open_frame
from tercet.reading.item_tables import open_item_table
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
    paths = list_paths(source)
    try:
        opened = (
            open_item_table(paths[0], paths[0].name, names) if paths else open_frame(source, "a table of labels", names)
        )
        table = read_labels(opened, names)
    except OSError as error:
        raise Refusal(f"Cannot read {paths[0]}: {error.strerror}.") from error
    return ItemLabels(table.columns, {names[item]: labels for item, labels in table.by_item.items()}, paths)
