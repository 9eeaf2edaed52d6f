"""Queries with a known answer, which every annotator gets first."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from django.db.models import QuerySet

from crowd.errors import Refusal
from crowd.models import Item, Query, Study
from crowd.models.collections import MAX_CALIBRATION_QUERIES
from crowd.models.queries import find_repeats_in_known
from crowd.studies.items import require_enough_items
from crowd.studies.locking import lock_draft
from crowd.studies.query_lists import add_common_queries, select_queries
from tercet.files.images import sample_colours

DEFAULT_COUNT = 11
# Where trials are long and a guess is seldom right. Under 5% of guessers then pass the default rule.
SHORTER_COUNT, RARE_GUESS = 7, 1 / 3
N_CANDIDATES = 60


# Item ids in the order of the task's roles. An obvious one starts with the same item twice.
KnownAnswer = tuple[int, ...]


def count_usual(study: Study) -> int:
    task = study.task_spec
    return SHORTER_COUNT if not task.picks_one and task.guess_rate <= RARE_GUESS else DEFAULT_COUNT


def is_obvious(row: KnownAnswer) -> bool:
    return row[0] == row[1]


def spell_query(study: Study, row: KnownAnswer) -> tuple[int, ...]:
    """The same for all answers to one query."""
    return tuple(study.task_spec.calibration_task.list_queries(np.array([row]))[0].tolist())


def spell_answer(study: Study, row: KnownAnswer) -> KnownAnswer:
    """The same for all equal answers."""
    return tuple(study.task_spec.calibration_task.standardise(np.array([row]), np.array([False]))[0].tolist())


def list_calibration(study: Study) -> QuerySet[Query]:
    return select_queries(study, Query.Kind.CALIBRATION).order_by("id")


def list_known_answers(study: Study) -> list[KnownAnswer]:
    return [query.item_ids for query in list_calibration(study)]


def set_calibration(*, study: Study, known: Sequence[KnownAnswer]) -> None:
    with lock_draft(study.pk, "Calibration") as study:
        _check(study, known)
        list_calibration(study).delete()
        add_common_queries(study, Query.Kind.CALIBRATION, known)
        study.collection.n_calibration = len(known)
        study.collection.save(update_fields=["n_calibration"])


def add_calibration_query(*, study: Study, row: KnownAnswer) -> None:
    with lock_draft(study.pk, "Calibration"):
        set_calibration(study=study, known=[*list_known_answers(study), row])


def remove_calibration_query(*, study: Study, row: KnownAnswer) -> None:
    with lock_draft(study.pk, "Calibration") as study:
        rest = [other for other in list_known_answers(study) if other != row]
        set_calibration(study=study, known=leave_out_conflicts(study, rest))


def leave_out_conflicts(study: Study, known: Sequence[KnownAnswer]) -> list[KnownAnswer]:
    """Queries written for another task may be one query in this. It stays, once, only if their answers agree."""
    by_query: dict[tuple[int, ...], list[KnownAnswer]] = defaultdict(list)
    for row in known:
        by_query[spell_query(study, row)].append(row)
    return [rows[0] for rows in by_query.values() if len({spell_answer(study, row) for row in rows}) == 1]


def drop_conflicts(study: Study) -> None:
    """Needs the draft's lock."""
    known = list_known_answers(study)
    if (sound := leave_out_conflicts(study, known)) != known:
        set_calibration(study=study, known=sound)
        # Losing the last query this way is no choice to go without calibration.
        study.collection.n_calibration = len(sound) or None
        study.collection.save(update_fields=["n_calibration"])


def make_obvious_calibration(*, study: Study) -> None:
    """Add queries that show one item twice, until calibration has the default count."""
    with lock_draft(study.pk, "Calibration"):
        require_enough_items(study)
        set_calibration(study=study, known=_fill_with_obvious(study))


def foresee_calibration(study: Study) -> list[KnownAnswer]:
    """What a draft will have once it is launched, or what a launched study has."""
    is_automatic = study.collection.n_calibration is None and study.items.count() >= study.task_spec.least_items
    return _fill_with_obvious(study) if is_automatic else list_known_answers(study)


def _fill_with_obvious(study: Study) -> list[KnownAnswer]:
    known, fresh = list_known_answers(study), leave_out_asked(study, propose_obvious(study))
    return [*known, *islice(fresh, max(0, count_usual(study) - len(known)))]


def replace_obvious_calibration(*, study: Study, better: Sequence[KnownAnswer]) -> None:
    """Swap obvious queries for as many better ones as there are. The researcher's own stay."""
    with lock_draft(study.pk, "Calibration"):
        known, fresh = list_known_answers(study), leave_out_asked(study, better)
        set_calibration(study=study, known=[next(fresh, row) if is_obvious(row) else row for row in known])


def leave_out_asked(study: Study, rows: Sequence[KnownAnswer]) -> Iterator[KnownAnswer]:
    asked = {spell_query(study, row) for row in list_known_answers(study)}
    return (row for row in rows if spell_query(study, row) not in asked)


def propose_obvious(study: Study) -> list[KnownAnswer]:
    """Pair each target with items that are unlike it, since a near copy would make careful annotators fail."""
    items, n_unlike = list(study.items.order_by("id")), study.task_spec.calibration_task.n_items - 2
    rng = random.Random(study.collection.seed)
    sample = rng.sample(items, min(N_CANDIDATES, len(items)))
    sketches = np.array([_sketch(item) for item in sample])
    unlikeness = np.linalg.norm(sketches[:, None] - sketches[None], axis=2)
    np.fill_diagonal(unlikeness, -1)
    rankings = np.argsort(-unlikeness, axis=1, kind="stable")[:, :-1].tolist()
    # Drawing from the most unlike third keeps one odd item from being the wrong option every time.
    third = len(sample) // 3
    rankings = [rng.sample(ranking[:third], third) + ranking[third:] for ranking in rankings]
    return [
        (target.pk, target.pk, *(sample[index].pk for index in ranking[rank : rank + n_unlike]))
        for rank in range(len(sample) - n_unlike)
        for target, ranking in zip(sample, rankings, strict=True)
    ]


def _sketch(item: Item) -> np.ndarray:
    if item.sketch:
        return np.array(item.sketch)
    with item.thumbnail.open() as file:
        return sample_colours(file)


def _check(study: Study, known: Sequence[KnownAnswer]) -> None:
    item_ids = set(study.items.values_list("id", flat=True))
    if len(known) > MAX_CALIBRATION_QUERIES:
        raise Refusal(f"A study can have at most {MAX_CALIBRATION_QUERIES} calibration queries.")
    numbers: dict[tuple[int, ...], int] = {}
    for number, row in enumerate(known, start=1):
        if strangers := set(row) - item_ids:
            raise Refusal(f"Calibration query {number} uses item {min(strangers)}, which is not in this study.")
        if find_repeats_in_known(np.array([row])).any():
            raise Refusal(f"In calibration query {number}, all but the first two items must differ from the rest.")
        if (first := numbers.setdefault(spell_query(study, row), number)) != number:
            raise Refusal(f"Calibration query {number} is the same as query {first}.")
