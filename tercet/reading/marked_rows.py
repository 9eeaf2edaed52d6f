"""Rows that are answers but not data, and rows whose query was chosen adaptively."""

import re
from collections.abc import Callable
from functools import partial

from tercet.reading.column_mapping import Layout
from tercet.reading.headings import simplify_title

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

YES = r"true|1|1 0|yes|y|t"
PRACTICE = r"(\w+ )?(practi[cs]e|prac|warm ?up)( ?(trials?|blocks?|phase|round))? ?\d*"
# Under a heading such as `condition`, "training" could be a group of people.
OF_ANY = {"practice": PRACTICE, "attention": r"attention ?check|catch( ?trial)?"}
OF_STAGE = {
    "practice": rf"{PRACTICE}|(training|tutorial|demo|example|familiari[sz]ation)( ?(trials?|blocks?))? ?\d*",
    "attention": r"(attention( ?check)?|attn ?check|catch|sentinel)( ?trials?)? ?\d*|check",
    "calibration": "calibration",
}
OF_KIND = OF_STAGE | {"repeat": "repeat", "shared": "shared", "excluded": "excluded"}
# For each sort of heading, the cells that mark each kind.
FLAGS = {
    "(is)?(practi[cs]e|prac|warmup)(trial)?|istraining": {"practice": f"{YES}|practice"},
    "(is)?catch(trial)?|is(attention)?(check)?(trial)?": {"attention": f"{YES}|attention"},
}
MARKS = FLAGS | {
    "assignmentstatus": {"excluded": "rejected"},
    ".*(stage|phase|kind|trialtype|blocktype|trialpart).*|block(name)?|type|part|display": OF_STAGE,
    ".*(block|task|condition|session|section|routine|procedure|mode|tag).*": OF_ANY,
}
# Salmon and NEXT give the name of the algorithm that chose a query. The whole words are Tercet's own, or no name.
NOT_ADAPTIVE = re.compile(".*(random|test|valid|uniform|roundrobin).*|fallback|own|tree|balanced|fixed|na|nan|")


def find_markers(layout: Layout) -> dict[int, Callable[[str], int]]:
    """The columns that can mark a row, each with the function from its cell to a position in KINDS."""
    sheet, columns = layout.sheet, layout.columns
    patterns = {}
    # `--column kind=` turns the search off.
    if layout.options.columns.get("kind") != "" and not sheet.unnamed and not layout.is_own:
        for index in layout.list_unused() + [columns[role] for role in ("condition", "session") if role in columns]:
            values = sheet.list_values(index)
            has_practice = len(values) <= 4 and "practice" in map(str.casefold, values)
            patterns[index] = _look_up(sheet.headings[index], MARKS, OF_ANY if has_practice else {})
    if "kind" in columns:
        patterns[columns["kind"]] = _look_up(sheet.headings[columns["kind"]], FLAGS, OF_KIND)
    if "excluded" in columns:
        patterns[columns["excluded"]] = {"excluded": f"{YES}|excluded"}
    # Rows that were asked for by their mark are wanted.
    wanted = layout.filters.values()
    return {index: partial(_mark, kinds) for index, kinds in patterns.items() if kinds and index not in wanted}


def is_adaptive(sampler: str) -> bool:
    return not NOT_ADAPTIVE.fullmatch(simplify_title(sampler))


def _look_up(heading: str, table: dict[str, dict[str, str]], default: dict[str, str]) -> dict[str, str]:
    return next((kinds for rule, kinds in table.items() if re.fullmatch(rule, simplify_title(heading))), default)


def _mark(patterns: dict[str, str], cell: str) -> int:
    words = re.sub(r"(?<=.)[\W_]+", " ", cell[:60].casefold()).strip(" _([")
    if words.startswith(("no ", "non ", "not ", "post ", "after ", "without ")):
        return ORDINARY
    return next((KINDS.index(kind) for kind, rule in patterns.items() if re.fullmatch(rule, words)), ORDINARY)
