from django.db import models

from crowd.models.studies import Study


class Picture(models.Model):
    """A picture that the study's instructions can show. It is no item."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pictures", db_index=False)
    # By which the instructions name it.
    name = models.CharField(max_length=200)
    # Of `content`, which was encoded anew from the upload.
    extension = models.CharField(max_length=10)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="picture_name_once")]

    def __str__(self) -> str:
        return self.name
