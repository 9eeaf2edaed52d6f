from typing import TYPE_CHECKING, Any, ClassVar

from django.conf import settings
from django.core.validators import MaxLengthValidator
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from crowd.media import IMAGE, MEDIA, Medium
from crowd.media.base import adapt_procedure
from crowd.models.settings import declare
from tercet.tasks import PROCEDURES, SLIDER, TASKS, Task
from tercet.tasks.procedure import Procedure

if TYPE_CHECKING:
    from crowd.models import Answer, Condition, Query

MAX_QUESTION_LENGTH = 200
MAX_INSTRUCTIONS_LENGTH = 10_000
TASK_SIZES = ("n_options", "n_choices", "n_steps", "n_items_per_trial")


def list_tasks() -> list[tuple[str, str]]:
    """A function, so that a new task needs no migration."""
    return [(name, procedure.title) for name, procedure in PROCEDURES.items()]


def _make_size() -> "models.PositiveSmallIntegerField[int | None, int | None]":
    return models.PositiveSmallIntegerField(null=True, blank=True)


class VisibleStudies(models.Manager["Study"]):
    def get_queryset(self) -> "models.QuerySet[Study]":
        return super().get_queryset().filter(purge_at=None)


class Study(models.Model):
    """Items, conditions, answers and results. Its `Collection` says how it collects the answers."""

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    # Only the demo has no owner, since it is made before the first account.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="studies")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    is_demo = models.BooleanField(default=False)
    # A pilot is a study of its own, so its answers cannot reach the other's results.
    pilot_of = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="pilots")
    # A throw-away copy of a draft, with simulated answers only. It stays marked if that draft is deleted.
    is_rehearsal = models.BooleanField(default=False)
    rehearsal_of = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="rehearsals")

    # That of its items, so the first one sets it.
    medium = models.CharField(max_length=10, default=IMAGE.name)

    slug = declare(
        models.SlugField(max_length=60, unique=True), frozen_as="The link", is_copied=False, is_published=False
    )
    title = declare(models.CharField(max_length=200), "settings", hint="Annotators see it on the first page.")
    task = declare(
        models.CharField(max_length=20, choices=list_tasks, default=SLIDER.name), "settings", frozen_as="The task"
    )
    # Each is empty unless the task has that size.
    n_options = declare(_make_size(), "settings", "Options in a trial", frozen_as="The number of options")
    n_choices = declare(_make_size(), "settings", "Options to choose", frozen_as="The number of choices")
    n_steps = declare(_make_size(), "settings", "Steps of the scale", frozen_as="The number of steps")
    n_items_per_trial = declare(
        _make_size(),
        "settings",
        "Most items in one arrangement",
        "With more items, each trial shows those whose pairs have been shown least.",
        frozen_as="The size of an arrangement",
    )
    # These two hold for the conditions that have none of their own.
    question = declare(
        models.CharField(max_length=MAX_QUESTION_LENGTH, default=PROCEDURES[SLIDER.name].question),
        "settings",
        hint="Shown above every trial.",
        frozen_as="The question",
    )
    instructions = declare(
        models.TextField(
            default=PROCEDURES[SLIDER.name].instructions,
            blank=True,
            validators=[MaxLengthValidator(MAX_INSTRUCTIONS_LENGTH)],
        ),
        "settings",
        frozen_as="The text of the instructions",
    )

    uses_features = declare(
        models.BooleanField(default=False),
        hint="Whether maps and adaptive queries also use item features: an uploaded table, or else a network's.",
    )

    # The imported table's other columns that divide its annotators into groups.
    imported_columns = models.JSONField(default=list, blank=True)
    # The names of the imported table's sessions, in their order. Its maps take them together.
    imported_sessions = models.JSONField(default=list, blank=True)
    has_weights = models.BooleanField(default=False)
    # Set by a launch or an import. Accuracy is then measured on the random queries.
    has_adaptive_queries = models.BooleanField(default=False)
    # Whether its answers say where each item was shown.
    has_positions = models.BooleanField(default=True)

    # The network that gave its items their features. Empty until all have them.
    feature_model = models.CharField(max_length=200, blank=True, default="")
    # Each rule that has chosen adaptive queries, as a phrase for the methods text.
    query_rules = models.JSONField(default=list, blank=True)
    # Each network or table whose features chose adaptive queries, and an empty name if some were chosen without.
    query_features = models.JSONField(default=list, blank=True)
    # Whether to report each kind of result that the researcher decided on. See `crowd.analysis.reporting`.
    reported = models.JSONField(default=dict, blank=True)
    design_seed = models.PositiveIntegerField(null=True)
    # Grows whenever the usable answers change, so a run can tell that it is out of date.
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    launched_at = models.DateTimeField(null=True)
    # When its participant ids were last erased. It then admits nobody again.
    ids_erased_at = models.DateTimeField(null=True)
    # Only a hidden study has it. See `crowd.studies.staging`.
    purge_at = models.DateTimeField(null=True)

    objects: ClassVar[VisibleStudies] = VisibleStudies()
    with_hidden: ClassVar["models.Manager[Study]"] = models.Manager()

    # What the visitor may do, set by `crowd.studies.access`.
    role = ""
    # The last counts of its answers with their fingerprint, kept by `crowd.analysis.tallies`.
    counted: tuple[str, Any] = ("", None)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def is_draft(self) -> bool:
        return self.state == self.State.DRAFT

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def has_launched_pilot(self) -> bool:
        return self.pilots.exclude(state=self.State.DRAFT).exists()

    @property
    def is_imported(self) -> bool:
        """It holds answers that were collected elsewhere, and collects none itself."""
        return not hasattr(self, "collection")

    @property
    def feature_checksum(self) -> str:
        """That of its uploaded table of features. Empty without one."""
        from crowd.models import FeatureTable

        return FeatureTable.objects.filter(study=self).values_list("checksum", flat=True).first() or ""

    @property
    def has_features(self) -> bool:
        """Whether they are ready for a fit."""
        return bool(self.feature_model or self.feature_checksum)

    @property
    def refreshes_with_features(self) -> bool:
        return self.uses_features and self.has_features

    @property
    def task_spec(self) -> Task:
        """A draft with few items shows fewer than it may. A launch stores that size."""
        task = TASKS[self.task].resize(vars(self))
        return (
            task.fit_to(self.items.count()) if task.least_items < task.n_items and self.pk and self.is_draft else task
        )

    @property
    def procedure(self) -> Procedure:
        """Only for a study that collects its answers."""
        return adapt_procedure(self.task_spec, self.medium_spec)

    @property
    def medium_spec(self) -> Medium:
        return MEDIA[self.medium]

    @cached_property
    def noun(self) -> str:
        """What pages call an item. An imported study's may be only names."""
        has_content = not self.is_imported or self.items.exclude(pixel_hash="").exists()
        return self.medium_spec.noun if has_content else "item"

    @property
    def has_confidence(self) -> bool:
        return self.task_spec.has_confidence

    @property
    def has_conditions(self) -> bool:
        """Whether there are several, each with its own results. A launched study's sessions count too."""
        return self.conditions.count() > 1

    @property
    def base_conditions(self) -> "models.QuerySet[Condition]":
        """One row for each that the researcher set up, whatever the number of sessions."""
        return self.conditions.filter(session=1)

    @property
    def has_sessions(self) -> bool:
        """Whether it collects in several, each with its own annotator rows and maps."""
        return not self.is_imported and self.collection.has_sessions

    @property
    def n_blocks(self) -> int:
        """How many conditions one annotator does in a session."""
        return self.base_conditions.count() if not self.is_imported and self.collection.is_within else 1

    @property
    def assigns_conditions(self) -> bool:
        """Whether each annotator is in one of several. An imported one may have answered in all."""
        return not self.is_imported and not self.collection.is_within and self.base_conditions.count() > 1

    @property
    def queries(self) -> "models.QuerySet[Query]":
        from crowd.models import Query

        return Query.objects.filter(condition__in=self.conditions.all())

    @property
    def has_shared_queries(self) -> bool:
        return self.queries.filter(kind="shared").exists()

    @property
    def answers(self) -> "models.QuerySet[Answer]":
        from crowd.models import Answer

        return Answer.objects.filter(condition__in=self.conditions.all())

    def count_answers(self) -> int:
        """Of every kind and from everyone. It is quick however many there are."""
        return self.annotators.aggregate(n=models.Sum("n_answers", default=0))["n"]
