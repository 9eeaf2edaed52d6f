"""A researcher's own list of queries, and which of its columns hold the items."""

import re
from collections.abc import Sequence
from pathlib import Path

from tercet.errors import Refusal
from tercet.files.names import FILE_ENDING
from tercet.reading.headings import NAMES, PADDING, TARGETS, simplify_title
from tercet.reading.item_tables import ItemTable, open_item_table
from tercet.tasks import Task
from tercet.wording import spell_number

OPTIONS = "|".join(name for role in ("left", "right", "closer", "farther") for name in NAMES[role])
NUMBERED_OPTIONS = "(option|opt|choice|alternative|candidate|comparison|reference|ref)[ab1-9]"
ROLES = {
    "target": f"({PADDING})*({'|'.join(TARGETS)})({PADDING})*",
    "option": f"({PADDING})*({OPTIONS}|{NUMBERED_OPTIONS})({PADDING})*",
    # A counter's numbers can happen to be items' names, and so can the other columns of queries.csv.
    "counter": "(trial|row|block|triplet|n|no|nr|number|order|id|index)(id|no|nr|num|number|index)?|condition|sampler",
    "unspecified": rf"({PADDING}|column|col|v|x){{1,3}}[abc\d]|[abcijk]|first|second|third",
}


def read_queries(path: Path, name: str, names: Sequence[str], limit: int, task: Task) -> list[list[int]]:
    """Return each row's positions in `names`, with any target first.

    One bad row refuses all, since a design should be exact.
    """
    table, number = open_item_table(path, name, names), spell_number(task.n_items)
    _take_header_with_roles(table)
    matching = {
        column
        for row in table.sample
        for column, cell in enumerate(row.cells)
        if table.find(cell) is not None or table.matcher.describe_ambiguity(cell)
    }
    if not matching:
        raise Refusal(f"No row near the top of {name} names {number} of this study's items, such as {names[0]}.")
    choose = choose_columns if task.has_target else choose_equal_columns
    columns = choose(name, table.titles, sorted(matching), task.n_items)
    _check_header(table, columns, ", ".join(task.shown_columns))
    # Each name recurs in many rows, and is looked up only once.
    queries, positions = [], dict[str, int]()
    for row in table.read_rows(limit):
        cells = [row.get(column) for column in columns]
        if not all(cells):
            raise Refusal(f"Line {row.line} of {name} has fewer than {number} names.")
        for cell in cells:
            if cell in positions:
                continue
            if (position := table.find(cell)) is None:
                cause = table.matcher.describe_ambiguity(cell) or f"“{cell}” matches no item"
                raise Refusal(f"Line {row.line} of {name} needs {number} items, but {cause}.")
            positions[cell] = position
        query = [positions[cell] for cell in cells]
        if len(set(query)) < len(query):
            raise Refusal(f"Line {row.line} of {name} repeats an item.")
        queries.append(query)
    return queries


def _take_header_with_roles(table: ItemTable) -> None:
    """Headings such as A, B, X can be items' names too. Only extensions in the rows below tell them apart."""
    if names_all_roles(table.titles):
        return
    for row in table.sample[:3]:
        if names_all_roles(row.cells) and not any(map(FILE_ENDING.search, row.cells)):
            table.set_header(row)
            has_endings = any(FILE_ENDING.search(cell) for other in table.sample for cell in other.cells)
            if not has_endings and all(table.find(cell) is not None for cell in row.cells):
                raise Refusal(
                    f"Line {row.line} of {table.name} could be headings or a query. "
                    "Write the items' names with their extensions."
                )
            return


def _check_header(table: ItemTable, columns: list[int], known: str) -> None:
    """Unknown headings may be a query with unknown names: among plain words, or beside a name that is an item's."""
    titles = [table.get_title(column) for column in columns]
    if not table.header or any(find_roles(table.titles)):
        return
    are_words = any(re.fullmatch(r"[^\d.]+", cell) for cell in table.list_cells(table.key))
    if are_words or any(table.find(title) is not None or FILE_ENDING.search(title) for title in titles):
        stranger = next((title for title in titles if table.find(title) is None), titles[0])
        raise Refusal(
            f"Line {table.header.line} of {table.name} names “{stranger}”, which is neither an item "
            f"nor a known heading. Correct it, or use the headings {known}."
        )


def find_roles(titles: Sequence[str]) -> list[str]:
    """Return each heading's key in ROLES, or an empty string."""
    simple = [simplify_title(title)[:100] for title in titles]
    roles = [next((role for role, rule in ROLES.items() if re.fullmatch(rule, title)), "") for title in simple]
    # In an ABX task, X is the target.
    letters = [re.sub(f"^({PADDING})+|({PADDING})+$", "", title) for title in simple]
    if {"a", "b", "x"} <= set(letters):
        abx = {"a": "option", "b": "option", "x": "target"}
        return [abx.get(letter, role) for letter, role in zip(letters, roles, strict=True)]
    return roles


def names_all_roles(titles: Sequence[str]) -> bool:
    roles = find_roles(titles)
    return "target" in roles and roles.count("option") >= 2


def choose_columns(name: str, titles: Sequence[str], matching: Sequence[int], n_items: int) -> list[int]:
    """Take the columns in which items were found, and return the target's and the options'."""
    wanted = f"the target and {spell_number(n_items - 1)} options"
    roles = dict(enumerate(find_roles(titles)))
    named = [column for column, title in enumerate(titles) if simplify_title(title) == "target"]
    columns = _leave_out_counters(titles, {*matching, *named})
    options = [column for column in columns if roles.get(column) == "option"]
    targets = named or [column for column in columns if roles.get(column) == "target"]
    if len(targets) > 1:
        rivals = " and ".join(f"“{titles[column]}”" for column in targets)
        raise Refusal(f"{name} is ambiguous: the columns {rivals} could each be the target. Remove or rename one.")
    if targets and len(options) == n_items - 1:
        return targets + options
    if len(columns) < n_items:
        raise Refusal(f"{name} needs {spell_number(n_items)} columns of items' names: {wanted}.")
    if len(columns) > n_items:
        raise Refusal(f"{name} is ambiguous: {len(columns)} columns name items. Keep only {wanted}.")
    others = [column for column in columns if column not in options]
    hinted = [column for column in others if titles and "target" in titles[column].casefold()]
    if not targets and (len(others) == 1 or len(hinted) == 1):
        targets = hinted or others
    if not targets and columns[0] in options:
        raise Refusal(f"{name} does not say which column is the target. Use the headings target, left, right.")
    return sorted(columns, key=lambda column: column not in targets)


def choose_equal_columns(name: str, titles: Sequence[str], matching: Sequence[int], n_items: int) -> list[int]:
    """As `choose_columns`, for a task in which the order of the items means nothing."""
    columns = _leave_out_counters(titles, set(matching))
    if len(columns) < n_items:
        raise Refusal(f"{name} needs {spell_number(n_items)} columns of items' names.")
    if len(columns) > n_items:
        raise Refusal(f"{name} is ambiguous: {len(columns)} columns name items. Keep only {spell_number(n_items)}.")
    return columns


def _leave_out_counters(titles: Sequence[str], columns: set[int]) -> list[int]:
    roles = dict(enumerate(find_roles(titles)))
    # A column without a title, under a header, is a row number that pandas or R wrote.
    titled = [column for column in sorted(columns) if not titles or any(titles[column : column + 1])]
    return [column for column in titled if roles.get(column) != "counter"]
