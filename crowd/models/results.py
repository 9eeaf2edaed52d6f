"""What is computed from answers or items, and kept beside them. All of it can be computed again."""

from django.db import models

from crowd.models.items import Item
from crowd.models.runs import Run
from crowd.models.studies import Study


class RunArrays(models.Model):
    """A run's large results as one .npz file, in a table of their own so that listing runs never reads them."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="arrays")
    content = models.BinaryField()

    class Meta:
        verbose_name_plural = "run arrays"

    def __str__(self) -> str:
        return f"arrays of run {self.run_id}"


class ItemFeatures(models.Model):
    """What a pretrained network sees in an item, as little-endian doubles."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="features")
    model = models.CharField(max_length=200)
    content = models.BinaryField()

    class Meta:
        verbose_name_plural = "item features"

    def __str__(self) -> str:
        return f"features of item {self.item_id}"


class Tally(models.Model):
    """A large study's counts, which would take too long to make for each page."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="tally")
    counts = models.JSONField()
    # What the counts were computed from, and when to check next whether that has changed.
    fingerprint = models.CharField(max_length=200)
    counted_at = models.DateTimeField()
    due_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "tallies"

    def __str__(self) -> str:
        return f"tally of study {self.study_id}"
