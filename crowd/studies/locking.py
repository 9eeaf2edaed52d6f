from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.shortcuts import get_object_or_404

from crowd.errors import WrongState
from crowd.models import Study


@contextmanager
def lock_study(study_id: int) -> Iterator[Study]:
    """Open a transaction in which nobody else changes this study, its annotators or its places.

    SQLite gets this from its IMMEDIATE transactions, and PostgreSQL from the row lock.
    """
    with transaction.atomic():
        yield get_object_or_404(Study.objects.select_for_update(no_key=True), pk=study_id)


@contextmanager
def lock_draft(study_id: int, subject: str) -> Iterator[Study]:
    with lock_study(study_id) as study:
        require_draft(study, subject)
        call_off_change(study)
        yield study


def call_off_change(study: Study) -> None:
    """A launch or an import that is under way would miss what changes now. See `crowd.studies.staging`."""
    if study.is_draft and study.design_seed is not None:
        study.design_seed = None
        study.save(update_fields=["design_seed"])


def require_draft(study: Study, subject: str) -> None:
    if not study.is_draft:
        raise WrongState(f"{subject} cannot change after launch, since answers depend on it.")
