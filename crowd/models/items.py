import secrets

from django.db import models
from django.db.models.fields.files import FieldFile

from crowd.models.studies import Study
from tercet.files.names import FILE_ENDING

MAX_NAME_LENGTH = 255
FILE_FIELDS = ("image", "thumbnail", "master", "equalised")


def make_key() -> str:
    return secrets.token_hex(16)


def locate_image(key: str) -> str:
    return f"/images/{key}"


class Item(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # Identifies the item in URLs, which must neither show its name nor be guessable.
    key = models.CharField(max_length=32, unique=True, default=make_key)
    # Tells duplicates, in every medium. It is empty for an imported item that is only a name.
    pixel_hash = models.CharField(max_length=64, blank=True)
    # The file that annotators get, be it an image or a clip.
    image = models.FileField(blank=True)
    thumbnail = models.FileField(blank=True)
    text = models.TextField(blank=True, default="")
    # A few numbers that differ much between unlike items. Without them, the thumbnail serves.
    sketch = models.JSONField(default=list)
    is_lossless = models.BooleanField(default=False)
    # These three are for a clip. Its loudness is in LUFS, and `equalised` is a copy at the common one.
    seconds = models.FloatField(null=True)
    loudness = models.FloatField(null=True)
    equalised = models.FileField(blank=True)
    # The colour that was painted behind a transparent video.
    backdrop = models.CharField(max_length=7, blank=True, default="")
    # These four are for an image of more than 8 bits per channel. See `studies.scales`.
    master = models.FileField(blank=True)
    is_float = models.BooleanField(default=False)
    # The levels that would be white in this image alone, and that is white in `image`.
    own_white = models.FloatField(default=0)
    shown_white = models.FloatField(default=0)
    # Text by column name, from the researcher's table.
    labels = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="item_name_once"),
            models.UniqueConstraint(
                fields=["study", "pixel_hash"], condition=~models.Q(pixel_hash=""), name="item_pixels_once"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def files(self) -> list[FieldFile]:
        return [file for name in FILE_FIELDS if (file := getattr(self, name))]

    @property
    def label(self) -> str:
        """What stands for it where it has no thumbnail."""
        return self.text or (self.image and FILE_ENDING.sub("", self.name)) or self.name

    @property
    def shown_file(self) -> FieldFile:
        if self.equalised and not self.study.is_imported and self.study.collection.presentation.equalises_loudness:
            return self.equalised
        return self.image

    @property
    def url(self) -> str:
        return locate_image(self.key)

    @property
    def thumbnail_url(self) -> str:
        return f"/images/{self.key}/thumbnail"
