"""Whether the installation is ready for real annotators. `tercet doctor`, Status and Launch show the same list."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from crowd.analysis.workers import list_unserved_queues
from crowd.models import Duty, Study
from crowd.site.celery import reaches_broker
from crowd.site.disk import measure_disk
from crowd.site.machine import list_warnings
from crowd.studies.accounts import list_administrators
from crowd.upkeep.address import find_address_fault
from crowd.upkeep.backup_folder import list_backups, read_time
from crowd.upkeep.backups import INTERVAL
from crowd.upkeep.mail import find_login_fault
from crowd.upkeep.offsite import is_copied
from crowd.upkeep.storage import can_store_answers

# The time that a large backup, or its upload, may take.
GRACE = timedelta(hours=2)
MAIL_FAILURE_COUNTS_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Check:
    name: str
    # Any researcher may read this.
    finding: str
    # For whoever runs the site: the cause, and what to do.
    advice: str = ""
    # An optional part that is not set up is no failure.
    is_off: bool = False

    @property
    def has_failed(self) -> bool:
        return bool(self.advice) and not self.is_off

    @property
    def verdict(self) -> str:
        if self.is_off:
            return "Off"
        return "Failed" if self.has_failed else "OK"


def run_checks() -> list[Check]:
    return [
        check_address(),
        _check_database(),
        _check_workers(),
        check_disk(),
        check_backup(),
        check_offsite(),
        _check_mail(),
    ]


def check_disk() -> Check:
    disk = measure_disk()
    room = f"{filesizeformat(disk.free)} of {filesizeformat(disk.total)} are free."
    if disk.is_low:
        advice = "Enlarge the disk or delete what you no longer need. A full disk cannot store answers."
        return Check("Disk", f"The disk is nearly full: {room}", advice)
    return Check("Disk", room)


def check_backup() -> Check:
    duty, backups = Duty.read(Duty.Name.BACKUP), list_backups()
    if duty.failed_at:
        advice = f"{duty.fault} Mend that, and press “Back up now” under Status."
        return Check("Backup", f"The backup failed on {_spell(duty.failed_at)}.", advice)
    advice = "Backups are made while `tercet serve` runs. Start it, or press “Back up now” under Status."
    if not backups:
        if Study.objects.filter(is_demo=False, created_at__lt=timezone.now() - GRACE).exists():
            return Check("Backup", "There is no backup yet.", advice)
        return Check("Backup", "The first backup follows the first study.")
    made_at = read_time(backups[0].name) or timezone.now()
    if timezone.now() - max(made_at, duty.done_at or made_at) > INTERVAL + GRACE:
        return Check("Backup", f"The last backup is old. It is from {_spell(made_at)}.", advice)
    unchanged = ", and the daily check found nothing new" if timezone.now() - made_at > INTERVAL + GRACE else ""
    return Check("Backup", f"The last backup is from {_spell(made_at)}{unchanged}.")


def check_offsite() -> Check:
    name, duty, backups = "Off-site copy", Duty.read(Duty.Name.OFFSITE), list_backups()
    if not settings.OFFSITE_REPOSITORY:
        advice = "Set TERCET_OFFSITE_REPOSITORY, or download a backup from time to time."
        return Check(name, "The backups are only on this server.", advice, is_off=True)
    advice = "Check TERCET_OFFSITE_REPOSITORY, its password and its keys, and press “Back up now” under Status."
    if duty.failed_at:
        return Check(name, f"The off-site copy failed on {_spell(duty.failed_at)}.", f"{duty.fault} {advice}")
    if backups and is_copied(backups[0]):
        return Check(name, "The last backup has an encrypted copy off site.")
    if backups and timezone.now() - (read_time(backups[0].name) or timezone.now()) > GRACE:
        return Check(name, "The last backup has no copy off site yet.", advice)
    return Check(name, "The latest backup is copied as soon as it is made.")


def check_address() -> Check:
    if fault := find_address_fault():
        return Check("HTTPS", *fault)
    return Check("HTTPS", f"{settings.PUBLIC_URL} has a valid certificate, and reaches this installation.")


def _check_database() -> Check:
    if not can_store_answers():
        return Check("Database", "The database is refusing to store answers.", "See whether its disk is full.")
    if warnings := list_warnings():
        return Check("Database", "This machine is not set up to keep every answer.", " ".join(warnings))
    return Check("Database", f"{connection.display_name} stores answers.")


def _check_workers() -> Check:
    if not reaches_broker():
        finding = "The broker is not responding. Answers are still collected, and results wait."
        return Check("Workers", finding, "Start Redis, or correct TERCET_BROKER_URL.")
    if queues := " or ".join(list_unserved_queues()):
        finding = f"No worker is taking {queues} runs. Answers are still collected, and results wait."
        return Check("Workers", finding, "See the server's log, and restart Tercet or start `tercet work`.")
    return Check("Workers", "The broker and the workers are up.")


def _check_mail() -> Check:
    if not settings.SENDS_EMAIL:
        finding = "No mail is sent, so nobody hears when a study stalls or a backup fails."
        return Check("Mail", finding, "Set TERCET_EMAIL_URL.", is_off=True)
    duty = Duty.read(Duty.Name.MAIL)
    if fault := find_login_fault():
        return Check("Mail", "The mail server cannot be used.", f"{fault}. Check TERCET_EMAIL_URL.")
    if duty.failed_at and timezone.now() - duty.failed_at < MAIL_FAILURE_COUNTS_FOR:
        advice = f"{duty.fault}. Check TERCET_EMAIL_URL, and send a test message from Status."
        return Check("Mail", f"A message could not be sent on {_spell(duty.failed_at)}.", advice)
    administrators = list_administrators()
    if administrators.exists() and not administrators.exclude(email="").exists():
        return Check("Mail", "No administrator has an email address.", "Enter yours under “Your account”.")
    return Check("Mail", "The mail server lets Tercet in.")


def _spell(moment: datetime) -> str:
    return f"{moment.day} {moment:%b, %H:%M} UTC"
