"""Tercet's own tables of answers, which are read back as they were written, with no doubt about names or codings."""

import re

from tercet.options import Options
from tercet.reading.header_row import Sheet
from tercet.tasks import MOST_CENTRAL, ODD_ONE_OUT, Task

TRIPLET = ("target", "closer", "farther")
# A three-way answer takes several rows of a table of triplets, numbered in this column.
NUMBER = "triplet"
# The first of these rows holds the whole answer.
THREE_WAY = (ODD_ONE_OUT, MOST_CENTRAL)


def is_own(sheet: Sheet) -> bool:
    if sheet.headings[:5] == [*TRIPLET, "confidence", "annotator"]:
        return all(re.fullmatch(r"A\d{4,}", row[4]) for row in sheet.sample)
    if sheet.headings[:2] == ["trial", "annotator"] and "kind" not in sheet.headings:
        return all(re.fullmatch(r"A\d{4,}", row[1]) for row in sheet.sample)
    is_cleaned = sheet.headings[:5] == [*TRIPLET, "confidence", "n_answers"]
    return is_cleaned or {"trial", "annotator", "kind", "excluded", "touched", "correct_side"} <= set(sheet.headings)


def describe_reading(task: Task) -> Options:
    """The options that read each answer once, from its first row."""
    if task not in THREE_WAY:
        return Options() if task.picks_one else Options(task.name)
    columns = {task.roles[position]: column for position, column in zip(task.implied[0], TRIPLET, strict=True)}
    return Options(task.name, columns, {NUMBER: ("1",)})


def recognise_reading(sheet: Sheet) -> Options:
    """No options for any other table. Read as plain triplets, each answer would count twice."""
    if not {*TRIPLET, NUMBER} <= set(sheet.headings):
        return Options()
    columns = [sheet.headings.index(heading) for heading in (NUMBER, *TRIPLET)]
    rows = {tuple(row[index] for index in columns) for row in sheet.sample}
    further = {row for row in rows if row[0] != "1"}
    for task in THREE_WAY:
        first, last = task.implied[0], task.implied[-1]
        # The sample may end between an answer's two rows.
        expected = {("2", *(row[1 + first.index(item)] for item in last)) for row in rows - further}
        if further and further <= expected:
            return describe_reading(task)
    return Options()
