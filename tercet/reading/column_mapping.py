"""Step 2: which column of a table has which role, by the options and the headings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.files.numbers import is_number, read_number
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.header_row import Sheet
from tercet.reading.headings import (
    CHOICE,
    ITEMS,
    ORDERED,
    TARGET_FORMS,
    VOTES,
    WITH_ENDING,
    find_order_roles,
    find_roles,
    simplify_title,
)
from tercet.reading.order_columns import Found, Match, match_order_task
from tercet.reading.other_tasks import MANY_ITEMS, explain_other_task, name_other_task
from tercet.reading.own_tables import is_own
from tercet.tasks import CHOICE as CHOICE_TASK
from tercet.tasks import MOST_CENTRAL, ODD_ONE_OUT, TASKS, Task
from tercet.wording import join_words

# Each three-way task by the role of the item that people pick.
PICKS = {task.response_column: task for task in (ODD_ONE_OUT, MOST_CENTRAL)}
PICK_NAMES = {"odd": "the odd one out", "central": "the most central item"}
RESPONSES = {"closer", "farther", "slider", "answer", "left_votes", "right_votes"}
OPTIONAL = ("weight", "sampler", "kind", "excluded", "annotator", "condition", "session", "response_ms")
BESIDE_TARGET_FORMS: dict[tuple[str, ...], list[str]] = {
    ORDERED: ["confidence", "left", "right"],
    CHOICE: ["confidence", "swapped"],
}
MAX_LISTED_COLUMNS = 60
NAME_THE_COLUMNS = (
    "Give each column its role with --column ROLE=NAME: target, closer, farther; or target, left, right, answer; "
    "or item1, item2, item3 and odd or central. For the other tasks, see --help."
)


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    options: Options
    # Choice stands for the slider too, since the responses decide whether they are graded.
    task: Task
    # The roles of the items, and then those of the response, unless the items' order is the response.
    form: tuple[str, ...]
    # The position of each role's column, and of each column that selects rows.
    columns: dict[str, int]
    filters: dict[str, int]
    # So many of the form's roles name items.
    n_items: int = len(ITEMS)

    @cached_property
    def is_own(self) -> bool:
        return is_own(self.sheet)

    @property
    def item_roles(self) -> tuple[str, ...]:
        return self.form[: self.n_items]

    @property
    def option_roles(self) -> tuple[str, ...]:
        return self.item_roles[self.task.n_targets :]

    @property
    def response_roles(self) -> tuple[str, ...]:
        return self.form[self.n_items :]

    @property
    def describes_design(self) -> bool:
        """The headings "positive" and "negative" may say what was expected, where "winner" says what happened."""
        return self.form == ORDERED and self.sheet.headings[self.columns["closer"]].casefold().startswith("pos")

    def refer(self, *roles: str) -> dict[str, str]:
        return {role: self.sheet.refer(self.columns[role]) for role in roles}

    def quote(self, role: str) -> str:
        return self.sheet.quote(self.columns[role])

    def list_unused(self) -> list[int]:
        return [index for index in range(len(self.sheet.headings)) if index not in self.columns.values()]

    def suggest(self, meaning: str, **options: Any) -> Suggestion:
        return Suggestion(meaning, self.options.add(**options))

    def suggest_responses(self, name: str, option_roles: Sequence[str]) -> Suggestion:
        """To read the responses from another column, as picks among the items in these roles."""
        if self.task is CHOICE_TASK:
            left, right = self.refer(*option_roles).values()
            columns = {"left": left, "right": right, "answer": name}
        else:
            columns = {self.task.response_column: name}
        return self.suggest(f"The responses are in “{name}”.", columns=columns)

    def spell_out(self, roles: Sequence[str]) -> Options:
        """The options that repeat this reading. To name the task `choice` would drop any confidence."""
        task = "" if self.task is CHOICE_TASK else self.task.name
        return self.options.add(task=task, columns=self.refer(*roles))


def map_columns(sheet: Sheet, options: Options, filters: list[str], variables: str = "") -> Layout:
    """`filters` name the columns that select rows, and `variables` says what else the file holds."""
    named = {role: name for role, name in options.columns.items() if name}
    positions = sheet.find_columns([*named.values(), *filters])
    given = dict(zip(named, positions, strict=False))
    filtered = dict(zip(filters, positions[len(named) :], strict=True))
    headings = ["" if sheet.unnamed or index in given.values() else cell for index, cell in enumerate(sheet.headings)]

    def apply_options(roles: Found) -> Found:
        kept = {role: columns for role, columns in roles.items() if role not in options.columns}
        return kept | {role: [index] for role, index in given.items()}

    found = apply_options(find_roles(headings))
    if match := _match_own_headings(sheet, options, given) or match_order_task(sheet, options, given):
        task, form, required, n_items = match
        _check_scale(sheet, options, task, form)
        optional = {role: found[role] for role in OPTIONAL if role in found}
        columns = _choose_columns(sheet, options, form, required | optional)
        return Layout(sheet, options, task, form, columns, filtered, n_items)
    plain_roles = apply_options(find_roles(headings, WITH_ENDING)).keys()
    plain_forms = [form for form in TARGET_FORMS if plain_roles >= set(form)]
    task = _find_task(options, given, found, has_target="target" in given or bool(plain_forms))
    if sheet.unnamed:
        found |= _fill_by_position(sheet, options, task, found, taken=positions)
    if task.has_target:
        form, found = _match_target(options, given, found, plain_forms)
        further_roles = BESIDE_TARGET_FORMS.get(form, ["swapped"])
    else:
        form, found = _match_three(task, given, _drop_empty_pick(sheet, task, found))
        further_roles = []
    if not form:
        raise _ask_for_roles(sheet, options, found, variables)
    _check_form(sheet, options, task, form, found)
    if task.has_target and "screen" not in options.columns:
        found |= {role: columns for role, columns in find_order_roles(headings).items() if role == "screen"}
    roles = [*form, *OPTIONAL, *further_roles, *(["screen"] if task.has_target else [])]
    columns = _choose_columns(sheet, options, form, {role: found[role] for role in roles if role in found})
    return Layout(sheet, options, task, form, columns, filtered)


def list_columns(sheet: Sheet, advice: str = NAME_THE_COLUMNS) -> str:
    """For someone at a terminal, who cannot see the table."""
    lines = ["Its columns, with examples:"]
    for index, heading in enumerate(sheet.headings[:MAX_LISTED_COLUMNS]):
        examples = ", ".join(" ".join(value.split())[:30] for value in sheet.list_values(index)[:3])
        lines.append(f"{index + 1:>4}  {' '.join(heading.split())[:40]:<20}  {examples}")
    if len(sheet.headings) > MAX_LISTED_COLUMNS:
        lines.append(f"      and {len(sheet.headings) - MAX_LISTED_COLUMNS:,} more")
    return "\n".join([*lines, advice]).rstrip()


def suggest_picks(options: Options) -> list[Suggestion]:
    return [Suggestion(f"People picked {PICK_NAMES[pick]}.", options.add(task=PICKS[pick].name)) for pick in PICKS]


def suggest_named_items(layout: Layout) -> list[Suggestion]:
    """Beside numbered items, other headings may give the same roles to their names."""
    sheet, options, form = layout.sheet, layout.options, layout.form
    numbered = {layout.columns[role] for role in form}
    found = find_roles(["" if index in numbered else heading for index, heading in enumerate(sheet.headings)])
    # A response that is a side serves names as well as numbers.
    columns = {role: layout.columns[role] for role in layout.response_roles}
    columns |= {role: some[0] for role, some in found.items()}
    for other in TARGET_FORMS if layout.task is CHOICE_TASK else [form]:
        if columns.keys() >= set(other) and not all(map(is_number, sheet.list_values(columns[other[0]]))):
            kept = {role: name for role, name in options.columns.items() if role not in form}
            named = {role: sheet.refer(columns[role]) for role in other}
            meaning = f"The names are in {join_words([sheet.quote(columns[role]) for role in other[:3]])}."
            return [Suggestion(meaning, replace(options, columns=kept | named))]
    return []


def _match_own_headings(sheet: Sheet, options: Options, given: dict[str, int]) -> Match | None:
    """A pick among more than three items is read from the columns that its task writes."""
    titles = [simplify_title(heading) for heading in sheet.headings]

    def locate(role: str) -> list[int]:
        if role in given:
            return [given[role]]
        return [index for index, title in enumerate(titles) if title == simplify_title(role)]

    for task in TASKS.values():
        if not task.picks_one or task.n_items == len(ITEMS) or options.task not in ("", task.name):
            continue
        as_shown = (*task.shown_columns, task.response_column)
        for form in (as_shown, task.roles):
            found = {role: locate(role) for role in form}
            if all(found.values()):
                return Match(task, form, found, task.n_items)
        if options.task:
            raise Refusal(f"For the task {task.name}, {sheet.name} needs the columns {join_words(as_shown)}.")
    return None


def _find_task(options: Options, given: dict[str, int], found: Found, has_target: bool) -> Task:
    said = sorted({PICKS[role].name for role in given if role in PICKS} | {options.task} - {""})
    if len(said) > 1:
        raise Refusal(f"The options name two tasks, {said[0]} and {said[1]}. Keep those of one.")
    if said:
        return CHOICE_TASK if TASKS[said[0]].has_target else TASKS[said[0]]
    picks = [role for role in PICKS if role in found]
    return PICKS[picks[0]] if len(picks) == 1 and not has_target else CHOICE_TASK


def _fill_by_position(sheet: Sheet, options: Options, task: Task, found: Found, taken: list[int]) -> Found:
    """Without headings, the columns that no option names are the missing items, in their order."""
    spare = [index for index in sheet.unnamed if index not in taken]
    if task.has_target:
        roles: tuple[str, ...] = CHOICE[:3] if options.scale or found.keys() & RESPONSES - set(ORDERED) else ORDERED
    else:
        is_picked = found.keys() & {*PICKS, "answer"} and len(spare) + len(found.keys() & ITEMS) == 3
        roles = ITEMS if is_picked else task.roles
    missing = [role for role in roles if role not in found]
    if roles == ORDERED and len(spare) == len(missing) + 1 and "confidence" not in options.columns:
        numbers = [read_number(cell) for cell in sheet.list_values(spare[-1])]
        if all(0.5 <= number <= 1 for number in numbers):
            missing.append("confidence")
    return {role: [index] for role, index in zip(missing, spare, strict=True)} if len(spare) == len(missing) else {}


def _match_target(
    options: Options, given: dict[str, int], found: Found, plain_forms: Sequence[tuple[str, ...]]
) -> tuple[tuple[str, ...], Found]:
    said = given.keys() & RESPONSES
    if said == {"closer"} and "farther" not in found:
        found, said = found | {"answer": found["closer"]}, {"answer"}
    forms = [form for form in (*plain_forms, *TARGET_FORMS) if said <= set(form) <= found.keys()]
    if options.scale:
        forms = [form for form in forms if form not in (ORDERED, VOTES)] or forms
    elif given.keys() & {"left", "right"} and not said:
        forms = [form for form in forms if form != ORDERED]
    return forms[0] if forms else (), found


def _drop_empty_pick(sheet: Sheet, task: Task, found: Found) -> Found:
    """A model's answers may stand beside the column that queries.csv left for them."""
    pick = task.roles[task.chosen]
    is_replaced = "answer" in found and not any(sheet.list_values(index) for index in found.get(pick, ()))
    return {role: columns for role, columns in found.items() if role != pick} if is_replaced else found


