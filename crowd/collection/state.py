"""What is known of an annotator while their request is served."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from crowd.collection.outcomes import Outcome
from crowd.models import Annotator, Study, Trial, sql
from crowd.models.packing import unpack_integers

TRIAL_FIELDS = ("annotator", "query", "kind", "correct", "items")
CHANGING_FIELDS = (
    *("status", "n_answers", "calibration_right", "calibration_wrong", "attention_right", "attention_wrong"),
    *("n_repeat_answers", "n_shared_answers", "comprehension_errors", "has_understood"),
)
LOADED_FIELDS = (
    *("id", "token_hash", "study", "condition", "external_id", "ending", "override", "withdrawn_at", "reserved_until"),
    *("n_withdrawn_answers", "questionnaire_done", "number", "session", "blocks", "block_length", "schedule"),
    *CHANGING_FIELDS,
)


class ReservedTrial(NamedTuple):
    """A row of `Trial`, which is many times quicker to make."""

    id: int
    query: int
    kind: str
    correct: int | None
    items: tuple[int, ...]


class Rejection(TypedDict):
    trial: int | None
    reason: str


@dataclass
class Verdict:
    # Answers and viewings. Counts repeats of stored answers too: to the sender they are just as safe.
    n_accepted: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    # Trials whose stored answer differs from the one sent now, as from a second window.
    already_answered: list[int] = field(default_factory=list)


@dataclass
class Session:
    study: Study
    annotator: Annotator
    reserved: list[ReservedTrial] = field(default_factory=list)
    verdict: Verdict = field(default_factory=Verdict)
    # These three are set last, so that a reply needs no database.
    outcome: Outcome = field(default_factory=Outcome)
    trials: list[dict[str, Any]] = field(default_factory=list)
    block: dict[str, Any] | None = None

    @property
    def block_length(self) -> int:
        return self.annotator.block_length or self.study.collection.n_ordinary_trials

    @property
    def length(self) -> int:
        """The most trials that they get, of all kinds."""
        collection = self.study.collection
        n_later = collection.count_later_trials(self.block_length, len(self.annotator.block_ids))
        return (collection.n_calibration or 0) + n_later


def load_sessions(study: Study, token_hashes: Sequence[str]) -> dict[str, Session]:
    """By token hash. Needs the study's lock."""
    people = sql.load(Annotator, LOADED_FIELDS, "token_hash", token_hashes)
    sessions = {annotator.pk: Session(study, annotator) for annotator in people if annotator.study_id == study.pk}
    rows = sql.select(Trial, ["id", *TRIAL_FIELDS], ["annotator"], [(pk,) for pk in sessions])
    for pk, annotator_id, query, kind, correct, items in sorted(rows):
        sessions[annotator_id].reserved.append(ReservedTrial(pk, query, kind, correct, unpack_integers(items)))
    return {session.annotator.token_hash: session for session in sessions.values()}


def save_annotators(annotators: Sequence[Annotator]) -> None:
    """Store what changes from one answer to the next."""
    times = {moment: sql.spell_time(moment) for moment in {annotator.reserved_until for annotator in annotators}}
    rows = [
        [one.pk, times[one.reserved_until], *(getattr(one, name) for name in CHANGING_FIELDS)] for one in annotators
    ]
    sql.update(Annotator, ["reserved_until", *CHANGING_FIELDS], rows)
