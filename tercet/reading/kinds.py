"""Rows that are answers but not data, and rows whose query was chosen adaptively."""

import re
from collections.abc import Callable

from tercet.options import Options
from tercet.reading.headings import simplify_title
from tercet.reading.layouts import Layout

# Each kind's reason. A row of several kinds has the first.
REASONS = {
    "calibration": "is calibration",
    "attention": "is an attention check",
    "repeat": "is a planned repeat",
    "shared": "is a shared query",
    "practice": "is practice",
    "excluded": "is from an excluded annotator",
}
KINDS = list(REASONS)
ORDINARY = len(KINDS)
YES = {"true", "1", "1.0", "yes", "y", "t"}

PRACTICE = r"(\w+ )?(practi[cs]e|prac|warm ?up)( ?(trials?|blocks?|phase|round))? ?\d*"
CHECK = r"(attention( ?check)?|attn ?check|catch|sentinel)( ?trials?)? ?\d*"
# Under a heading such as `condition`, "training" could be a group of people.
OF_STAGE = {
    "practice": rf"{PRACTICE}|(training|tutorial|demo|example|familiari[sz]ation)( ?(trials?|blocks?))? ?\d*",
    "attention": f"{CHECK}|check",
    "calibration": "calibration",
}
OF_ANY = {"practice": PRACTICE, "attention": r"attention ?check|catch( ?trial)?"}
OF_KIND = OF_STAGE | {"repeat": "repeat", "shared": "shared", "excluded": "excluded"}
STAGE_HEADING = re.compile(r".*(stage|phase|kind|trialtype|blocktype|trialpart).*|block(name)?|type|part|display")
OTHER_HEADING = re.compile(r".*(block|task|condition|session|section|routine|procedure|mode|tag).*")
FLAG_HEADINGS = {
    "practice": re.compile("(is)?(practi[cs]e|prac|warmup)(trial)?|istraining"),
    "attention": re.compile("(is)?catch(trial)?|is(attention)?(check)?(trial)?"),
}
RANDOM_SAMPLERS = re.compile("random|test|valid|uniform|roundrobin")

Marker = Callable[[str], int]


def find_markers(layout: Layout, options: Options) -> dict[int, Marker]:
    """The columns that can mark a row, each with the function from its cell to a position in KINDS."""
    sheet, columns = layout.sheet, layout.columns
    markers = {}
    # `--column kind=` turns the search off.
    candidates = layout.list_unused() + [index for role, index in columns.items() if role == "condition"]
    for index in candidates if options.columns.get("kind") != "" and not sheet.unnamed else []:
        title, values = simplify_title(sheet.headings[index]), sheet.list_values(index)
        if kind := _find_flag(title):
            markers[index] = _mark_flag(kind)
        elif title == "assignmentstatus":
            markers[index] = _mark_words({"excluded": "rejected"})
        elif STAGE_HEADING.fullmatch(title):
            markers[index] = _mark_words(OF_STAGE)
        elif OTHER_HEADING.fullmatch(title) or (len(values) <= 4 and "practice" in map(str.casefold, values)):
            markers[index] = _mark_words(OF_ANY)
    if "kind" in columns:
        kind = _find_flag(simplify_title(sheet.headings[columns["kind"]]))
        markers[columns["kind"]] = _mark_flag(kind) if kind else _mark_words(OF_KIND)
    if "excluded" in columns:
        markers[columns["excluded"]] = _mark_flag("excluded")
    # Rows that were asked for by their mark are wanted.
    return {index: marker for index, marker in markers.items() if index not in layout.filters}


def has_named_samplers(layout: Layout) -> bool:
    """Salmon and NEXT give the name of the algorithm that chose a query. Tercet says "adaptive"."""
    return bool({"algident", "alglabel", "puid"} & set(map(simplify_title, layout.sheet.headings)))


def is_adaptive(cell: str, are_named: bool) -> bool:
    name = simplify_title(cell)
    return bool(name) and not RANDOM_SAMPLERS.search(name) if are_named else name == "adaptive"


def _find_flag(title: str) -> str:
    return next((kind for kind, heading in FLAG_HEADINGS.items() if heading.fullmatch(title)), "")


def _mark_flag(kind: str) -> Marker:
    return lambda cell: KINDS.index(kind) if cell.casefold() in YES or cell.casefold() == kind else ORDINARY


def _mark_words(patterns: dict[str, str]) -> Marker:
    def mark(cell: str) -> int:
        words = re.sub(r"[\W_]+", " ", cell[:60].casefold()).strip()
        if words.startswith(("no ", "non ", "not ", "post ", "after ", "without ")):
            return ORDINARY
        return next((KINDS.index(kind) for kind, rule in patterns.items() if re.fullmatch(rule, words)), ORDINARY)

    return mark
