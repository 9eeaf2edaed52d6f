"""Each query has a quota of answers, and a count of how much of it is used. Every function here needs the study's lock.

An ordinary answer counts unless its annotator is excluded. So does their unanswered trial, while it is reserved.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from crowd.collection.screening import judge_annotator
from crowd.models import Annotator, Answer, Query, Study, Trial, sql
from crowd.models.answers import Kind
from crowd.models.packing import unpack_integers

UNLIMITED_QUOTA = 2**31 - 1
# A query's id and its items.
Offer = tuple[int, tuple[int, ...]]


def get_quota(study: Study) -> int:
    """A pilot turns nobody away, since all who come answer the same queries."""
    return UNLIMITED_QUOTA if study.pilot_of_id else study.collection.answers_per_query


def count_free_queries(study: Study, condition_id: int, most: int) -> int:
    """Those whose quota is not used up."""
    return len(sql.list_emptiest_queries(condition_id, get_quota(study), most))


def find_shortage(study: Study, condition_ids: Collection[int]) -> str:
    """Return "busy" if reservations use the rest of the quotas, "full" if answers use them all, or nothing."""
    if any(count_free_queries(study, condition_id, 1) for condition_id in condition_ids):
        return ""
    active = study.annotators.filter(reserved_until__isnull=False, condition__in=condition_ids)
    reserved = Trial.objects.filter(annotator__in=active.exclude(status=Annotator.Status.EXCLUDED), kind=Kind.ORDINARY)
    return "busy" if reserved.exists() else "full"


def is_full(study: Study) -> bool:
    """Whether answers, and not just reservations, use every quota of the session that newcomers join."""
    return find_shortage(study, list(study.base_conditions.values_list("id", flat=True))) == "full"


def update_status(study: Study, annotator: Annotator, reserved_until: datetime | None, has_trials: bool = True) -> None:
    """Derive an annotator's status anew, and correct the quotas that they use.

    Every change of status or of reservation goes through here. It leaves the annotator for the caller to save.
    """
    was_kept, counted = annotator.is_kept, _find_counted(annotator)
    annotator.reserved_until = reserved_until
    annotator.status, _ = judge_annotator(study, annotator)
    counts = _find_counted(annotator)
    if counts[0] != counted[0] and annotator.n_ordinary_answers and annotator.ending != Annotator.Ending.IMPORTED:
        _shift_quotas(annotator.answers.all(), counts[0] - counted[0])
    if counts[1] != counted[1] and has_trials:
        _shift_quotas(annotator.trials.all(), counts[1] - counted[1])
    if annotator.is_kept != was_kept and annotator.n_analysed_answers:
        mark_answers_changed(study)


def save_status(study: Study, annotator: Annotator, reserved_until: datetime | None) -> None:
    update_status(study, annotator, reserved_until)
    annotator.save(update_fields=["status", "reserved_until"])


def expire_reservations(study: Study, but: Collection[int] = ()) -> bool:
    """Return whether any had run out. `but` has the ids of those who are being served."""
    overdue = study.annotators.filter(reserved_until__lt=timezone.now()).exclude(pk__in=but)
    for annotator in overdue:
        save_status(study, annotator, None)
    return bool(overdue)


def mark_answers_changed(study: Study) -> None:
    sql.update(Study, ["revision"], [(study.pk, 1)], adding="revision")


def reserve_queries(study: Study, wishes: Sequence[tuple[Annotator, int, set[int]]]) -> list[list[Offer]]:
    """Give each annotator that many of their condition's emptiest queries, apart from that set and those answered.

    One read serves a whole condition. Only someone who has answered what they were dealt needs a search of their own.
    """
    dealt: list[list[Offer]] = []
    wanted: Counter[Any] = Counter()
    quotas: dict[Any, int] = {}
    for annotator, n_wanted, _ in wishes:
        wanted[annotator.condition_id] += n_wanted
        # In one condition and session, everyone is promised their trials or nobody is.
        quotas[annotator.condition_id] = UNLIMITED_QUOTA if annotator.block_length else get_quota(study)
    # Ids follow the design's rounds, so queries with equal counts go out balanced over the items.
    piles = {pk: sql.list_emptiest_queries(pk, quotas[pk], n) for pk, n in wanted.items() if n}
    remaining = {pk: iter(pile) for pk, pile in piles.items() if pile}
    for annotator, n_wanted, reserved in wishes:
        hand = islice(remaining.get(annotator.condition_id, ()), n_wanted)
        dealt.append([(pk, unpack_integers(items)) for _, pk, items in hand if pk not in reserved])
    pairs = [(wish[0].pk, "ordinary", pk) for wish, offers in zip(wishes, dealt, strict=True) for pk, _ in offers]
    answered = set(map(tuple, sql.select(Answer, ["annotator", "query"], ["annotator", "kind", "query"], pairs)))
    for (annotator, _, _), offers in zip(wishes, dealt, strict=True):
        offers[:] = [offer for offer in offers if (annotator.pk, offer[0]) not in answered]
    count_as_reserved((wish[0], offers) for wish, offers in zip(wishes, dealt, strict=True))

    for (annotator, n_wanted, reserved), offers in zip(wishes, dealt, strict=True):
        if (n_missing := n_wanted - len(offers)) and annotator.condition_id in remaining:
            had, condition_id = reserved | {pk for pk, _ in offers}, annotator.condition_id or 0
            rows = sql.list_emptiest_queries(condition_id, quotas[condition_id], n_missing + len(had), annotator.pk)
            more = [(pk, unpack_integers(items)) for _, pk, items in rows if pk not in had][:n_missing]
            count_as_reserved([(annotator, more)])
            offers += more
    return dealt


def count_as_reserved(dealt: Iterable[tuple[Annotator, list[Offer]]]) -> None:
    added: Counter[int] = Counter()
    for annotator, offers in dealt:
        for pk, _ in offers:
            added[pk] += _find_counted(annotator)[1]
    rows = [(pk, n, True) for pk, n in added.items()]
    sql.update(Query, ["quota_used", "was_given"], rows, adding="quota_used")


def _find_counted(annotator: Annotator) -> tuple[bool, bool]:
    """Whether their answers count towards the quotas, and whether their unanswered trials do."""
    is_counted = annotator.status != "excluded"
    return is_counted, is_counted and annotator.reserved_until is not None


def _shift_quotas(rows: QuerySet[Any], step: int) -> None:
    queries = rows.filter(kind=Kind.ORDINARY).values("query")
    Query.objects.filter(pk__in=queries).update(quota_used=F("quota_used") + step)
