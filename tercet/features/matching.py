"""Finding each judged item's features by its name."""

from collections import Counter
from dataclasses import replace

import numpy as np

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.files.names import NameMatcher
from tercet.item_features import Features

N_MISSING_NAMED = 50


def attach_features(answers: Answers, features: Features) -> Answers:
    """The items that only the features have come after those of the answers."""
    rows = find_feature_rows(answers.items.tolist(), features, "judged items")
    others = np.setdiff1d(np.arange(len(features.items)), rows)
    every = np.concatenate([answers.items.astype(object), features.items[others]])
    return replace(answers, items=every, features=replace(features.select(np.append(rows, others)), items=every))


def find_feature_rows(items: list[str], features: Features, noun: str) -> np.ndarray:
    """Each item's row. `noun` is what a refusal calls the items."""
    names = features.items.tolist()
    rows = match_names(items, names)
    check_ambiguity(items, names, np.array([row is None for row in rows]), features.source)
    missing = [item for item, row in zip(items, rows, strict=True) if row is None]
    if not missing:
        return np.array(rows, dtype=int)
    if len(missing) == len(items):
        raise Refusal(
            f"No name in {features.source} matches an item. It has names such as “{names[0]}”, and the {noun} "
            f"have names such as “{items[0]}”. Each row of features must start with its item's name."
        )
    cause = f"{len(missing):,} of the {len(items):,} {noun} match no name in {features.source}"
    listed = ", ".join(missing[:N_MISSING_NAMED])
    if len(missing) > N_MISSING_NAMED:
        listed += f" and {len(missing) - N_MISSING_NAMED:,} more"
    raise Refusal(" ".join([f"{cause}: {listed}. Each needs features of its own.", *features.notes]))


def check_ambiguity(items: list[str], names: list[str], is_unmatched: np.ndarray, source: str) -> None:
    """Refuse an unmatched item that has several names, or that shares its one name with another item."""
    if not is_unmatched.any():
        return
    among_names, among_items = NameMatcher(names), NameMatcher(items)
    for item in np.array(items, dtype=object)[is_unmatched]:
        if ambiguity := among_names.describe_ambiguity(item):
            raise Refusal(f"The item {ambiguity} in {source}. Keep one of them.")
    for name in names:
        if is_unmatched[among_items.find_all(name)].any() and (ambiguity := among_items.describe_ambiguity(name)):
            raise Refusal(f"In {source}, {ambiguity}. Write each item's whole name.")


def match_names(items: list[str], names: list[str]) -> list[int | None]:
    """For each item, the position of its name, if exactly one fits."""
    matcher = NameMatcher(names)
    rows = [matcher.find(item) for item in items]
    if None in rows:
        # The other way round, "clip" finds "clip.mp4".
        taken, matcher = set(rows), NameMatcher(items)
        found = {row: matcher.find(name) for row, name in enumerate(names) if row not in taken}
        n_claims = Counter(found.values())
        only = {item: row for row, item in found.items() if n_claims[item] == 1}
        rows = [only.get(item) if row is None else row for item, row in enumerate(rows)]
    n_takers = Counter(rows)
    return [
        row if row is not None and (n_takers[row] == 1 or names[row] == item) else None
        for item, row in zip(items, rows, strict=True)
    ]
