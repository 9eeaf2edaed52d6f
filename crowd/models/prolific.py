"""Recruiting and paying through Prolific's API. Amounts are in cents or pence."""

import secrets

from django.db import models
from django.utils import timezone

from crowd.models.annotators import Annotator
from crowd.models.studies import Study
from crowd.models.users import User


class ProlificAccount(models.Model):
    """No backup holds these rows."""

    user = models.OneToOneField(User, models.CASCADE, related_name="prolific_account")
    # Encrypted with the site's secret, so that a copy of the database alone cannot spend.
    encrypted_token = models.TextField()
    email = models.CharField(max_length=254)
    # Each has an id, a title and a currency. Drafts go to the first.
    projects = models.JSONField()

    def __str__(self) -> str:
        return self.email


def make_marker() -> str:
    return secrets.token_hex(4)


class Recruitment(models.Model):
    """A study's counterpart on Prolific."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="recruitment")
    # Their token is used, and only they can spend.
    payer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # It is in the draft's internal name, so that a draft whose reply was lost can be found.
    marker = models.CharField(max_length=20, default=make_marker)
    project = models.CharField(max_length=100)
    currency = models.CharField(max_length=3)
    # Empty until the draft is known to exist.
    remote_id = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return f"recruitment of study {self.study_id}"


class ProlificReport(models.Model):
    """What Prolific last said of a recruitment. It can be fetched again, so no backup holds it."""

    recruitment = models.OneToOneField(Recruitment, models.CASCADE, related_name="report")
    # In Prolific's own words, such as "AWAITING REVIEW". Empty until it has answered.
    status = models.CharField(max_length=30, blank=True)
    n_places = models.PositiveIntegerField(default=0)
    reward = models.PositiveIntegerField(default=0)
    codes = models.JSONField(default=list)
    # As `crowd.prolific.client.Submission`. Some have participant ids.
    submissions = models.JSONField(default=list)
    fetched_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(default=timezone.now)
    # Why the last attempt failed, if it did.
    fault = models.TextField(blank=True)
    is_missing = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"report on recruitment {self.recruitment_id}"


class Payout(models.Model):
    """One approval or bonus that the payer has confirmed."""

    class Kind(models.TextChoices):
        APPROVAL = "approval"
        BONUS = "bonus"

    class State(models.TextChoices):
        WAITING = "waiting"
        # The request may have reached Prolific.
        SENT = "sent"
        # Prolific shows it.
        PAID = "paid"
        # Known not to be paid.
        CANCELLED = "cancelled"

    recruitment = models.ForeignKey(Recruitment, models.CASCADE, related_name="payouts")
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="payouts")
    kind = models.CharField(max_length=10, choices=Kind)
    amount = models.PositiveIntegerField()
    # What all of the person's bonuses come to with this one.
    total = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    sent_at = models.DateTimeField(null=True)
    # When to send it, or to look for it on Prolific.
    due_at = models.DateTimeField(default=timezone.now)
    fault = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} of annotator {self.annotator_id}"
