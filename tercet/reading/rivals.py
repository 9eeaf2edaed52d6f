"""Unused columns that speak against a reading, or offer a better one."""

from dataclasses import replace

import numpy as np

from tercet.files.cells import is_number
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.headings import CHOICE, ORDERED, TARGET_FORMS, find_roles, simplify_title
from tercet.reading.layouts import Layout
from tercet.reading.loading import Cells, find_rivals
from tercet.reading.proposals import propose_responses
from tercet.reading.responses import UNREAD, Responses

MIN_READ_SHARE = 0.8


def check_other_responses(name: str, cells: Cells, options: Options, rows: np.ndarray, counted: np.ndarray) -> None:
    """Refuse if an unused column of responses contradicts the answers in `rows`."""
    for title, codes in cells.list_columns("rival").items():
        layout, index = next(
            (layout, index)
            for layout in cells.layouts
            for index in find_rivals(layout)
            if simplify_title(layout.sheet.headings[index]) == title
        )
        sheet, said = layout.sheet, layout.form[3:] or layout.form[1:]
        if options.columns.keys() & {*said, "answer"}:
            return
        if not (cause := _contradict(cells, layout, codes, rows, counted)):
            continue
        items = [layout.columns[role] for role in layout.form[:3]]
        if layout.form == ORDERED and _has_sides(cells, rows, counted):
            items[1:] = layout.columns["left"], layout.columns["right"]
        used = " and ".join(sheet.quote(layout.columns[role]) for role in said)
        asked = options if layout.task.has_target else options.add(task=layout.task.name)
        raise AmbiguousReading(
            f"{name} is ambiguous: the answers could be read from {used}, but {sheet.quote(index)} {cause}.",
            [
                *propose_responses(sheet, asked, items, index, items[:1]),
                Suggestion(
                    f"The answers are in {used}, whatever {sheet.quote(index)} says.",
                    options.add(columns=layout.refer(*said)),
                ),
            ],
        )


def _contradict(cells: Cells, layout: Layout, codes: np.ndarray, rows: np.ndarray, counted: np.ndarray) -> str:
    task, sheet = layout.task, layout.sheet
    named = Responses(cells, codes, list(rows.T), counted)
    if not (n_given := named.counts.total()):
        return ""
    has_sides = "left" in layout.columns and _has_sides(cells, rows, counted)
    roles = CHOICE[1:3] if has_sides else layout.form[task.has_target : 3]
    headings = [sheet.headings[layout.columns[role]] for role in roles]
    # "positive" and "negative" describe a design, where "closer" and "winner" describe what happened.
    is_design = layout.form == ORDERED and simplify_title(headings[0]).startswith("pos")
    picked = np.where(named.by_name == UNREAD, 0, np.choose(np.maximum(named.by_name, 0), rows.T))
    if named.count_read(named.by_name) < MIN_READ_SHARE * n_given:
        codings = named.find_codings(headings)
        places = max(map(named.place, codings), key=named.count_read, default=None)
        if not has_sides and len(layout.form) == 3:
            is_two_valued = sum(n for _, n in named.counts.most_common(2)) >= MIN_READ_SHARE * n_given
            return "holds responses too" if is_design and is_two_valued and len(named.counts) > 1 else ""
        if places is None or named.count_read(places) < MIN_READ_SHARE * n_given:
            return ""
        picked = np.where(places == UNREAD, 0, np.choose(np.maximum(places, 0), [cells.name(role) for role in roles]))
    n_other = int((named.counted & (picked > 0) & (picked != rows[:, task.chosen])).sum())
    return f"says otherwise in {n_other:,} of {n_given:,} rows" if n_other else ""


def _has_sides(cells: Cells, rows: np.ndarray, counted: np.ndarray) -> bool:
    return "left" in cells.columns and bool(match_sides(cells, rows)[counted].all())


def match_sides(cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Whether `left` and `right` hold each row's two options."""
    left, right = cells.name("left"), cells.name("right")
    return ((left == rows[:, 1]) & (right == rows[:, 2])) | ((left == rows[:, 2]) & (right == rows[:, 1]))


def propose_names(layout: Layout, options: Options) -> Suggestion | None:
    """Other columns may give the numbered items by name."""
    sheet = layout.sheet
    numbered = {layout.columns[role] for role in layout.form}
    has_names = [
        index not in numbered and not all(map(is_number, sheet.list_values(index)))
        for index in range(len(sheet.headings))
    ]
    found = find_roles([heading * is_named for heading, is_named in zip(sheet.headings, has_names, strict=True)])
    for form in [layout.form, *TARGET_FORMS * layout.task.has_target]:
        # A response that is a side serves names as well as numbers.
        columns = {role: layout.columns[role] for role in form[3:] if role in layout.form}
        columns |= {role: found[role][0] for role in form if role in found}
        if len(columns) == len(form):
            pairs = {(row[layout.columns[form[0]]], row[columns[form[0]]]) for row in sheet.sample}
            if len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}):
                others = {role: name for role, name in options.columns.items() if role not in layout.form}
                named = {role: sheet.refer(columns[role]) for role in form}
                meaning = f"The names are in {', '.join(sheet.quote(columns[role]) for role in form[:3])}."
                return Suggestion(meaning, replace(options, columns=others | named))
    return None
