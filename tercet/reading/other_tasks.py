"""Tables from tasks that Tercet does not analyse, so that a refusal can name the true cause."""

import re

from tercet.reading.header_row import Sheet
from tercet.reading.headings import PEOPLE, find_roles, simplify_title
from tercet.wording import list_some

MANY_ITEMS = "choices among more than three items"
PERSON_COLUMN = re.compile(rf"({'|'.join(PEOPLE)})\d+")


def name_other_task(name: str, content: str) -> str:
    if content == MANY_ITEMS:
        return f"{name} seems to hold {content}. They need the columns target, option1, option2 and so on, and choice1."
    return f"{name} seems to hold {content}, which Tercet does not read."


def explain_other_task(sheet: Sheet) -> str:
    """For a table whose headings give no reading. Empty unless they show what else it is."""
    titles, found = list(map(simplify_title, sheet.headings)), find_roles(sheet.headings)
    people = [heading for heading, title in zip(sheet.headings, titles, strict=True) if PERSON_COLUMN.fullmatch(title)]
    if "item4" in found:
        return name_other_task(sheet.name, MANY_ITEMS)
    if "positions" in titles:
        return f"{sheet.name} seems to hold arrangements. They need a row for each item: trial, item, x and y."
    if any(re.fullmatch(r"(sorter|sort|pile)\d*", title) for title in titles):
        return name_other_task(sheet.name, "pile sorts")
    if len(people) > 1:
        return f"{sheet.name} has a column for each person: {list_some(people)}. Each answer needs a row of its own."
    return ""
