"""How a session ends, and what follows from that: the last page, the panel's exit and the payment status."""

from dataclasses import dataclass

from crowd.collection.quota import find_shortage
from crowd.collection.returning import describe_next_session
from crowd.models import Annotator, Collection, Study
from crowd.studies.erasure import has_erased_ids
from crowd.studies.panels import CUT_SHORT, PRESETS, Exit, find_exit, is_paid_by_panel

Ending = Annotator.Ending
Payment = Annotator.Payment

# These did all that was asked of them.
OWED = (Ending.COMPLETED, CUT_SHORT, Ending.SCREENED_OUT)


@dataclass(frozen=True)
class Outcome:
    """`message` and `advice` are keys of the study's texts."""

    ending: str | None = None
    message: str | None = None
    exit: Exit | None = None
    advice: str | None = None
    next_session: dict[str, str | None] | None = None


def name_outcome(annotator: Annotator) -> str:
    """The ending, but with those who were cut short by closing told apart from those who were turned away."""
    return CUT_SHORT if annotator.was_cut_short else annotator.ending


def receives_latecomers(study: Study) -> bool:
    """A panel may go on sending people after the study has closed. They get a code, as they do when it is full."""
    is_closed_to_panel = bool(study.collection.panel) and study.state == Study.State.CLOSED
    return is_closed_to_panel and bool(find_exit(study.collection, Ending.FULL)) and not has_erased_ids(study)


def find_closing_ending(study: Study, annotator: Annotator) -> str:
    """Return the ending of an unfinished session in a study that is not open, or nothing if it can wait.

    Someone who has worked for pay must get a code. Someone who never answered is left to the researcher, and so
    is someone whose id was erased, since no list could name them.
    """
    has_worked_for_pay = study.collection.panel and annotator.external_id and annotator.n_answers
    return Ending.FULL if has_worked_for_pay and study.state == Study.State.CLOSED else ""


def describe_outcome(study: Study, annotator: Annotator) -> Outcome:
    if not annotator.ending:
        return Outcome()
    ending = "withdrawn" if annotator.withdrawn_at else annotator.ending
    message = _explain_full(study, annotator) if ending == Ending.FULL else ending
    # A withdrawal leaves the first ending's exit, since the work was done.
    outcome = name_outcome(annotator)
    way_out = find_exit(study.collection, outcome, annotator.external_id, annotator.session)
    advice = None if way_out else advise(study.collection, outcome)
    return Outcome(ending, message, way_out, advice, describe_next_session(study, annotator))


def describe_declining(collection: Collection, external_id: str, session: int = 1) -> Outcome:
    way_out = find_exit(collection, "no_consent", external_id, session)
    return Outcome(None, "declined", way_out, None if way_out else advise(collection))


def advise(collection: Collection, outcome: str = "") -> str | None:
    """Return what someone without an exit should do on the panel."""
    if not collection.panel:
        return None
    return "advice_return" if PRESETS[collection.panel].takes_returns and outcome not in OWED else "advice_contact"


def find_payment(annotator: Annotator) -> Annotator.Payment:
    """Exclusion and withdrawal play no part, since they concern the data and not the work."""
    if annotator.payment:
        return Payment(annotator.payment)
    if annotator.ending == Ending.IMPORTED:
        return Payment.UNDECIDED
    return find_usual_payment(annotator.study.collection, name_outcome(annotator))


def find_usual_payment(collection: Collection, outcome: str) -> Annotator.Payment:
    if is_paid_by_panel(collection, outcome):
        return Payment.BY_PANEL
    # Someone who was turned away without a code was asked to return their submission.
    is_owed = outcome in OWED or (outcome == Ending.FULL and (not collection.panel or find_exit(collection, outcome)))
    return Payment.APPROVED if is_owed else Payment.UNDECIDED


def _explain_full(study: Study, annotator: Annotator) -> str:
    if annotator.n_answers or study.state == Study.State.CLOSED:
        return "closed"
    return "full" if find_shortage(study, [annotator.condition_id or 0]) == "full" else "no_place"
