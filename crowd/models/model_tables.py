from django.db import models

from crowd.models.studies import Study
from tercet.comparing.models import MAX_NAME_LENGTH


class ModelTable(models.Model):
    """A model that the researcher uploaded, to compare with people. Only the rows of the study's items are kept."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="model_tables", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # "features", "texts", "similarities", "distances" or "answers".
    kind = models.CharField(max_length=20)
    source = models.CharField(max_length=300)
    n_items = models.PositiveIntegerField()
    notes = models.JSONField(default=list)
    # An .npz file with the items' names and their values.
    content = models.BinaryField()
    checksum = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="model_name_once")]

    def __str__(self) -> str:
        return self.name