def _match_three(task: Task, given: dict[str, int], found: Found) -> tuple[tuple[str, ...], Found]:
    pick = task.roles[task.chosen]
    picked = [given[role] for role in (pick, "answer") if role in given][:1] or found.get(pick) or found.get("answer")
    if not picked:
        return (), found
    numbered, *others = [
        [found[role] for role in roles if role in found and found[role] != picked]
        for roles in (ITEMS, CHOICE[:3], ORDERED)
    ]
    items = max([numbered, *map(sorted, others)], key=len)
    form = {2: task.roles, 3: (*ITEMS, pick)}.get(len(items), ())
    return form, found | dict(zip([role for role in form if role != pick], items, strict=False)) | {pick: picked}


def _check_scale(sheet: Sheet, options: Options, task: Task, form: tuple[str, ...]) -> None:
    if options.scale and len(form) != task.n_items + 1:
        raise Refusal(f"A scale was given, but no column of {sheet.name} is read as the responses.")


def _check_form(sheet: Sheet, options: Options, task: Task, form: tuple[str, ...], found: Found) -> None:
    _check_scale(sheet, options, task, form)
    # Reading two of several options, or three of several items, would lose the rest in silence.
    has_more = f"item{len(task.options) + 1}" in found and form[1] not in options.columns
    numbered = {*found.get("item1", ()), *found.get("item2", ())}
    if has_more and not numbered.isdisjoint(found[form[1]]):
        raise AmbiguousReading(name_other_task(sheet.name, MANY_ITEMS))


