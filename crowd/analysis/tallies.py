"""How far a study has come. A small study is counted for each page; a large one in the background."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import TypedDict, cast

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.db.models.functions import Round
from django.utils import timezone

from crowd.analysis.sources import read_plan
from crowd.models import Annotator, Answer, Collection, Query, Study, Tally
from crowd.models.answers import Kind
from crowd.models.packing import unpack_floats, unpack_integers
from crowd.studies.calibration import list_calibration

LARGE_FROM_ANSWERS = 20_000
RECOUNT_PAUSE = timedelta(seconds=5)
RECOUNT_PAUSE_FACTOR = 10


class ConditionCounts(TypedDict):
    name: str
    # By status.
    annotators: dict[str, int]
    n_usable: int
    n_wanted: int
    n_places_filled: int


@dataclass(frozen=True)
class Counts:
    n_answers: int
    n_usable: int
    n_wanted: int
    # Surplus answers are usable too, but fill no place.
    n_places_filled: int
    n_full_queries: int
    # The control's chart of how it was used: each bar's label and number of usable answers.
    responses: list[tuple[str, int]]
    annotators: dict[str, int]
    # Each stage counts those who also reached all before it.
    flow: dict[str, int]
    # For each calibration query in order: how many answered it, and how many rightly.
    calibration: list[list[int]]
    # Usable answers to queries that were chosen adaptively.
    n_adaptive: int
    # These differ from `n_answers` and `n_usable` where an imported row stands for several judgements.
    n_judgements: int
    n_usable_judgements: int
    # Pairs of a number of usable answers and how many queries have it.
    queries_by_answers: list[list[int]]
    conditions: list[ConditionCounts]

    @property
    def percent(self) -> int:
        return 100 * self.n_places_filled // max(1, self.n_wanted)

    @property
    def is_complete(self) -> bool:
        return 0 < self.n_wanted == self.n_places_filled


def read_counts(study: Study) -> tuple[Counts, Tally | None]:
    """Return the counts, and the stored tally if they come from one."""
    tally = Tally.objects.filter(study=study).first()
    return Counts(**tally.counts) if tally else count_study(study), tally


def read_current_counts(study: Study) -> Counts:
    """For what is published: a stored tally may lag by some seconds. Each result in a methods text asks again."""
    fingerprint = _take_fingerprint(study)
    if study.counted[0] != fingerprint:
        tally = Tally.objects.filter(study=study, fingerprint=fingerprint).first()
        study.counted = fingerprint, Counts(**tally.counts) if tally else count_study(study)
    return cast(Counts, study.counted[1])


def update_tallies() -> None:
    now = timezone.now()
    for study in Study.objects.filter(Q(tally=None) | Q(tally__due_at__lte=now), revision__gt=0):
        if hasattr(study, "tally") or study.count_answers() >= LARGE_FROM_ANSWERS:
            _update_tally(study)


def count_study(study: Study) -> Counts:
    usable = study.answers.filter(annotator__status=Annotator.Status.KEPT, kind=Kind.ORDINARY)
    plan = read_plan(study)
    # Only a launch gives a study queries whose answers can be counted.
    collected = usable if plan.n_queries else usable.none()
    by_query = collected.values("condition", "query").annotate(n=Count("id")).values_list("condition", "n")
    queries_by_condition = Counter(by_query.iterator())
    queries_with: Counter[int] = Counter()
    for (_, n), n_queries in queries_by_condition.items():
        queries_with[n] += n_queries
    conditions = _count_conditions(study, plan, usable, queries_by_condition)
    is_kept, is_calibrated = (
        Q(status=Annotator.Status.KEPT),
        Q(n_answers__gte=plan.n_calibration or 0) & ~Q(ending="full", n_answers=0),
    )
    has_finished = is_calibrated & Q(ending=Annotator.Ending.COMPLETED)
    people = study.annotators.aggregate(
        answers=Sum("n_answers", default=0),
        consented=Count("id"),
        calibrated=Count("id", filter=is_calibrated),
        finished=Count("id", filter=has_finished),
        finished_and_kept=Count("id", filter=has_finished & is_kept),
        **{status: Count("id", filter=Q(status=status)) for status in Annotator.Status.values},
    )
    flow = {stage: people[stage] for stage in ("consented", "calibrated", "finished")}
    n_usable = sum(condition["n_usable"] for condition in conditions)
    n_judgements, n_usable_judgements = _add_weights(study) or (people["answers"], n_usable)
    return Counts(
        n_answers=people["answers"],
        n_usable=n_usable,
        n_wanted=sum(condition["n_wanted"] for condition in conditions),
        n_places_filled=sum(condition["n_places_filled"] for condition in conditions),
        n_full_queries=sum(count for n, count in queries_with.items() if n >= plan.answers_per_query),
        responses=count_responses(study, collected),
        annotators={status: people[status] for status in Annotator.Status.values},
        # Someone who joins through the API never loads the page that counts arrivals.
        flow={"arrived": max(plan.n_arrivals, people["consented"]), **flow, "kept": people["finished_and_kept"]},
        calibration=_count_calibration(study),
        n_adaptive=collected.filter(query__sampler=Query.Sampler.ADAPTIVE).count() if study.has_adaptive_queries else 0,
        n_judgements=n_judgements,
        n_usable_judgements=n_usable_judgements,
        queries_by_answers=sorted(map(list, queries_with.items())),
        conditions=conditions,
    )


def count_judgements(study: Study, counts: Counts, people: Iterable[Annotator]) -> dict[int, int]:
    """By annotator's id."""
    rows = {person.pk: person.n_ordinary_answers for person in people}
    if counts.n_judgements == counts.n_answers:
        return rows
    weights = Answer.objects.filter(annotator__in=rows).values_list("annotator").annotate(Sum("weight"))
    return rows | {annotator: round(total) for annotator, total in weights}


