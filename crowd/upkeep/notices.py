"""Telling owners about their studies, and administrators about the server. Each hears of an event once."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count, Max
from django.urls import reverse
from django.utils import timezone

from crowd.collection.quota import is_full
from crowd.collection.returning import count_awaited
from crowd.models import Duty, Notice, Study, User
from crowd.studies.accounts import list_administrators
from crowd.upkeep import mail
from crowd.upkeep.checks import check_backup, check_disk, check_offsite

# A panel sends people within minutes, and volunteers come when they have time.
PANEL_SILENCE = timedelta(hours=2)
VOLUNTEER_SILENCE = timedelta(days=2)
# Whoever sets up mail should not hear of studies that they left long ago.
NEWS_FOR = timedelta(days=7)


class Event(NamedTuple):
    name: str
    reader: User
    subject: str
    text: str
    path: str

    @property
    def key(self) -> str:
        return f"{self.name} for {self.reader.pk}"


def send_notices() -> None:
    if not settings.SENDS_EMAIL:
        return
    events = [event for event in [*_list_server_events(), *_list_study_events()] if event.reader.email]
    Notice.objects.exclude(key__in=[event.key for event in events]).delete()
    if Duty.read(Duty.Name.MAIL).is_waiting_to_retry:
        return
    told = set(Notice.objects.values_list("key", flat=True))
    for event in events:
        text = f"{event.text}\n\n{settings.PUBLIC_URL}{event.path}\n"
        if event.key not in told and mail.send(f"Tercet: {event.subject}", text, event.reader.email):
            Notice.objects.create(key=event.key)


def _list_server_events() -> Iterator[Event]:
    for check in (check_disk(), check_backup(), check_offsite()):
        if check.has_failed:
            for reader in list_administrators():
                yield Event(check.name, reader, check.finding, f"{check.finding} {check.advice}", reverse("status"))


def _list_study_events() -> Iterator[Event]:
    collecting = Study.objects.filter(owner__is_active=True, collection__isnull=False, is_demo=False)
    open_or_self_closed = collecting.filter(state=Study.State.OPEN) | collecting.filter(
        state=Study.State.CLOSED, collection__closed_because__gt=""
    )
    for study in open_or_self_closed.select_related("collection", "owner"):
        if study.owner and (news := _find_news(study)):
            name, headline, text = news
            subject = f"“{study.title}” {headline}"
            yield Event(f"{name} {study.slug}", study.owner, subject, f"{subject}. {text}", study.get_absolute_url())


def _find_news(study: Study) -> tuple[str, str, str] | None:
    people = study.annotators.aggregate(came=Max("consented_at"), left=Max("ended_at"), active=Count("reserved_until"))
    if not people["came"]:
        return None
    silence = timezone.now() - max(people["came"], people["left"] or people["came"])
    if silence > NEWS_FOR:
        return None
    on_panel = " Check that your panel has stopped recruiting, and pay everyone." if study.collection.panel else ""
    if not study.is_open:
        return "closed", "has closed", f"It closed by itself, because {study.collection.closed_because}.{on_panel}"
    if count_awaited(study):
        # Closing would end the study between two sessions, and silence is to be expected there.
        stop = " Check that your panel has stopped recruiting for it." if study.collection.panel else ""
        text = f"Keep the study open, since people are still due for a later session.{stop}"
        return ("first full", "has a full first session", text) if is_full(study) else None
    if is_full(study):
        return "full", "is full", f"Every planned answer is in. Close the study to get its results.{on_panel}"
    # Someone who reopens a study knows that it was silent.
    limit = PANEL_SILENCE if study.collection.panel else VOLUNTEER_SILENCE
    was_changed = study.changes.filter(created_at__gt=timezone.now() - limit).exists()
    if silence > limit and not people["active"] and not was_changed:
        advice = "See whether your panel has places left" if study.collection.panel else "Share the link again"
        return "silent", "has stopped getting answers", f"It is still open, and not full. {advice}, or close the study."
    return None
