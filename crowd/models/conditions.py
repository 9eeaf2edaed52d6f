from django.core.validators import MaxLengthValidator
from django.db import models

from crowd.models.studies import MAX_INSTRUCTIONS_LENGTH, MAX_QUESTION_LENGTH, Study

MAX_CONDITIONS = 20
MAX_CONDITION_LENGTH = 100


class Condition(models.Model):
    """A question with its own queries and results. Every study has at least one.

    The launch of a study with sessions makes a row for each condition in each session, so that each session has its
    own quotas and maps. Their names then end with the session's, as in "colour, after".
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="conditions")
    # From 1.
    number = models.PositiveSmallIntegerField(default=1)
    # A study's only condition needs none.
    name = models.CharField(max_length=MAX_CONDITION_LENGTH, blank=True)
    # From 1.
    session = models.PositiveSmallIntegerField(default=1)
    session_name = models.CharField(max_length=MAX_CONDITION_LENGTH, blank=True, default="")
    # Where these two are empty, the study's hold.
    question = models.CharField(max_length=MAX_QUESTION_LENGTH, blank=True)
    instructions = models.TextField(blank=True, validators=[MaxLengthValidator(MAX_INSTRUCTIONS_LENGTH)])

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return self.name

    @property
    def base_name(self) -> str:
        """As the researcher gave it, without the session's."""
        return self.name.removesuffix(self.session_name).removesuffix(", ") if self.session_name else self.name

    @property
    def shown_question(self) -> str:
        return self.question or self.study.question

    @property
    def shown_instructions(self) -> str:
        return self.instructions or self.study.instructions