def _count_conditions(
    study: Study, plan: Collection, usable: QuerySet[Answer], queries: Counter[tuple[int, int]]
) -> list[ConditionCounts]:
    """`queries` counts them by condition and number of usable answers."""
    n_usable = dict(usable.values_list("condition").annotate(Count("id")))
    people: Counter[tuple[int, str]] = Counter()
    for own, blocks, status, n in study.annotators.values_list("condition", "blocks", "status").annotate(Count("id")):
        for condition_id in unpack_integers(blocks) or [own]:
            people[condition_id, status] += n
    return [
        {
            "name": condition.name,
            "annotators": {status: people.get((condition.pk, status), 0) for status in Annotator.Status.values},
            "n_usable": n_usable.get(condition.pk, 0),
            "n_wanted": plan.n_wanted_answers,
            "n_places_filled": sum(
                min(n, plan.answers_per_query) * count for (pk, n), count in queries.items() if pk == condition.pk
            ),
        }
        for condition in study.conditions.all()
    ]


def _add_weights(study: Study) -> tuple[int, int] | None:
    """Return the judgements of all and of kept people. Weights count judgements, unless some are fractions."""
    if not study.has_weights or study.answers.exclude(weight=Round("weight")).exists():
        return None
    is_kept = Q(annotator__status=Annotator.Status.KEPT)
    sums = study.answers.aggregate(all=Sum("weight", default=0), kept=Sum("weight", filter=is_kept, default=0))
    return round(sums["all"]), round(sums["kept"])


def count_responses(study: Study, collected: QuerySet[Answer]) -> list[tuple[str, int]]:
    task = study.task_spec
    if not (task.procedure and task.procedure.control.chart):
        return []
    stored = collected.values_list("response").annotate(n=Count("id"))
    counts = {task.read_response(unpack_floats(numbers)): n for numbers, n in stored}
    return task.procedure.control.tally(counts, {position: task.places[position] for position in task.options})


def _count_calibration(study: Study) -> list[list[int]]:
    counts = {query: [0, 0] for query in list_calibration(study).values_list("id", flat=True)}
    answers = Answer.objects.filter(annotator__in=study.annotators.all(), kind=Kind.CALIBRATION, query__in=counts)
    for query, correct, numbers, n in answers.values_list("query", "correct", "response").annotate(n=Count("id")):
        counts[query][0] += n
        if study.procedure.control.is_correct(study.task_spec.read_response(unpack_floats(numbers)), correct):
            counts[query][1] += n
    return list(counts.values())


def _take_fingerprint(study: Study) -> str:
    statuses = {status: Count("id", filter=Q(status=status)) for status in Annotator.Status.values}
    people = study.annotators.aggregate(Max("id"), Sum("n_answers"), Count("reserved_until"), **statuses)
    plan = read_plan(study)
    return str([study.revision, plan.n_queries, plan.answers_per_query, plan.n_arrivals, *people.values()])


def _update_tally(study: Study) -> None:
    started, fingerprint = timezone.now(), _take_fingerprint(study)
    if Tally.objects.filter(study=study, fingerprint=fingerprint).update(
        due_at=started + RECOUNT_PAUSE, counted_at=started
    ):
        return
    counts = asdict(count_study(study))
    due_at = timezone.now() + max(RECOUNT_PAUSE, RECOUNT_PAUSE_FACTOR * (timezone.now() - started))
    fields = {"counts": counts, "fingerprint": fingerprint, "counted_at": started, "due_at": due_at}
    Tally.objects.update_or_create(study=study, defaults=fields)
