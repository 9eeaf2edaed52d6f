import secrets
from urllib.parse import urlencode

from django.db import models
from django.db.models import F, Q

from crowd.models.conditions import Condition
from crowd.models.packing import unpack_integers
from crowd.models.studies import Study

MAX_EXTERNAL_ID_LENGTH = 200
# The fields that a withdrawal sets to zero.
COUNTS = ["n_answers", "calibration_right", "calibration_wrong", "attention_right", "attention_wrong"]
COUNTS += ["n_repeat_answers", "n_shared_answers", "comprehension_errors"]
# `Annotator.n_ordinary_answers`, for the database to work out.
N_ORDINARY_ANSWERS = F("n_answers") - (
    F("calibration_right")
    + F("calibration_wrong")
    + F("attention_right")
    + F("attention_wrong")
    + F("n_repeat_answers")
    + F("n_shared_answers")
)


def make_token() -> str:
    return secrets.token_urlsafe(32)


def make_pseudonym(number: int) -> str:
    return f"A{number:04}"


class Annotator(models.Model):
    """A person in one session. Their rows for other sessions have the same number and participant id."""

    class Status(models.TextChoices):
        PENDING = "pending"
        KEPT = "kept"
        EXCLUDED = "excluded"

    class Override(models.TextChoices):
        KEEP = "keep"
        EXCLUDE = "exclude"

    class Ending(models.TextChoices):
        COMPLETED = "completed", "Finished"
        STOPPED = "stopped", "Stopped early"
        FULL = "full", "Found the study full"
        SCREENED_OUT = "screened_out", "Screened out"
        FAILED_ATTENTION = "failed_attention", "Failed the attention checks"
        FAILED_COMPREHENSION = "failed_comprehension", "Failed the comprehension check"
        IMPORTED = "imported", "Imported"

    class Payment(models.TextChoices):
        APPROVED = "approved", "To be paid"
        UNDECIDED = "undecided", "Awaiting your decision"
        UNPAID = "unpaid", "Not paid"
        BY_PANEL = "by_panel", "Paid by the panel"

    study = models.ForeignKey(Study, models.CASCADE, related_name="annotators", db_index=False)
    # With `blocks`, that of their present block. Empty for imported annotators, who may have answered in several.
    condition = models.ForeignKey(Condition, models.DO_NOTHING, null=True, related_name="annotators", db_index=False)
    number = models.PositiveIntegerField()
    session = models.PositiveSmallIntegerField(default=1)
    # The packed ids of the conditions that they do one after another. Empty if they do only one.
    blocks = models.BinaryField(default=b"")
    # The ordinary trials that they are promised in each block. If it is empty, they answer while the quotas last.
    block_length = models.PositiveIntegerField(null=True)
    # The packed ids of the present block's queries in their order, where these are fixed beforehand.
    schedule = models.BinaryField(default=b"")
    # The default is the hash of no token, for those who never use the task page.
    token_hash = models.CharField(max_length=64, unique=True, default=make_token)
    external_id = models.CharField(max_length=MAX_EXTERNAL_ID_LENGTH, blank=True)
    is_simulated = models.BooleanField(default=False)
    # The number of the study's consent version. Empty for imported annotators.
    consent_version = models.PositiveIntegerField(null=True)
    consented_at = models.DateTimeField(auto_now_add=True)
    # The receipt itself is known only to the annotator.
    receipt_hash = models.CharField(max_length=64, blank=True, db_index=True)
    withdrawn_at = models.DateTimeField(null=True)
    # How many answers the withdrawal deleted, since the work is still paid.
    n_withdrawn_answers = models.PositiveIntegerField(default=0)
    comprehension_errors = models.PositiveIntegerField(default=0)
    has_understood = models.BooleanField(default=False)
    # The last part of the questionnaire that they answered or skipped.
    questionnaire_done = models.CharField(max_length=10, blank=True, default="")
    # Empty once their reservations have expired or their session has ended.
    # `studies.upgrade_copies` finds the column by one name in every release.
    reserved_until = models.DateTimeField(null=True, db_column="holds_until")
    ending = models.CharField(max_length=20, choices=Ending, blank=True)
    ended_at = models.DateTimeField(null=True)
    override = models.CharField(max_length=10, choices=Override, blank=True)
    # The researcher's decision. If it is empty, the ending decides.
    payment = models.CharField(max_length=10, choices=Payment, blank=True, default="")

    # Derived from the answers and the rule, and kept current by `crowd.collection`.
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    n_answers = models.PositiveIntegerField(default=0)
    calibration_right = models.PositiveIntegerField(default=0)
    calibration_wrong = models.PositiveIntegerField(default=0)
    attention_right = models.PositiveIntegerField(default=0)
    attention_wrong = models.PositiveIntegerField(default=0)
    n_repeat_answers = models.PositiveIntegerField(default=0)
    n_shared_answers = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["study", "reserved_until"], name="annotator_expiry")]
        constraints = [
            models.UniqueConstraint(fields=["study", "number", "session"], name="annotator_number_once"),
            models.UniqueConstraint(
                fields=["study", "external_id", "session"],
                condition=~Q(external_id=""),
                name="annotator_external_id_once",
            ),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def pseudonym(self) -> str:
        return make_pseudonym(self.number)

    @property
    def session_name(self) -> str:
        """Empty unless the study has several."""
        return self.study.collection.name_session(self.session) if self.study.has_sessions else ""

    @property
    def full_name(self) -> str:
        return f"{self.pseudonym} ({self.session_name})" if self.session_name else self.pseudonym

    @property
    def session_query(self) -> str:
        """For the end of an address that names them by their number."""
        return f"?{urlencode({'session': self.session_name})}" if self.session > 1 else ""

    @property
    def block_ids(self) -> tuple[int, ...]:
        return unpack_integers(self.blocks) or (self.condition_id or 0,)

    @property
    def block(self) -> int:
        """The place of their present block, from 0."""
        return self.block_ids.index(self.condition_id or 0)

    @property
    def session_label(self) -> str:
        if self.was_cut_short:
            return "Cut short by closing"
        if self.was_turned_away:
            return "Found the study full or closed"
        return self.get_ending_display() or ("Answering" if self.reserved_until else "Left")

    @property
    def is_kept(self) -> bool:
        return self.status == self.Status.KEPT

    @property
    def was_cut_short(self) -> bool:
        return self.ending == self.Ending.FULL and bool(self.n_paid_answers)

    @property
    def was_turned_away(self) -> bool:
        return self.ending == self.Ending.FULL and not self.n_paid_answers

    @property
    def n_paid_answers(self) -> int:
        return self.n_answers + self.n_withdrawn_answers

    @property
    def n_calibration_answers(self) -> int:
        return self.calibration_right + self.calibration_wrong

    @property
    def n_attention_answers(self) -> int:
        return self.attention_right + self.attention_wrong

    @property
    def n_ordinary_answers(self) -> int:
        n_checks = self.n_calibration_answers + self.n_attention_answers + self.n_repeat_answers
        return self.n_answers - n_checks - self.n_shared_answers

    @property
    def n_analysed_answers(self) -> int:
        """Those that results depend on, if the annotator is kept."""
        return self.n_ordinary_answers + self.n_shared_answers


class Profile(models.Model):
    """What is known of an annotator besides their trials."""

    class Part(models.TextChoices):
        BEFORE = "before", "Before the trials"
        AFTER = "after", "After the trials"
        IMPORTED = "imported"

    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="profiles", db_index=False)
    part = models.CharField(max_length=10, choices=Part)
    # Text, by the name of a question or of an imported column.
    values = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotator", "part"], name="profile_once")]

    def __str__(self) -> str:
        return f"profile of annotator {self.annotator_id}"
