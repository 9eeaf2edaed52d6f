"""Tables from tasks that Tercet does not analyse, so that a refusal can name the true cause."""

import re

from tercet.reading.header_row import Sheet
from tercet.reading.headings import PEOPLE, find_roles, simplify_title
from tercet.wording import list_some

MANY_ITEMS = "rankings, or choices among more than three items"
PAIRS = "distances or similarities between pairs of items"
PERSON_COLUMN = re.compile(rf"({'|'.join(PEOPLE)})\d+")


def name_other_task(name: str, content: str) -> str:
    return f"{name} seems to hold {content}. Tercet reads only answers about three items at a time."


def explain_other_task(sheet: Sheet) -> str:
    """For a table whose headings give no reading. Empty unless they show what else it is."""
    titles, found = list(map(simplify_title, sheet.headings)), find_roles(sheet.headings)
    has_row_for_each_heading = len(sheet.sample) >= 3 and {row[0] for row in sheet.sample} <= set(sheet.headings)
    is_square = has_row_for_each_heading or len(sheet.sample) == len(sheet.unnamed) > 4
    is_rated = {"similarity", "dissimilarity", "distance", "rating"} & set(titles)
    people = [heading for heading, title in zip(sheet.headings, titles, strict=True) if PERSON_COLUMN.fullmatch(title)]
    if "item4" in found:
        return name_other_task(sheet.name, MANY_ITEMS)
    if is_square or (is_rated and found.keys() >= {"item1", "item2"} and not found.keys() & {"item3", "target"}):
        return name_other_task(sheet.name, PAIRS)
    if {"item", "x", "y"} <= set(titles) or "positions" in titles:
        return name_other_task(sheet.name, "arrangements of items on a screen")
    if any(re.fullmatch(r"(sorter|sort|pile)\d*", title) for title in titles):
        return name_other_task(sheet.name, "pile sorts")
    if len(people) > 1:
        return f"{sheet.name} has a column for each person: {list_some(people)}. Each answer needs a row of its own."
    return ""
