"""Which session each answer is from, where the same people answered in several."""

import re
from dataclasses import replace

import numpy as np

from tercet.answers import Answers
from tercet.files.cells import MISSING
from tercet.files.csv_writing import restore_text
from tercet.files.names import order_naturally
from tercet.files.spellings import unify_spellings
from tercet.reading.loading import Cells


def add_sessions(cells: Cells, parts: list[Answers]) -> list[Answers]:
    """The first part has the usable answers. All parts share one list of names.

    A column that is constant, or has one value for each person, is no role unless the researcher named it.
    """
    if "session" not in cells.columns:
        return parts
    codes = [cells.get("session")[np.searchsorted(cells.get("line"), part.columns["lines"])] for part in parts]
    used, first_rows = np.unique(np.concatenate(codes), return_index=True)
    used = used[first_rows.argsort()]
    texts = unify_spellings(["" if cells.texts[code] in MISSING else restore_text(cells.texts[code]) for code in used])
    names = list(dict.fromkeys(texts))
    # Numbers say which came first. For words such as "before" and "after", only the order of the rows does.
    if all(re.search(r"\d", name) for name in names if name):
        names.sort(key=order_naturally)
    positions = {name: position for position, name in enumerate(names)}
    lookup = np.zeros(len(cells.texts), np.int32)
    lookup[used] = [positions[text] for text in texts]
    named = [
        replace(part, sessions=lookup[own], session_names=tuple(names)) for part, own in zip(parts, codes, strict=True)
    ]
    known = named[0].select(lookup[codes[0]] != positions.get("", -1))
    is_wanted = cells.layouts[0].options.columns.get("session") or known.count_returning(known.columns["sessions"])
    return named if is_wanted else parts
