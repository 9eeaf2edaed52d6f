from django.db import models

from crowd.models.studies import Study


class Renewal(models.Model):
    """A closed study as the supervisor last saw it. Once it differs, its results are due to be computed again."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="renewal")
    revision = models.PositiveBigIntegerField()
    uses_features = models.BooleanField()
    feature_checksum = models.CharField(max_length=64, blank=True)
    # Empty once the runs are queued.
    due_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"renewal of study {self.study_id}"
