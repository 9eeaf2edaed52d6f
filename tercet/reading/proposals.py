"""The readings to offer for a table whose headings do not settle one."""

from collections.abc import Iterator, Sequence

from tercet.files.cells import is_number
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.headings import CHOICE, ITEMS, ORDERED, find_roles
from tercet.reading.sheets import Sheet
from tercet.tasks import TASKS, Task
from tercet.wording import join_words

THREE_WAY = [task for task in TASKS.values() if not task.has_target]
PICKED = {"odd": "the odd one out", "central": "the most central item"}
RESPONSE_ROLES = ("answer", "slider", *PICKED)
MAX_COMPARED_COLUMNS = 200


def refuse_layout(sheet: Sheet, options: Options, found: dict[str, list[int]]) -> AmbiguousReading:
    items = _find_items(sheet, found)
    responses = _find_responses(sheet, found, items) if items else []
    if sheet.unnamed:
        cause = f"{sheet.name} is ambiguous: it has {len(sheet.unnamed)} columns and no header."
    elif not items:
        cause = f"The headings of {sheet.name} do not say which three columns hold the items. {sheet.list_columns()}"
    elif any(role in found for role in RESPONSE_ROLES):
        cause = f"The headings of {sheet.name} do not say what people were asked. {sheet.list_columns()}"
    else:
        cause = (
            f"The first row of {sheet.name} looks like a header, but does not say which option was closer, "
            f"or which item was picked. {sheet.list_columns()}"
        )
    target = [index for index in found.get("target", []) if index in items]
    suggestions = [s for index in responses for s in propose_responses(sheet, options, items, index, target)]
    if items and not suggestions:
        suggestions = list(_propose_orders(sheet, options, sorted(items, key=lambda index: index not in target)))
    return AmbiguousReading(
        f"{cause} Give each column its role with --column ROLE=NAME: target, closer, farther; or target, left, right, "
        "answer; or item1, item2, item3 and odd or central.",
        suggestions,
    )


def refuse_rivals(sheet: Sheet, options: Options, rivals: dict[str, list[int]]) -> AmbiguousReading:
    """Where several roles have two columns, such as an id and a name, the first ones belong together."""
    role, columns = next(iter(rivals.items()))
    suggestions = [
        Suggestion(
            f"The {role} is in {sheet.quote(index)}.",
            _assign(sheet, options, {other: some[min(place, len(some) - 1)] for other, some in rivals.items()}),
        )
        for place, index in enumerate(columns)
    ]
    named = join_words([sheet.quote(index) for index in columns])
    return AmbiguousReading(f"{sheet.name} is ambiguous: the columns {named} could each be the {role}.", suggestions)


def propose_responses(
    sheet: Sheet, options: Options, items: list[int], response: int, target: Sequence[int] = ()
) -> Iterator[Suggestion]:
    """The readings of three columns of items and one of responses that the first rows allow."""
    rows = [row for row in sheet.sample if row[response] and all(row[index] for index in items)]
    if _names_items(rows, items, response):
        targets = [index for index in items if sum(row[index] == row[response] for row in rows) <= len(rows) / 50]
        is_three_way = not targets or len(rows) < 10
    else:
        n_values = len({row[response].casefold() for row in rows})
        targets, is_three_way = list(target or items) * (n_values != 3 or bool(target)), n_values in (3, 4)
    task = TASKS.get(options.task)
    for index in targets if not task or task.has_target else []:
        columns = [index, *(other for other in items if other != index), response]
        yield Suggestion(
            f"The target is in {sheet.quote(index)} and the response in {sheet.quote(response)}.",
            _assign(sheet, options, dict(zip(CHOICE, columns, strict=True))),
        )
    for other in THREE_WAY if is_three_way else []:
        if task in (None, other):
            yield propose_pick(sheet, options, other, items, response)


def propose_pick(sheet: Sheet, options: Options, task: Task, items: list[int], picked: int) -> Suggestion:
    pick = task.roles[task.chosen]
    roles = [role for role in task.roles if role != pick] if picked in items else ITEMS
    columns = dict(zip(roles, (index for index in items if index != picked), strict=True))
    # What the headings or the positions say anyway is left unsaid.
    found = find_roles(sheet.headings)
    if sorted(sheet.unnamed) == sorted({*items, picked}) or all(found.get(r) == [i] for r, i in columns.items()):
        columns = {}
    if sheet.unnamed or found.get("answer") != [picked] or columns:
        columns[pick] = picked
    return Suggestion(
        f"People picked {PICKED[pick]}, which is in {sheet.quote(picked)}.",
        _assign(sheet, options, columns).add(task=task.name),
    )


def propose_order(sheet: Sheet, options: Options, items: Sequence[int]) -> Suggestion:
    target, closer, farther = map(sheet.quote, items)
    return Suggestion(
        f"The target is in {target}, the closer item in {closer} and the farther one in {farther}.",
        _assign(sheet, options, dict(zip(ORDERED, items, strict=True))),
    )


def _propose_orders(sheet: Sheet, options: Options, items: list[int]) -> Iterator[Suggestion]:
    task = TASKS.get(options.task)
    if not task or task.has_target:
        yield propose_order(sheet, options, items)
    for other in THREE_WAY:
        for index in items if task == other else [items[other.chosen]] * (not task):
            yield propose_pick(sheet, options, other, items, index)


def _assign(sheet: Sheet, options: Options, columns: dict[str, int]) -> Options:
    return options.add(columns={role: sheet.refer(index) for role, index in columns.items()})


def _find_items(sheet: Sheet, found: dict[str, list[int]]) -> list[int]:
    """By their headings or, failing that, as the three columns that share the most values."""
    for roles in (ITEMS, CHOICE[:3], ORDERED):
        if len(columns := list(dict.fromkeys(found[role][0] for role in roles if role in found))) == 3:
            return columns
    values = {index: set(some) for index in range(len(sheet.headings)) if (some := sheet.list_values(index))}
    if len(values) == 3:
        return list(values)
    values = dict([(index, cells) for index, cells in values.items() if len(cells) > 2][:MAX_COMPARED_COLUMNS])
    best: tuple[bool, int, list[int]] = (False, 0, [])
    for cells in values.values():
        group = [index for index, other in values.items() if len(cells & other) > 0.3 * max(len(cells), len(other))]
        group = [index for index in group if not _names_items(sheet.sample, list({*group} - {index}), index)]
        if len(group) == 3:
            best = max(best, (not all(map(is_number, cells)), len(cells), group))
    return best[2]


def _find_responses(sheet: Sheet, found: dict[str, list[int]], items: list[int]) -> list[int]:
    trials = [row for row in sheet.sample if all(row[index] for index in items)]
    others = [index for index in range(len(sheet.headings)) if index not in items]
    titled = [index for role in RESPONSE_ROLES for index in found.get(role, []) if index in others]
    naming = [index for index in others if _names_items(trials, items, index)]
    taken = {index for columns in found.values() for index in columns}
    few = [index for index in others if index not in taken and 2 <= len({row[index] for row in trials} - {""}) <= 3]
    return [index for index in dict.fromkeys(titled or naming or few) if any(row[index] for row in trials)][:2]


def _names_items(rows: list[list[str]], items: list[int], column: int) -> bool:
    named = [any(row[column].casefold() == row[index].casefold() for index in items) for row in rows if row[column]]
    return sum(named) > 0.8 * len(named)
