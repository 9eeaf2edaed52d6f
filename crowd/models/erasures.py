from django.db import models


class Erasure(models.Model):
    """A deletion of personal data whose bytes may still be in SQLite's files. It goes when they have gone."""

    is_vacuumed = models.BooleanField(default=False)
    is_checkpointed = models.BooleanField(default=False)
    # These identify a deleted study in the copies made before upgrades.
    deleted_study_id = models.BigIntegerField(null=True)
    deleted_study_created_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"erasure {self.pk}"


class BackupErasure(models.Model):
    """A deletion of personal data that automatic backups may still hold. It goes when none does."""

    # When the data first existed. Earlier backups cannot hold it.
    since = models.DateTimeField()
    # Whether only the off-site copies are left to do.
    is_done_here = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"erasure {self.pk} from backups"
