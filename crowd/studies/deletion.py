"""Deleting a study with all that it holds."""

from collections.abc import Collection
from contextlib import suppress

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from crowd.errors import WrongState
from crowd.models import Payout, ProlificReport, Study
from crowd.models.runs import ACTIVE
from crowd.studies.file_removal import remove_study_files
from crowd.studies.history import log_change
from crowd.studies.life_cycle import move_study
from crowd.studies.locking import lock_study
from crowd.studies.staging import LEASE, make_hidden_slug, purge


def delete_study(*, study: Study, confirmation: str = "", with_pilots: Collection[str] = ()) -> list[Study]:
    """Answers were paid for, so a launched study goes only with its slug as `confirmation`.

    Its pilots hold paid answers too, and go only if `with_pilots` has their slugs. Return those that stay.
    """
    if study.is_rehearsal:
        discard_rehearsals(Study.objects.filter(pk=study.pk))
        return []
    with lock_study(study.pk) as study:
        pilots = list(study.pilots.select_for_update(no_key=True).order_by("id"))
        doomed = [*(pilot for pilot in pilots if pilot.slug in with_pilots), study]
        if confirmation.strip() != study.slug and not all(each.is_draft for each in doomed):
            kind = "pilot" if study.is_draft else "study"
            raise WrongState(
                f"Deleting a launched {kind} destroys its answers. Confirm with this study's slug, {study.slug}."
            )
        rehearsals = list(Study.objects.filter(rehearsal_of__in=doomed))
        for each in [*rehearsals, *doomed]:
            _require_nothing_under_way(each)
            for pilot in each.pilots.exclude(slug__in=[other.slug for other in doomed]):
                _release_pilot(pilot)
            _hide(each)
    for each in [*rehearsals, *doomed]:
        purge(each, erases=not each.is_rehearsal)
    return list(Study.objects.filter(pk__in=[pilot.pk for pilot in pilots]).order_by("id"))


def discard_rehearsals(rehearsals: QuerySet[Study]) -> None:
    """They hold no person's data, so nothing has to be erased from the disk or from backups."""
    for pk in list(rehearsals.filter(is_rehearsal=True).values_list("pk", flat=True)):
        # Another request may have come first.
        with suppress(Http404):
            with lock_study(pk) as rehearsal:
                _hide(rehearsal)
            purge(rehearsal, erases=False)


def _require_nothing_under_way(study: Study) -> None:
    # With a fault, Tercet could never learn that recruiting has stopped.
    if ProlificReport.objects.filter(recruitment__study=study, status="ACTIVE", fault="").exists():
        raise WrongState("Prolific is still sending people. Close the study, which pauses Prolific, and try again.")
    if Payout.objects.filter(recruitment__study=study, state=Payout.State.WAITING).exists():
        raise WrongState("Payments are still waiting to be sent to Prolific. Wait for them, or cancel them.")


def _release_pilot(pilot: Study) -> None:
    """It becomes a closed study of its owner's alone, under a title that still says what it was."""
    if pilot.state in (Study.State.OPEN, Study.State.PAUSED):
        move_study(study=pilot, state=Study.State.CLOSED)
    log_change(pilot, "", "The study of which this was a pilot was deleted.")
    Study.objects.filter(pk=pilot.pk).update(title=f"Pilot of {pilot.title}"[:200], pilot_of=None)


def _hide(study: Study) -> None:
    """From here on the study is gone for everyone. If the purge is cut short, the supervisor finishes it."""
    remove_study_files(study)
    study.annotators.exclude(reserved_until=None).update(reserved_until=None)
    for rows in (
        study.runs.filter(status__in=ACTIVE),
        study.memberships.all(),
        study.invitations.all(),
        study.model_tables.all(),
    ):
        rows.delete()
    hidden = {"slug": make_hidden_slug(study), "owner": None, "pilot_of": None, "purge_at": timezone.now() + LEASE}
    Study.objects.filter(pk=study.pk).update(**hidden)
