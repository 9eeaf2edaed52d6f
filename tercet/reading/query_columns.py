"""Which columns of a researcher's own list hold the target and the two options."""

import re
from collections.abc import Sequence

from tercet.errors import Refusal
from tercet.reading.headings import NAMES, simplify_title

# These say what a cell holds, and not which role it has: `target_filename`, `imgLeft`.
PADDING = "uid|id|idx|index|name|item|image|img|file|path|url|stimulus|stim|picture|pic|photo"
TARGETS = "|".join([*NAMES["target"], "query", "sample", "standard", "cue", "top"])
OPTIONS = "|".join(name for role in ("left", "right", "closer", "farther") for name in NAMES[role])
NUMBERED_OPTIONS = "(option|opt|choice|alternative|candidate|comparison|reference|ref)[ab12]"
ROLES = {
    "target": f"({PADDING})*({TARGETS})({PADDING})*",
    "option": f"({PADDING})*({OPTIONS}|{NUMBERED_OPTIONS})({PADDING})*",
    # A counter's numbers can happen to be items' names.
    "counter": "(trial|row|block|triplet|n|no|nr|number|order|id|index)(id|no|nr|num|number|index)?",
    "unspecified": rf"({PADDING}|column|col|v|x){{1,3}}[abc\d]|[abcijk]|first|second|third",
}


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


def choose_columns(name: str, titles: Sequence[str], matching: Sequence[int]) -> list[int]:
    """Take the columns in which items were found, and return the target's and the options'."""
    roles = dict(enumerate(find_roles(titles)))
    named = [column for column, title in enumerate(titles) if simplify_title(title) == "target"]
    columns = _leave_out_counters(titles, {*matching, *named})
    options = [column for column in columns if roles.get(column) == "option"]
    targets = named or [column for column in columns if roles.get(column) == "target"]
    if len(targets) > 1:
        rivals = " and ".join(f"“{titles[column]}”" for column in targets)
        raise Refusal(f"{name} is ambiguous: the columns {rivals} could each be the target. Remove or rename one.")
    if targets and len(options) == 2:
        return targets + options
    if len(columns) < 3:
        raise Refusal(f"{name} needs three columns of items' names: the target and two options.")
    if len(columns) > 3:
        raise Refusal(f"{name} is ambiguous: {len(columns)} columns name items. Keep only the target and two options.")
    others = [column for column in columns if column not in options]
    hinted = [column for column in others if titles and "target" in titles[column].casefold()]
    if not targets and (len(others) == 1 or len(hinted) == 1):
        targets = hinted or others
    if not targets and columns[0] in options:
        raise Refusal(f"{name} does not say which column is the target. Use the headings target, left, right.")
    return sorted(columns, key=lambda column: column not in targets)


def choose_equal_columns(name: str, titles: Sequence[str], matching: Sequence[int]) -> list[int]:
    """As `choose_columns`, for a task in which the order of the three items means nothing."""
    columns = _leave_out_counters(titles, set(matching))
    if len(columns) < 3:
        raise Refusal(f"{name} needs three columns of items' names.")
    if len(columns) > 3:
        raise Refusal(f"{name} is ambiguous: {len(columns)} columns name items. Keep only three.")
    return columns


def _leave_out_counters(titles: Sequence[str], columns: set[int]) -> list[int]:
    roles = dict(enumerate(find_roles(titles)))
    # A column without a title, under a header, is a row number that pandas or R wrote.
    titled = [column for column in sorted(columns) if not titles or any(titles[column : column + 1])]
    return [column for column in titled if roles.get(column) != "counter"]
