"""Our own tables of triplets, in which a three-way answer takes several rows, numbered in the column `triplet`."""

from tercet.options import Options
from tercet.reading.sheets import Sheet
from tercet.tasks import TASKS, Task

TRIPLET = ("target", "closer", "farther")
NUMBER = "triplet"


def describe_reading(task: Task) -> Options:
    """The options that read each answer once, from its first row."""
    if len(task.implied) == 1:
        return Options()
    columns = {task.roles[position]: column for position, column in zip(task.implied[0], TRIPLET, strict=True)}
    return Options(task.name, columns, {NUMBER: ("1",)})


def recognise_reading(sheet: Sheet) -> Options:
    """No options for any other table. Read as plain triplets, each answer would count twice."""
    if not {*TRIPLET, NUMBER} <= set(sheet.headings):
        return Options()
    *items, numbers = (sheet.columns[sheet.headings.index(heading)] for heading in (*TRIPLET, NUMBER))
    rows = set(zip(numbers, *items, strict=True))
    further = {row for row in rows if row[0] != "1"}
    for task in TASKS.values():
        first, last = task.implied[0], task.implied[-1]
        # The sample may end between an answer's two rows.
        expected = {("2", *(row[1 + first.index(item)] for item in last)) for row in rows - further}
        if further and further <= expected:
            return describe_reading(task)
    return Options()
