from django.db import models

from crowd.models.studies import Study


class FeatureTable(models.Model):
    """The researcher's own features, which take the place of the built-in ones. After launch, it has every item's."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="feature_table")
    # The name of its file.
    source = models.CharField(max_length=300)
    n_features = models.PositiveIntegerField()
    notes = models.JSONField(default=list)
    checksum = models.CharField(max_length=64)
    # An .npz file with the rows' names, the columns' headings and the values.
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.source
