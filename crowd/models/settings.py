"""What a researcher can set. Forms, the API, copies, the change log and the archive all follow these declarations."""

from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import models

F = TypeVar("F", bound="models.Field[Any, Any]")


@dataclass(frozen=True)
class Setting:
    # Of `Study` or of `Collection`.
    field: "models.Field[Any, Any]"
    # The form that shows it, if any does.
    form: str
    # By default, its name in words.
    label: str
    hint: str
    # What a refusal calls it, if it cannot change after launch.
    frozen_as: str
    is_copied: bool
    # In the archive's settings.json.
    is_published: bool


def declare(
    field: F,
    form: str = "",
    label: str = "",
    hint: str = "",
    *,
    frozen_as: str = "",
    is_copied: bool = True,
    is_published: bool = True,
) -> F:
    """Beside the field and not in its arguments, so that new wording needs no migration."""
    vars(field)["setting"] = Setting(field, form, label, hint, frozen_as, is_copied, is_published)
    return field


def list_settings(model: type[models.Model]) -> dict[str, Setting]:
    return {field.name: vars(field)["setting"] for field in model._meta.fields if "setting" in vars(field)}
