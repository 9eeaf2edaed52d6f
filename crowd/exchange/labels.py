from pathlib import Path

from crowd.models import Item, Study
from crowd.studies.items import list_items, require_enough_items
from tercet.figures.colours import Colouring, colour_labels
from tercet.reading.item_tables import open_item_table
from tercet.reading.label_tables import LabelTable, read_labels


def import_labels(*, study: Study, path: Path, name: str) -> LabelTable:
    """Replace all labels. No fit reads them, so they may change at any time."""
    require_enough_items(study)
    items = list_items(study)
    names = [item.name for item in items]
    labels = read_labels(open_item_table(path, name, names), names)
    for index, item in enumerate(items):
        item.labels = labels.by_item.get(index, {})
    Item.objects.bulk_update(items, ["labels"], batch_size=500)
    return labels


def colour_items(items: list[Item], column: str) -> Colouring:
    return colour_labels([item.labels.get(column, "") for item in items])
