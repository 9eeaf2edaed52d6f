import hashlib
from importlib.metadata import version
from typing import Any

import msgspec
from django.db import models
from django.db.models import Exists, F, OuterRef, Q

from crowd.errors import WrongState
from crowd.models.annotators import N_ORDINARY_ANSWERS, Annotator
from crowd.models.conditions import Condition
from crowd.models.studies import Study
from tercet.analyses import ANALYSES, Analysis
from tercet.analyses.base import AnalysisResult, Parameters
from tercet.analyses.models import MODELS
from tercet.analyses.single_maps import SingleMap
from tercet.analyses.storage import decode_result
from tercet.catalogue import DEFAULT_METHOD
from tercet.item_features import WITH_FEATURES

ACTIVE = ("queued", "running")
VERSION = version("tercet")
# From this many answers, fitting and testing the recommended map takes about half a minute.
MANY_ANSWERS = 200_000


class Run(models.Model):
    # The one method that is no analysis. Nobody asks for it: a study that uses features starts it.
    FEATURES = "features"
    TITLES = {name: analysis.title for name, analysis in ANALYSES.items()} | {FEATURES: "Item features"}
    # The fields that say what is to be computed.
    REQUEST = (
        *("study_id", "condition_id", "method", "parameters", "seed", "revision"),
        *("uses_features", "overrides_features", "feature_checksum", "is_self_started"),
    )

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    # Empty for a run on all conditions at once.
    condition = models.ForeignKey(Condition, models.CASCADE, null=True, related_name="runs")
    # Without choices, so that a new method needs no migration.
    method = models.CharField(max_length=20)
    parameters = models.JSONField()
    seed = models.PositiveIntegerField()
    uses_features = models.BooleanField(default=False)
    # Whether that was chosen against the study's setting, which its renewals then ignore too.
    overrides_features = models.BooleanField(default=False)
    # A refresh of the live map, or the computing of features.
    is_automatic = models.BooleanField(default=False)
    # An ordinary run that nobody asked for. See `crowd.analysis.renewal`.
    is_self_started = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)

    # A worker may write only while the attempt that it claimed is the current one.
    attempt = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    # What was analysed, and by which version of Tercet.
    revision = models.PositiveBigIntegerField()
    data_hash = models.CharField(max_length=64, blank=True)
    # What `hash_kept` gave when the answers were read.
    kept_hash = models.CharField(max_length=64, blank=True, default="")
    # That of the uploaded table, if it takes its features from one.
    feature_checksum = models.CharField(max_length=64, blank=True, default="")
    version = models.CharField(max_length=40, blank=True)
    # The facts of its result, as `encode_result` gave them. Read them through `result`.
    summary = models.JSONField(default=dict)
    # What the researcher calls each dimension of a sparse embedding.
    dimension_names = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["condition"],
                condition=Q(is_automatic=True, status__in=ACTIVE),
                name="run_one_refresh_at_a_time",
            )
        ]

    def __str__(self) -> str:
        return f"run {self.pk}"

    @property
    def title(self) -> str:
        return f"{self.method_title} {WITH_FEATURES}" if self.uses_features else self.method_title

    @property
    def method_title(self) -> str:
        return self.TITLES[self.method] + (f" by {self.parameters['by']}" if "by" in self.parameters else "")

    @property
    def kind(self) -> str:
        """What its result is, whatever its condition and its settings."""
        if self.is_automatic and self.analysis:
            # An earlier version's live map had another method.
            return DEFAULT_METHOD
        return f"{self.method}:{self.parameters['by']}" if "by" in self.parameters else self.method

    @property
    def condition_name(self) -> str:
        """Empty if the study has only one."""
        if not self.study.has_conditions:
            return ""
        return self.condition.name if self.condition else "all conditions"

    @property
    def full_title(self) -> str:
        return f"{self.title} ({name})" if (name := self.condition_name) else self.title

    @property
    def analysis(self) -> Analysis[Any, Any] | None:
        """None for the computing of features, which reads no answers and has no result."""
        return ANALYSES.get(self.method)

    @property
    def typed_parameters(self) -> Parameters:
        return msgspec.convert(self.parameters, type(ANALYSES[self.method].defaults))

    @property
    def has_result(self) -> bool:
        return self.status == self.Status.DONE and self.analysis is not None

    @property
    def result(self) -> AnalysisResult:
        """Its arrays are read from the database only if one is used."""
        if self.status != self.Status.DONE:
            raise WrongState(f"This run has no result: its status is {self.status}.")
        if self.analysis is None:
            raise WrongState(f"This run of {self.title} has no result to show.")
        return decode_result(self.analysis.result_type, self.summary, lambda: bytes(self.arrays.content))

    @property
    def is_published(self) -> bool:
        return self.analysis is not None and self.analysis.is_published

    @property
    def has_one_map(self) -> bool:
        """Whose items are compared by distance."""
        return self.analysis is not None and issubclass(self.analysis.result_type, SingleMap)

    @property
    def shown_parameters(self) -> dict[str, Any]:
        if self.method == MODELS.name:
            return {"models": ", ".join(model["name"] for model in self.parameters["models"])}
        is_combined = self.parameters.get("answers") == "medians"
        chosen = {name: value for name, value in self.parameters.items() if value is not None}
        return chosen | ({"answers": self.study.task_spec.combination or "single"} if is_combined else {})

    @property
    def is_long(self) -> bool:
        """These fit many times over or many answers, or may have to run a network. They get a queue of their own."""
        if self.is_self_started or (self.uses_features and not self.study.has_features):
            return True
        if self.method == DEFAULT_METHOD and self.study.count_answers() >= MANY_ANSWERS:
            # An adaptive study's next queries come from its refresh, so that cannot wait behind other long runs.
            return not (self.is_automatic and self.study.has_adaptive_queries)
        return self.analysis is None or self.analysis.is_slow

    @property
    def queue(self) -> str:
        return "long" if self.is_long else "short"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_out_of_date(self) -> bool:
        return self.has_other_answers or self.has_other_features

    @property
    def has_other_features(self) -> bool:
        """Whether a table has been uploaded, replaced or removed since it took the study's features."""
        return self.uses_features and self.feature_checksum != self.study.feature_checksum

    @property
    def has_other_answers(self) -> bool:
        """A change in another condition does not count, nor does one that was undone."""
        if self.revision == self.study.revision:
            return False
        return not self.kept_hash or self.kept_hash != self.hash_kept()

    @property
    def reads_single_answers(self) -> bool:
        if self.analysis is None or not self.study.task_spec.combination:
            return True
        return self.analysis.reads_single_answers(self.typed_parameters)

    @property
    def is_from_another_version(self) -> bool:
        return self.version not in ("", VERSION)

    def hash_kept(self) -> str:
        """Identify the answers that it would read now. A person's are only ever added to, so their number is enough."""
        people, is_read = self.study.annotators.all(), Q(status=Annotator.Status.KEPT, n__gt=0)
        if self.condition:
            # An imported annotator belongs to no condition, and may have answered in any.
            has_answered = Exists(self.condition.answers.filter(annotator=OuterRef("pk")))
            does_all = ~Q(blocks=b"") & Q(session=self.condition.session)
            people = people.filter(Q(condition=self.condition) | Q(has_answered, condition=None) | does_all)
        if self.analysis and self.analysis.reads_everyone:
            # It reads excluded people too, who may withdraw.
            is_read |= Q(n_withdrawn_answers__gt=0)
        people = people.annotate(n=N_ORDINARY_ANSWERS + F("n_shared_answers")).filter(is_read)
        fields = ["number", "n", "session"] if self.study.has_sessions else ["number", "n"]
        return hashlib.sha256(str(list(people.order_by("number", "session").values_list(*fields))).encode()).hexdigest()

    def list_alike(self) -> "models.QuerySet[Run]":
        """The ordinary runs of its kind and condition."""
        alike = self.study.runs.filter(is_automatic=False, method=self.method, condition=self.condition_id)
        by, settings = self.parameters.get("by"), alike.values_list("id", "parameters")
        return alike.filter(pk__in=[key for key, parameters in settings if parameters.get("by") == by])

    def select_attempt(self) -> "models.QuerySet[Run]":
        """This run's row, for as long as the attempt that was claimed is the current one."""
        return Run.objects.filter(pk=self.pk, attempt=self.attempt, status=Run.Status.RUNNING)
