"""Which columns hold a ranking, a selection, a rating or an arrangement."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tercet.errors import Refusal
from tercet.files.cells import MISSING
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.header_row import Sheet
from tercet.reading.headings import find_order_roles, simplify_title
from tercet.tasks import TASKS, Task
from tercet.tasks.grid import MAX_OPTIONS, name_columns
from tercet.tasks.rating import DIRECTIONS

# The positions of the columns that could have each role.
Found = dict[str, list[int]]
GRIDS = ("rank", "select")
LEAST_OPTIONS = 3
MEANINGS = {
    "similarity": "A high number means that two items are alike.",
    "dissimilarity": "It means that they are unlike.",
}


class Match(NamedTuple):
    task: Task
    form: tuple[str, ...]
    found: Found
    # So many of the form's roles name items.
    n_items: int


def match_order_task(sheet: Sheet, options: Options, given: dict[str, int]) -> Match | None:
    """`given` are the columns that the options name. None leaves the table to the tasks of three items."""
    if options.task not in ("", *NEEDS):
        return None
    headings = ["" if sheet.unnamed or index in given.values() else cell for index, cell in enumerate(sheet.headings)]
    found = {role: columns for role, columns in find_order_roles(headings).items() if role not in options.columns}
    found |= {role: [index] for role, index in given.items()}
    for names, match in MATCHERS.items():
        if options.task in ("", *names) and (matched := match(sheet, options, found)):
            if options.scale:
                raise Refusal(f"A scale was given, but {matched.task.noun}s need none.")
            return matched
    is_expanded = options.task in GRIDS and "screen" in found
    if options.task and not is_expanded:
        raise AmbiguousReading(f"For the task {options.task}, {sheet.name} needs the columns {NEEDS[options.task]}.")
    return None


def _match_grid(sheet: Sheet, options: Options, found: Found) -> Match | None:
    shown, chosen = (_list_numbered(sheet, found, stem) for stem in ("option", "choice"))
    if not chosen and len(shown) >= LEAST_OPTIONS and len(found.get("answer", ())) == 1:
        chosen = found["answer"]
    # A list of all options in their order needs no other.
    is_whole = not shown and len(chosen) >= LEAST_OPTIONS
    if is_whole and (options.task == "rank" or "rank" in simplify_title(sheet.headings[chosen[0]])):
        shown = chosen
    if "target" not in found or len(shown) < LEAST_OPTIONS or not chosen:
        return None
    if len(shown) > MAX_OPTIONS:
        raise Refusal(f"{sheet.name} has more than {MAX_OPTIONS} options in a row.")
    if not options.task and 1 < len(chosen) < len(shown):
        raise AmbiguousReading(
            f"{sheet.name} has {len(chosen)} choices among {len(shown)} options, and does not say whether their order "
            "counts.",
            [
                Suggestion("The first choice is the most alike.", options.add(task="rank")),
                Suggestion("Their order means nothing.", options.add(task="select")),
            ],
        )
    task = TASKS[options.task or "rank"].resize({"n_options": len(shown), "n_choices": len(chosen)})
    if shown is chosen:
        form, columns = ("target", *task.response_columns), chosen
    else:
        form, columns = task.answer_columns, shown + chosen
    roles = {role: [index] for role, index in zip(form[1:], columns, strict=True)}
    # These show which rows have another size.
    for stem, some in [("option", shown), ("choice", chosen)]:
        source = sheet.headings[some[0]].removesuffix(".1")
        if source != sheet.headings[some[0]] and source in sheet.headings:
            roles[f"{stem}s"] = [sheet.headings.index(source)]
        elif (further := f"{stem}{len(some) + 1}") in found:
            roles[further] = found[further][:1]
    return Match(task, form, roles | {"target": found["target"]}, task.n_items)


def _list_numbered(sheet: Sheet, found: Found, stem: str) -> list[int]:
    """The columns of option1, option2 and so on, as far as most rows fill them."""
    if f"{stem}s" in found:
        # A list in one cell has been given a column for each place.
        places = name_columns(f"{sheet.headings[found[f'{stem}s'][0]]}.", MAX_OPTIONS)
        return [sheet.headings.index(heading) for heading in places if heading in sheet.headings]
    series: list[list[int]] = []
    for role in name_columns(stem, MAX_OPTIONS + 1):
        if role not in found:
            break
        series.append(found[role])
    # Of several series, such as the clicked places and their items, the one with the most different cells has names.
    rivals = [list(columns) for columns in zip(*series, strict=False)]
    columns = max(rivals, key=lambda some: len(sheet.list_values(some[0])), default=[])
    sizes = Counter(sum(row[column] not in MISSING for column in columns) for row in sheet.sample)
    return columns[: max(sizes.keys() - {0}, key=lambda size: (sizes[size], size), default=0)]


def _match_rating(sheet: Sheet, options: Options, found: Found) -> Match | None:
    if not found.keys() >= {"item1", "item2"} or (not options.task and found.keys() & {"item3", "target"}):
        return None
    said = [role for role in DIRECTIONS if options.columns.get(role)]
    directions = said or [role for role in DIRECTIONS if any(map(sheet.list_values, found.get(role, ())))]
    if len(directions) == 1:
        form = ("item1", "item2", *directions)
        n_steps = len(sheet.list_values(found[directions[0]][0]))
        return Match(TASKS["rating"].resize({"n_steps": n_steps}), form, {role: found[role] for role in form}, 2)
    if directions:
        raise Refusal(f"{sheet.name} has both similarities and dissimilarities. Name the column to read.")
    if unclear := found.get("rating") or (options.task and found.get("answer")):
        column = sheet.refer(unclear[0])
        raise AmbiguousReading(
            f"{sheet.name} has a number for pairs of items, and does not say whether a high one means alike.",
            [Suggestion(meaning, options.add(columns={role: column})) for role, meaning in MEANINGS.items()],
        )
    return None


def _match_arrangement(sheet: Sheet, options: Options, found: Found) -> Match | None:
    form = ("item", "x", "y")
    if not found.keys() >= set(form) or (not options.task and "target" in found):
        return None
    screens = found.get("screen") or ("screen" not in options.columns and found.get("trial"))
    roles = {role: found[role] for role in form} | ({"screen": screens} if screens else {})
    return Match(TASKS["arrangement"], form, roles, 1)


MATCHERS: dict[tuple[str, ...], Callable[[Sheet, Options, Found], Match | None]] = {
    GRIDS: _match_grid,
    ("rating",): _match_rating,
    ("arrangement",): _match_arrangement,
}
NEEDS = dict.fromkeys(GRIDS, "target, option1, option2 and so on, and choice1, choice2 and so on") | {
    "rating": "item1, item2, and similarity or dissimilarity",
    "arrangement": "trial, item, x and y",
}
