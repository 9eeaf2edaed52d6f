from django.core.files.base import ContentFile
from django.db import models

from crowd.models.items import MAX_NAME_LENGTH
from crowd.models.studies import Study


class NewItem(models.Model):
    """An item that is in no query. Its features place it on the study's maps that were fitted with the same kind."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="new_items", db_index=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # As in `Run`: that of the table whose columns it has, or empty for the built-in features.
    feature_checksum = models.CharField(max_length=64, blank=True)
    text = models.TextField(blank=True)
    # Empty without a thumbnail.
    thumbnail_extension = models.CharField(max_length=10, blank=True)
    # As little-endian doubles, or null until a worker has computed them.
    features = models.BinaryField(null=True)
    thumbnail = models.BinaryField(default=b"")
    # What annotators would see. It is kept only until the features are computed.
    image_content = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "feature_checksum", "name"], name="new_item_once")]
        indexes = [models.Index(fields=["study"], condition=models.Q(features=None), name="new_item_waiting")]

    def __str__(self) -> str:
        return self.name

    @property
    def image(self) -> "ContentFile[bytes]":
        """So that a medium can compute its features as it does an item's."""
        return ContentFile(bytes(self.image_content))
