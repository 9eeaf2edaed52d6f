"""The questions before or after the trials, and what is known of annotators from them or from an import."""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from django.core.exceptions import ValidationError

from crowd.models import Collection, Profile, Study
from crowd.studies.settings import MAX_OPTION_LENGTH, clean_text

PARTS = [Profile.Part.BEFORE.value, Profile.Part.AFTER.value]
KINDS = {"choice": "Single choice", "number": "Number", "text": "Free text"}
MAX_QUESTIONS = 12
MAX_NAME_LENGTH = 40
MAX_QUESTION_LENGTH = 500
MAX_OPTIONS = 20
MAX_REPLY_LENGTH = 2_000


class Question(TypedDict):
    name: str
    text: str
    # One of `KINDS`.
    kind: str
    options: list[str]
    # One of `PARTS`.
    when: str
    # Stored only if true.
    required: NotRequired[bool]


FIELDS = tuple(Question.__annotations__)


def clean_questionnaire(given: Any) -> list[Question]:
    if not isinstance(given, list) or len(given) > MAX_QUESTIONS:
        raise ValidationError(f"Give a list of at most {MAX_QUESTIONS} questions.")
    questions = [clean_question(question) for question in given]
    if len({question["name"].casefold() for question in questions}) < len(questions):
        raise ValidationError("Each question needs a name of its own.")
    return questions


def clean_question(given: Any) -> Question:
    if not isinstance(given, dict) or given.keys() - set(FIELDS):
        raise ValidationError(f"A question has {', '.join(FIELDS)}.")
    name = " ".join(clean_text(given.get("name", ""), MAX_NAME_LENGTH).split())
    text = clean_text(given.get("text", ""), MAX_QUESTION_LENGTH)
    kind, when, options = given.get("kind", ""), given.get("when", PARTS[1]), given.get("options", [])
    if not name or not text or name.casefold() == "condition":
        raise ValidationError("A question needs its text, and a short name other than “condition”.")
    if kind not in list(KINDS) or when not in PARTS or not isinstance(options, list):
        raise ValidationError(f"kind is one of {', '.join(KINDS)}, when is before or after, and options is a list.")
    options = list(filter(None, (clean_text(option, MAX_OPTION_LENGTH) for option in options)))
    if kind == "choice" and not 2 <= len({option.casefold() for option in options}) == len(options) <= MAX_OPTIONS:
        raise ValidationError(f"A single choice needs 2 to {MAX_OPTIONS} options, all different.")
    if kind != "choice" and options:
        raise ValidationError("Only a single choice has options. Remove them, or change the kind of answer.")
    if not isinstance(given.get("required", False), bool):
        raise ValidationError("required is true or false.")
    question: Question = {"name": name, "text": text, "kind": kind, "options": options, "when": when}
    if given.get("required"):
        question["required"] = True
    return question


def list_questions(collection: Collection, part: str) -> list[Question]:
    return [question for question in collection.questionnaire if question["when"] == part]


def list_required(questions: Iterable[Question]) -> list[str]:
    """Their names."""
    return [question["name"] for question in questions if question.get("required")]


def read_profiles(study: Study, names: Iterable[str]) -> dict[str, dict[int, str]]:
    """For each of these questions or imported columns, the value of each annotator's id."""
    found: dict[str, dict[int, str]] = {name: {} for name in names}
    for key, values in (
        Profile.objects.filter(annotator__study=study).values_list("annotator", "values") if found else ()
    ):
        for name in values.keys() & found.keys():
            found[name][key] = values[name]
    return found
