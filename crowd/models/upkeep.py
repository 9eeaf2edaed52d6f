"""What the site remembers about looking after itself. No backup holds these rows."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

RETRY_PAUSE = timedelta(minutes=10)


class Duty(models.Model):
    """How something that the site does by itself last went."""

    class Name(models.TextChoices):
        BACKUP = "backup"
        OFFSITE = "offsite"
        MAIL = "mail"

    name = models.CharField(max_length=10, choices=Name, primary_key=True)
    done_at = models.DateTimeField(null=True)
    # Both are empty unless the last attempt failed.
    failed_at = models.DateTimeField(null=True)
    fault = models.TextField(blank=True)
    # What the last success dealt with.
    covered = models.JSONField(default=list)
    is_requested = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "duties"

    def __str__(self) -> str:
        return self.name

    @property
    def is_waiting_to_retry(self) -> bool:
        return self.failed_at is not None and timezone.now() - self.failed_at < RETRY_PAUSE and not self.is_requested

    @classmethod
    def read(cls, name: str) -> "Duty":
        return cls.objects.filter(name=name).first() or cls(name=name)

    @classmethod
    def record(cls, name: str, **fields: object) -> None:
        cls.objects.update_or_create(name=name, defaults=fields)

    @classmethod
    def record_success(cls, name: str, **fields: object) -> None:
        cls.record(name, done_at=timezone.now(), failed_at=None, fault="", **fields)

    @classmethod
    def record_failure(cls, name: str, fault: str) -> None:
        cls.record(name, failed_at=timezone.now(), fault=fault)


class Notice(models.Model):
    """Someone was told of an event by mail. The row goes when the event is over, so that they hear of the next."""

    key = models.CharField(max_length=100, primary_key=True)

    def __str__(self) -> str:
        return self.key
