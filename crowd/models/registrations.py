from django.db import models

from crowd.models.studies import Study


class Registration(models.Model):
    """A draft's plan, as it was when the researcher took its preregistration text."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="registration")
    text = models.TextField()
    # The facts behind the text, with which the study is later compared.
    plan = models.JSONField()
    registered_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"registration of study {self.study_id}"
