"""Which column of a table holds what."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.options import Options
from tercet.reading.headings import CHOICE, ITEMS, ORDERED, TARGET_FORMS, VOTES, WITH_ENDING, find_roles
from tercet.reading.proposals import refuse_layout, refuse_rivals
from tercet.reading.sheets import Sheet
from tercet.tasks import CHOICE as CHOICE_TASK
from tercet.tasks import TASKS, Task

# Each three-way task by the role of the item that people pick.
PICKS = {task.roles[task.chosen]: task for task in TASKS.values() if not task.has_target}
RESPONSES = {"closer", "farther", "slider", "answer", "left_votes", "right_votes"}
OPTIONAL = ("confidence", "weight", "sampler", "kind", "excluded", "annotator", "condition", "response_ms")
# A second column for one of these could change the map.
UNIQUE = ("confidence", "weight")
CONFIDENCE = re.compile(r"0?[.,][5-9]\d*|1([.,]0+(e\+?0+)?)?|[5-9]\.\d+e-0?1|[\d.,]+\s?%", re.IGNORECASE)

Found = dict[str, list[int]]


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    # Choice stands for any task with a target, since the responses decide whether they are graded.
    task: Task
    # The roles of the three items, and then those of the response, unless the items' order is the response.
    form: tuple[str, ...]
    # The position of each role's column.
    columns: dict[str, int]
    # The position of each column that `where` names.
    filters: list[int]

    def refer(self, *roles: str) -> dict[str, str]:
        return {role: self.sheet.refer(self.columns[role]) for role in roles}

    def list_unused(self) -> list[int]:
        return [index for index in range(len(self.sheet.headings)) if index not in self.columns.values()]


def find_layout(sheet: Sheet, options: Options) -> Layout:
    named = {role: name for role, name in options.columns.items() if name}
    positions = sheet.find_columns([*named.values(), *options.where])
    given, filters = dict(zip(named, positions, strict=False)), positions[len(named) :]
    headings = ["" if sheet.unnamed or index in given.values() else cell for index, cell in enumerate(sheet.headings)]

    def find(*loosest: int) -> Found:
        found = {
            role: columns for role, columns in find_roles(headings, *loosest).items() if role not in options.columns
        }
        return found | {role: [index] for role, index in given.items()}

    found, plain = find(), find(WITH_ENDING)
    task = _find_task(options, given, found, plain)
    if sheet.unnamed:
        found = _fill_by_position(sheet, options, task, found, filters)
    form, found = _match_target(options, given, found, plain) if task.has_target else _match_three(task, given, found)
    if not form or not _fits_items(sheet, task, form, found):
        raise refuse_layout(sheet, options, found)
    if options.scale and (len(form) != 4 or (task.has_target and len(options.scale) > 2)):
        raise Refusal(f"--scale {':'.join(options.scale)} fits no column of responses in {sheet.name}.")
    takes_confidence = task.has_target and form in (ORDERED, CHOICE)
    optional = [role for role in OPTIONAL if role in found and (role != "confidence" or takes_confidence)]
    sides = ["left", "right"] if form == ORDERED and found.keys() >= {"left", "right"} else []
    return Layout(sheet, task, form, _settle_rivals(sheet, options, found, form, optional + sides), filters)


def _find_task(options: Options, given: dict[str, int], found: Found, plain: Found) -> Task:
    said = {PICKS[role].name for role in given if role in PICKS} | ({options.task} - {""})
    tasks = [TASKS[name] for name in sorted(said)]
    if len(tasks) > 1:
        raise Refusal(f"The options name two tasks, {tasks[0].name} and {tasks[1].name}. Keep those of one.")
    if tasks:
        return CHOICE_TASK if tasks[0].has_target else tasks[0]
    picks = [role for role in PICKS if role in found]
    has_target = "target" in given or any(plain.keys() >= set(form) for form in TARGET_FORMS)
    return PICKS[picks[0]] if len(picks) == 1 and not has_target else CHOICE_TASK


def _fill_by_position(sheet: Sheet, options: Options, task: Task, found: Found, filters: list[int]) -> Found:
    """Without headings, the columns that no option names are the missing items, in their order."""
    claimed = {columns[0] for columns in found.values()} | set(filters)
    spare = [index for index in sheet.unnamed if index not in claimed]
    if task.has_target:
        roles = CHOICE[:3] if options.scale or found.keys() & RESPONSES - set(ORDERED) else ORDERED
    else:
        is_picked = found.keys() & {*PICKS, "answer"} and len(spare) + len(found.keys() & ITEMS) == 3
        roles = ITEMS if is_picked else task.roles
    missing = [role for role in roles if role not in found]
    if roles == ORDERED and len(spare) == len(missing) + 1 and "confidence" not in options.columns:
        cells = [row[spare[-1]] for row in sheet.sample[:200] if all(row[index] for index in sheet.unnamed)]
        missing += ["confidence"] * all(map(CONFIDENCE.fullmatch, cells))
    if len(spare) != len(missing):
        return found
    return found | {role: [index] for role, index in zip(missing, spare, strict=True)}


def _match_target(options: Options, given: dict[str, int], found: Found, plain: Found) -> tuple[tuple[str, ...], Found]:
    said = given.keys() & RESPONSES
    if said == {"closer"} and "farther" not in found:
        found, said = found | {"answer": found["closer"]}, {"answer"}
    forms = [form for form in TARGET_FORMS if said <= set(form) <= found.keys()]
    if options.scale or (given.keys() & {"left", "right"} and not said):
        forms = [form for form in forms if form != ORDERED and not (options.scale and form == VOTES)]
    forms.sort(key=lambda form: not plain.keys() >= set(form))
    return forms[0] if forms else (), found


def _match_three(task: Task, given: dict[str, int], found: Found) -> tuple[tuple[str, ...], Found]:
    pick = task.roles[task.chosen]
    picked = [given[role] for role in (pick, "answer") if role in given][:1] or found.get(pick) or found.get("answer")
    if not picked:
        return (), found
    groups = [[found[role] for role in roles if role in found] for roles in (ITEMS, CHOICE[:3], ORDERED)]
    numbered, *others = [[columns for columns in group if columns != picked] for group in groups]
    items = max([numbered, *map(sorted, others)], key=len)
    form = {2: task.roles, 3: (*ITEMS, pick)}.get(len(items), ())
    return form, found | dict(zip([role for role in form if role != pick], items, strict=False)) | {pick: picked}


def _fits_items(sheet: Sheet, task: Task, form: tuple[str, ...], found: Found) -> bool:
    """`item1,item2,odd` is a misreading if the third item is in another column, and `odd` only points to one."""
    if task.has_target or len(form) > 3:
        return True
    rows = [[cells[found[role][0]] for role in form] for cells in sheet.sample]
    rows = [row for row in rows if all(row)]
    n_values = [len(set(column)) for column in zip(*rows, strict=True)]
    is_position = len(rows) >= 20 and n_values[task.chosen] <= 3 and max(n_values) > 6
    return not is_position and sum(len(set(row)) < 3 for row in rows) <= 0.3 * len(rows)


def _settle_rivals(
    sheet: Sheet, options: Options, found: Found, form: tuple[str, ...], optional: list[str]
) -> dict[str, int]:
    trials = [row for row in sheet.sample if all(any(row[index] for index in found[role]) for role in form[:3])]
    found = {role: _keep_filled(sheet, trials, found[role]) for role in [*form, *optional]}
    if rivals := {role: found[role] for role in found if len(found[role]) > 1 and role in (*form, *UNIQUE)}:
        raise refuse_rivals(sheet, options, rivals)
    columns = {role: found[role][0] for role in found}
    if len({columns[role] for role in form}) < len(form):
        raise Refusal(f"The options give one column of {sheet.name} two of the roles {', '.join(form)}.")
    return columns


def _keep_filled(sheet: Sheet, trials: list[list[str]], columns: list[int]) -> list[int]:
    """PsychoPy has a column of keys and one of times for each screen, and for the practice."""

    def is_filled(cells: Iterable[str]) -> bool:
        return any(cell not in MISSING for cell in cells)

    filled = [index for index in columns if is_filled(row[index] for row in trials)] or columns
    return [index for index in filled if not re.search("prac|train", sheet.headings[index].lower())] or filled