def _choose_columns(sheet: Sheet, options: Options, form: tuple[str, ...], found: Found) -> dict[str, int]:
    """PsychoPy has a column of keys and one of times for each screen, and for the practice."""
    trials = [row for row in sheet.sample if all(any(row[index] for index in found[role]) for role in form[:3])]
    for role, columns in found.items():
        filled = [index for index in columns if any(row[index] not in MISSING for row in trials)] or columns
        found[role] = [
            index for index in filled if not re.search("prac|train", sheet.headings[index].lower())
        ] or filled
    doubled = {role: found[role] for role in (*form, "confidence", "weight") if len(found.get(role, ())) > 1}
    if doubled:
        raise _ask_which_column(sheet, options, doubled)
    if len({found[role][0] for role in form}) < len(form):
        raise Refusal(f"One column of {sheet.name} cannot have two of the roles {', '.join(form)}.")
    return {role: columns[0] for role, columns in found.items()}


def _ask_which_column(sheet: Sheet, options: Options, doubled: Found) -> AmbiguousReading:
    """Where several roles have two columns, such as an id and a name, the first ones belong together."""
    role, columns = next(iter(doubled.items()))
    suggestions = []
    for place, index in enumerate(columns):
        chosen = {other: sheet.refer(some[min(place, len(some) - 1)]) for other, some in doubled.items()}
        suggestions.append(Suggestion(f"The {role} is in {sheet.quote(index)}.", options.add(columns=chosen)))
    named = join_words([sheet.quote(index) for index in columns])
    return AmbiguousReading(f"{sheet.name} is ambiguous: the columns {named} could each be the {role}.", suggestions)


def _ask_for_roles(sheet: Sheet, options: Options, found: Found, variables: str) -> AmbiguousReading:
    other_task, suggestions = explain_other_task(sheet), []
    if other_task and not options.columns:
        return AmbiguousReading(other_task + variables, advice=list_columns(sheet, advice=""))
    if sheet.unnamed:
        cause = f"{sheet.name} has {len(sheet.unnamed)} columns and no header."
    elif not any(found.keys() >= set(roles) for roles in (ITEMS, CHOICE[:3])):
        cause = f"The headings of {sheet.name} do not say which three columns hold the items."
    elif found.keys() & {"answer", *PICKS}:
        cause = f"The headings of {sheet.name} do not say what people were asked."
        # Two different responses, such as 0 and 1, cannot pick one of three items.
        if any(len(sheet.list_values(index)) > 2 or len(sheet.sample) < 10 for index in found.get("answer", ())):
            suggestions = suggest_picks(options)
    else:
        cause = f"The headings of {sheet.name} do not say which column holds the responses."
    if "swapped" in found:
        cause += f" Also, {sheet.quote(found['swapped'][0])} may say which option was on which side."
    return AmbiguousReading(cause + variables, suggestions, list_columns(sheet))
