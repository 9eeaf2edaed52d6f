"""A throw-away copy of a draft, filled by simulated annotators, so that its results can be seen before launch.

It has no owner and no panel, which keeps it from notices and from Prolific. Its draft's team sees it once it is closed.
"""

import secrets
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import count

import numpy as np
from django.db import OperationalError
from django.utils import timezone

from crowd.analysis.renewal import renew_results
from crowd.demo.annotators import Person, Positions, take_part
from crowd.errors import Refusal, WrongState
from crowd.models import Annotator, Item, Run, Study
from crowd.studies import copies, foresight, life_cycle
from crowd.studies.deletion import discard_rehearsals
from crowd.studies.design import plan_design
from crowd.studies.items import arrange_labels, require_enough_items
from crowd.studies.locking import lock_study
from crowd.studies.planning import count_calibration, plan_budget
from crowd.studies.sessions import list_names
from tercet.files.levels import read_levels_from_label, read_levels_from_names
from tercet.statistics.separate_fits import shows_triads

MAX_ANSWERS = 20_000
MAX_PEOPLE = 200
MAX_ITEMS = 2_000
PEOPLE_AT_ONCE = 25
GUESSER_EVERY = 10
# Of the made-up map.
EXTENT = (5, 3.5)
# Of the items, from the first session to each later one.
SHARE_MOVED = 0.15
# One that is still open after this long has lost its request.
PATIENCE = timedelta(minutes=3)
# The number of people stands in for the budget.
SETTINGS = {"panel": "", "hourly_pay": None, "answer_budget": None, "closes_when_flat": False, "approval_number": ""}


def rehearse(*, study: Study) -> tuple[Study, list[Run]]:
    """Return the closed rehearsal, which replaces any earlier one, and the runs to send."""
    if not study.is_draft:
        raise WrongState("Only a draft can be rehearsed. Copy the study first.")
    require_enough_items(study)
    if obstacle := foresight.find_obstacle(study):
        raise Refusal(obstacle)
    n_most, plan = count_most_people(study), plan_design(study)
    changes = SETTINGS | {"title": f"Simulated: {study.title}"[:200], "seed": study.collection.seed}
    if study.collection.design_spec.takes_number and plan.n_queries > MAX_ANSWERS:
        changes["n_queries"] = MAX_ANSWERS
    marks = {"is_rehearsal": True, "rehearsal_of": study, "slug": f"simulated-{secrets.token_hex(6)}"}
    copy = copies.copy_study(study=study, owner=None, marks=marks, **changes)
    try:
        _require_first(study, copy)
        copy = life_cycle.launch_study(study=copy)
        _fill(copy, plan.n_annotators, n_most)
        copy = life_cycle.move_study(study=copy, state=Study.State.CLOSED)
    except BaseException:
        with suppress(OperationalError):
            discard_rehearsals(Study.objects.filter(pk=copy.pk))
        raise
    discard_rehearsals(study.rehearsals.filter(pk__lt=copy.pk))
    return copy, renew_results(study=copy)


def count_most_people(study: Study) -> int:
    """With those who are excluded."""
    collection, budget = study.collection, plan_budget(study)
    n_ordinary = collection.count_ordinary_trials(budget.design.n_queries)
    n_each = collection.n_sessions * (
        count_calibration(study) + collection.count_later_trials(n_ordinary, study.n_blocks)
    )
    n_most = min(MAX_PEOPLE, MAX_ANSWERS // n_each)
    if n_most < budget.design.n_groups or study.items.count() > MAX_ITEMS:
        raise Refusal(
            f"A rehearsal takes at most {MAX_ITEMS:,} items, and {MAX_ANSWERS:,} answers with someone in each "
            "condition. Copy the study, make the copy smaller, and rehearse that."
        )
    return n_most if budget.n_affordable is None else min(n_most, budget.n_people)


def _require_first(study: Study, copy: Study) -> None:
    with lock_study(study.pk):
        earlier = study.rehearsals.filter(pk__lt=copy.pk, created_at__gt=timezone.now() - PATIENCE)
        if earlier.exclude(state=Study.State.CLOSED).exists():
            raise WrongState("A rehearsal of this study is under way. Look again in a moment.")


def _fill(study: Study, n_wanted: int, n_most: int) -> None:
    """As in a real study, those who are excluded are replaced, and are not invited back."""
    rng = np.random.default_rng(study.collection.seed)
    views, numbers = _make_up_views(study, rng), count(1)
    first, *later = list_names(study.collection) or [""]
    n_kept = n_invited = 0
    while size := min(PEOPLE_AT_ONCE, n_wanted - n_kept, n_most - n_invited):
        wave = [next(numbers) for _ in range(size)]
        people = {f"simulated-{number}": number % GUESSER_EVERY == 0 for number in wave}
        for session in (first, *later):
            invited = [Person(views.__getitem__, guesses, name) for name, guesses in people.items()]
            states = take_part(study, invited, rng, session)
            if not states and session == first:
                return
            kept = [one.annotator.external_id for one in states if one.annotator.status == Annotator.Status.KEPT]
            people = {name: people[name] for name in sorted(kept)}
        n_kept, n_invited = n_kept + len(people), n_invited + size


def _make_up_views(study: Study, rng: np.random.Generator) -> dict[int, Positions]:
    """By condition. Each weighs two made-up dimensions differently, and a few items move after the first session."""
    items = list(study.items.order_by("id"))
    points = rng.uniform(0, EXTENT, (len(items), 2))
    if (levels := _find_levels(study, items)) is not None:
        points = np.column_stack([8 * np.sqrt(levels), points[:, 1] / 10])
    moved = points.copy()
    if levels is None:
        movers = rng.choice(len(items), max(1, round(SHARE_MOVED * len(items))), replace=False)
        moved[movers] = rng.uniform(0, EXTENT, (len(movers), 2))
    n_conditions, views = study.base_conditions.count(), dict[int, Positions]()
    stretches = np.geomspace(1.4, 1 / 1.4, n_conditions) if n_conditions > 1 else np.ones(1)
    for condition in study.conditions.all():
        stretch = stretches[(condition.number - 1) % n_conditions]
        seen = (points if condition.session == 1 else moved) * [stretch, 1 / stretch]
        views[condition.pk] = {item.pk: point for item, point in zip(items, seen, strict=True)}
    return views


def _find_levels(study: Study, items: list[Item]) -> np.ndarray | None:
    """From 0 to 1, if an own list of triads asks about items whose labels or names put them on a physical scale."""
    if not (study.collection.design_spec.uses_list and shows_triads(study.task_spec)):
        return None
    names = [item.name for item in items]
    readers = [partial(read_levels_from_label, names, cells, title) for title, cells in arrange_labels(items).items()]
    for read in [*readers, partial(read_levels_from_names, names)]:
        with suppress(Refusal):
            levels = np.array(read())
            return (levels - levels.min()) / np.ptp(levels)
    return None
