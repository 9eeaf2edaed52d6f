"""One category that was typed in several ways."""

from collections import Counter
from collections.abc import Sequence

from tercet.files.cells import MISSING
from tercet.files.names import clean_name


def unify_spellings(values: Sequence[str]) -> list[str]:
    """Values that differ only in letter case or spacing all get the most common of their spellings.

    >>> unify_spellings(["Sports", "sports", "Ice  cream", "sports", "Ice cream", "Na", "NA"])
    ['sports', 'sports', 'Ice cream', 'sports', 'Ice cream', 'Na', 'NA']
    """
    counts = Counter(value for value in values if value not in MISSING)
    chosen: dict[str, str] = {}
    unified = {}
    # Equally common spellings are ranked too, so that the order of the items cannot change the choice.
    for value in sorted(counts, key=lambda one: (-counts[one], len(one), one)):
        key = " ".join(clean_name(value).casefold().split())
        unified[value] = chosen.setdefault(key, value)
    return [unified.get(value, value) for value in values]
