"""How a session ends, and what follows from that: the last page, the panel's exit and the payment status."""

from dataclasses import dataclass

from crowd.collection.quota import find_shortage
from crowd.models import Annotator, Study
from crowd.studies.panels import PRESETS, Exit, find_exit

Ending = Annotator.Ending
Payment = Annotator.Payment

# These did all that was asked of them.
OWED = (Ending.COMPLETED, Ending.FULL, Ending.SCREENED_OUT)


@dataclass(frozen=True)
class Outcome:
    """`message` and `advice` are keys of the study's texts."""

    ending: str | None = None
    message: str | None = None
    exit: Exit | None = None
    advice: str | None = None


def find_closing_ending(study: Study, annotator: Annotator) -> str:
    """Return the ending of an unfinished session in a study that is not open, or nothing if it can wait.

    Someone who has worked for pay must get a code. Someone who never answered is left to the researcher.
    """
    return Ending.FULL if study.panel and study.state == Study.State.CLOSED and annotator.n_answers else ""


def describe_outcome(study: Study, annotator: Annotator) -> Outcome:
    if not annotator.ending:
        return Outcome()
    ending = "withdrawn" if annotator.withdrawn_at else annotator.ending
    message = _explain_full(study, annotator) if ending == Ending.FULL else ending
    # A withdrawal leaves the first ending's exit, since the work was done.
    way_out = find_exit(study, annotator.ending, annotator.external_id)
    return Outcome(ending, message, way_out, None if way_out else advise(study, annotator.ending))


def describe_declining(study: Study, external_id: str) -> Outcome:
    way_out = find_exit(study, "no_consent", external_id)
    return Outcome(None, "declined", way_out, None if way_out else advise(study))


def advise(study: Study, ending: str = "") -> str | None:
    """Return what someone without an exit should do on the panel."""
    if not study.panel:
        return None
    return "advice_return" if PRESETS[study.panel].takes_returns and ending not in OWED else "advice_contact"


def find_payment(annotator: Annotator) -> Annotator.Payment:
    """Exclusion and withdrawal play no part, since they concern the data and not the work."""
    return Payment(annotator.payment or (Payment.APPROVED if annotator.ending in OWED else Payment.UNDECIDED))


def _explain_full(study: Study, annotator: Annotator) -> str:
    if annotator.n_answers or study.state == Study.State.CLOSED:
        return "closed"
    return "full" if find_shortage(study, [annotator.condition_id or 0]) == "full" else "no_place"
