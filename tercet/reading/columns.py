"""Which column of a table holds what."""

import re
from collections import Counter
from dataclasses import dataclass

from tercet.errors import Refusal
from tercet.files.tables import MIN_COLUMNS, Row

ORDERED = ("target", "closer", "farther")
CHOICE = ("target", "left", "right", "answer")
SLIDER = ("target", "left", "right", "slider")
FAMILIES = [ORDERED, ("head", "winner", "loser"), ("anchor", "positive", "negative")]
NAMES = {
    "target": ["target", "head", "anchor", "center", "centre", "reference", "ref", "probe"],
    "closer": ["closer", "winner", "positive", "pos", "near", "nearer"],
    "farther": ["farther", "further", "loser", "negative", "neg", "far"],
    "left": ["left", "optiona", "option1"],
    "right": ["right", "optionb", "option2"],
    "answer": ["answer", "winner", "choice", "chosen", "response", "selected"],
    "slider": ["slider"],
    "confidence": ["confidence"],
    "weight": ["weight", "sampleweight"],
    "annotator": ["annotator", "worker", "participant", "puid", "subject", "rater", "user", "prolificpid"],
    "kind": ["kind"],
    "excluded": ["excluded"],
    "sampler": ["sampler"],
}
ENDING = re.compile(r"(uid|id|idx|index|name|item|image|img)$")
ADVICE = "Name its columns target, closer, farther; or target, left, right, answer."


@dataclass(frozen=True)
class Layout:
    # The position of each role's column.
    columns: dict[str, int]
    header: Row | None
    first_line: int
    width: int

    def describe(self) -> dict[str, str]:
        return {
            role: self.header.cells[index] if self.header else f"column {index + 1}"
            for role, index in self.columns.items()
        }

    def list_file_name_columns(self) -> list[tuple[int, int]]:
        """Salmon numbers its items, and gives each one's file in a column such as `head_filename`."""
        titles = [simplify_title(cell) for cell in self.header.cells] if self.header else []
        named = [title for title in ("head", "left", "right") if {title, f"{title}filename"} <= set(titles)]
        return [(titles.index(title), titles.index(f"{title}filename")) for title in named]


def is_header(cells: list[str]) -> bool:
    titles = [simplify_title(cell) for cell in cells]
    return any(all(_find(titles, NAMES[role]) for role in roles) for roles in (ORDERED, CHOICE, SLIDER))


def is_heading_of_items(cell: str) -> bool:
    return simplify_title(cell) in ("item", "name", "file", "filename", "image", "stimulus")


def find_layout(name: str, sample: list[Row]) -> Layout:
    if header := next((row for row in sample if is_header(row.cells)), None):
        return Layout(_read_header(name, header), header, header.line + 1, len(header.cells))
    return _infer_layout(name, sample)


def simplify_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def _find(titles: list[str], names: list[str]) -> list[int]:
    exact = [index for index, title in enumerate(titles) if title in names]
    return exact or [index for index, title in enumerate(titles) if ENDING.sub("", title) in names]


def _read_header(name: str, header: Row) -> dict[str, int]:
    titles = [simplify_title(cell) for cell in header.cells]
    found = {role: _find(titles, names) for role, names in NAMES.items()}
    families = [family for family in FAMILIES if all(_find(titles, [title]) for title in family)]
    if len(families) == 1:
        found |= {role: _find(titles, [title]) for role, title in zip(ORDERED, families[0], strict=True)}
    roles = [*next(roles for roles in (ORDERED, SLIDER, CHOICE) if all(found[role] for role in roles))]
    optional = ["weight", "sampler"] if "slider" in roles else ["confidence", "weight", "sampler"]
    optional += ["kind", "excluded"] if found["slider"] else []
    roles += [role for role in optional if found[role]]
    for role in roles:
        if len(found[role]) > 1:
            rivals = " and ".join(f"“{header.cells[index]}”" for index in found[role])
            raise Refusal(f"{name} is ambiguous: the columns {rivals} could each be the {role}. Remove or rename one.")
    columns = {role: found[role][0] for role in roles}
    # Several ids of one person are common, and all group the rows alike.
    people = [index for title in NAMES["annotator"] for index in _find(titles, [title])]
    return columns | ({"annotator": people[0]} if people else {})


def _infer_layout(name: str, sample: list[Row]) -> Layout:
    filled = [tuple(index for index, cell in enumerate(row.cells) if cell) for row in sample]
    shapes = Counter(used for used in filled if len(used) >= MIN_COLUMNS)
    if not shapes:
        raise Refusal(f"{name} has no rows of three or more columns, so it holds no triplets.")
    used = shapes.most_common(1)[0][0]
    first, *others = [row for row, shape in zip(sample, filled, strict=True) if shape == used]
    if _looks_like_titles([first.cells[index] for index in used], [row.cells for row in others]):
        raise Refusal(
            f"Line {first.line} of {name} looks like a header ({', '.join(first.cells)[:200]}), "
            f"but does not say which option was closer. {ADVICE}"
        )
    has_confidence = len(used) == 4 and all(_looks_like_confidence(row.cells[used[3]]) for row in [first, *others])
    if len(used) > 3 and not has_confidence:
        raise Refusal(f"{name} is ambiguous: it has {len(used)} columns and no header. {ADVICE}")
    # A lone cell above the data is a title; anything fuller may be a broken row, which must be reported.
    start = next(row.line for row, shape in zip(sample, filled, strict=True) if len(shape) > 1)
    return Layout(dict(zip([*ORDERED, "confidence"], used, strict=False)), None, start, used[-1] + 1)


def _looks_like_titles(cells: list[str], others: list[list[str]]) -> bool:
    """Items recur and look like each other; titles do neither."""
    counts = Counter(cell for row in others for cell in row if cell)
    if any(cell in counts for cell in cells[:3]):
        return False
    known = {title for names in NAMES.values() for title in names}
    if sum(simplify_title(cell) in known for cell in cells) >= 2:
        return True
    outlines = {_outline(cell) for cell in counts}
    if counts and not any(_outline(cell) in outlines for cell in cells[:3]):
        return True
    return sum(count == 1 for count in counts.values()) < 0.2 * counts.total() and not cells[0].isdecimal()


def _outline(cell: str) -> str:
    """What kind of thing a cell is: a number, a file's name, or words."""
    if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE):
        return "number"
    return "file" if re.search(r"\.\w{3,4}$", cell) else "words"


def _looks_like_confidence(cell: str) -> bool:
    return bool(re.fullmatch(r"0?[.,][5-9]\d*|1([.,]0+(e\+?0+)?)?|[5-9]\.\d+e-0?1|[\d.,]+\s?%", cell, re.IGNORECASE))
