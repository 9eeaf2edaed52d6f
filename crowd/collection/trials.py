"""Giving out trials: calibration first, then ordinary ones with checks, repeats and shared queries among them."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import Any

from crowd.collection.blocks import read_schedule, start_next_block
from crowd.collection.materials import describe_items, get_materials
from crowd.collection.quota import Offer, count_as_reserved, expire_reservations, reserve_queries
from crowd.collection.state import TRIAL_FIELDS, ReservedTrial, Session
from crowd.models import Answer, Study, Trial, sql
from crowd.models.packing import pack_integers, unpack_integers
from tercet.tasks import Task

# Enough to preload and to cover a short network outage; few enough not to use up others' quotas.
RESERVED_TRIALS = 5
# These show the items of an ordinary trial again.
ECHOES = ("attention", "repeat")


def give_out_trials(study: Study, sessions: Sequence[Session], served: Sequence[int]) -> None:
    """Fill each session's reserved trials. Needs the study's lock. `served` has the ids of everyone in the batch."""
    plans = [list(_plan_kinds(session)) for session in sessions]
    for position, session in enumerate(sessions):
        # A block is answered to its end first, so that no trial is ever shown under another's question.
        if not (plans[position] or session.reserved) and session.annotator.block + 1 < len(session.annotator.block_ids):
            start_next_block(study, session.annotator)
            plans[position] = list(_plan_kinds(session))
    offers = _take_ordinary_queries(study, sessions, plans, served)
    for position, own in enumerate(offers):
        if len(own) < plans[position].count("ordinary"):
            plans[position] = list(_plan_kinds(sessions[position], len(own)))
    answered = _read_answered(sessions, plans)
    new: list[tuple[Session, int]] = []
    for session, own, kinds in zip(sessions, offers, plans, strict=True):
        for kind in kinds:
            offer = own.pop(0) if kind == "ordinary" else _choose_query(session, kind, answered[session.annotator.pk])
            new.append((session, len(session.reserved)))
            turn = sorted(_list_common_queries(session, kind)).index(offer[0]) if kind == "calibration" else 0
            session.reserved.append(lay_out(study.task_spec, kind, *offer, turn))
    trials = [(session.annotator.pk, session.reserved[position]) for session, position in new]
    rows = [
        (annotator_id, trial.query, trial.kind, trial.correct, pack_integers(trial.items))
        for annotator_id, trial in trials
    ]
    for (session, position), pk in zip(new, sql.insert(Trial, TRIAL_FIELDS, rows), strict=True):
        session.reserved[position] = ReservedTrial(pk, *session.reserved[position][1:])


def lay_out(task: Task, kind: str, query_id: int, items: Sequence[int], turn: int = 0) -> ReservedTrial:
    shown, correct = task.lay_out(kind, turn, items)
    return ReservedTrial(0, query_id, kind, correct, tuple(shown))


def describe_trial(task: Task, trial: ReservedTrial, items: Mapping[int, Any]) -> dict[str, Any]:
    described = {"id": trial.id, **task.describe_trial([items[pk] for pk in trial.items])}
    if trial.kind == "attention":
        described["instruction"] = task.name_correct(trial.correct or 0)
    return described


def make_up_trials(study: Study, known: Sequence[Sequence[int]], count: int) -> list[dict[str, Any]]:
    """For a preview: these calibration queries, and then `count` random trials. They are stored nowhere."""
    task, items = study.task_spec, describe_items(study.pk)
    kinds = [
        "attention" if study.collection.n_attention_checks and n == count // 2 else "ordinary" for n in range(count)
    ]
    trials = [lay_out(task, "calibration", 0, row, turn) for turn, row in enumerate(known)]
    random.shuffle(trials)
    trials += [lay_out(task, kind, 0, random.sample(list(items), task.n_items)) for kind in kinds]
    return [describe_trial(task, trial._replace(id=n), items) for n, trial in enumerate(trials, 1)]


def _take_ordinary_queries(
    study: Study, sessions: Sequence[Session], plans: Sequence[list[str]], served: Sequence[int]
) -> list[list[Offer]]:
    scheduled, wishes = [], []
    for session, kinds in zip(sessions, plans, strict=True):
        annotator, n_wanted = session.annotator, kinds.count("ordinary")
        own = read_schedule(annotator, _count_given(session)["ordinary"], n_wanted) if annotator.schedule else []
        scheduled.append((annotator, own))
        wishes.append((annotator, n_wanted - len(own), {trial.query for trial in session.reserved}))
    count_as_reserved(scheduled)
    offers = reserve_queries(study, wishes)
    lacking = [
        (annotator, n_wanted - len(own), reserved | {pk for pk, _ in own})
        for (annotator, n_wanted, reserved), own in zip(wishes, offers, strict=True)
    ]
    # The supervisor expires reservations every second, so a request looks only when it runs short of queries.
    if any(n_missing for _, n_missing, _ in lacking) and expire_reservations(study, but=served):
        offers = [own + more for own, more in zip(offers, reserve_queries(study, lacking), strict=True)]
    return [own + dealt for (_, own), dealt in zip(scheduled, offers, strict=True)]


def _count_given(session: Session) -> dict[str, int]:
    """By kind, answered or not."""
    annotator = session.annotator
    given = {
        "ordinary": annotator.n_ordinary_answers,
        "calibration": annotator.n_calibration_answers,
        "attention": annotator.n_attention_answers,
        "repeat": annotator.n_repeat_answers,
        "shared": annotator.n_shared_answers,
    }
    for trial in session.reserved:
        given[trial.kind] += 1
    return given


def _plan_kinds(session: Session, n_ordinary: float = inf) -> Iterator[str]:
    """The kinds of the trials that the session lacks, if there are this many ordinary queries for it."""
    given, n_shared = _count_given(session), session.study.collection.n_shared_queries * (session.annotator.block + 1)
    for _ in range(RESERVED_TRIALS - len(session.reserved)):
        kind = _choose_kind(session, given)
        if kind == "ordinary" and (n_ordinary := n_ordinary - 1) < 0:
            # Everyone gets the shared queries, also if their session is cut short.
            kind = "shared" if given["shared"] < n_shared else ""
        if not kind:
            return
        given[kind] += 1
        yield kind


def _choose_kind(session: Session, given: Mapping[str, int]) -> str:
    collection, annotator = session.study.collection, session.annotator
    if given["calibration"] < (collection.n_calibration or 0):
        return "calibration"
    block, block_length, n_ordinary = annotator.block, session.block_length, given["ordinary"]
    length = block_length * len(annotator.block_ids)
    # Checks divide the session evenly. Repeats end with it, far from their originals.
    for kind, wanted, spare in (("attention", collection.n_attention_checks, 1), ("repeat", collection.n_repeats, 0)):
        planned = min(wanted, length)
        if given[kind] < min(planned, n_ordinary) and n_ordinary * (planned + spare) >= (given[kind] + 1) * length:
            return kind
    # Shared queries divide each block.
    planned, n_in_block = collection.n_shared_queries, n_ordinary - block * block_length
    n_shared = given["shared"] - block * planned
    if n_shared < planned and n_in_block * (planned + 1) >= (n_shared + 1) * block_length:
        return "shared"
    return "ordinary" if n_in_block < block_length else ""


def _read_answered(sessions: Sequence[Session], plans: Sequence[list[str]]) -> dict[int, list[ReservedTrial]]:
    """By annotator, the trials of this block that choosing queries of the planned kinds depends on, oldest first."""
    keys = {
        (session.annotator.pk, needed)
        for session, kinds in zip(sessions, plans, strict=True)
        for kind in kinds
        for needed in ([kind, "ordinary"] if kind in ECHOES else [kind])
        if kind != "ordinary" and session.annotator.n_answers
    }
    answered = defaultdict(list)
    conditions = {session.annotator.pk: session.annotator.condition_id for session in sessions}
    fields = ["trial", "annotator", "condition", "query", "kind", "items"]
    for pk, annotator_id, condition_id, query, kind, items in sorted(
        sql.select(Answer, fields, ["annotator", "kind"], list(keys))
    ):
        if condition_id == conditions[annotator_id]:
            answered[annotator_id].append(ReservedTrial(pk, query, kind, None, unpack_integers(items)))
    return answered


def _choose_query(session: Session, kind: str, answered: list[ReservedTrial]) -> Offer:
    had = answered + session.reserved
    if kind in ECHOES:
        candidates = {trial.query: trial.items for trial in had if trial.kind == "ordinary"}
    else:
        candidates = _list_common_queries(session, kind)
    used = {trial.query for trial in had if trial.kind == kind}
    left = [offer for offer in candidates.items() if offer[0] not in used]
    return left[0] if kind == "repeat" else random.choice(left)


def _list_common_queries(session: Session, kind: str) -> dict[int, tuple[int, ...]]:
    return get_materials(session.study).list_common_queries(kind, session.annotator.condition_id or 0)
