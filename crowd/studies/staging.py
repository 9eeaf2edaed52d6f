"""Writing or deleting many rows while people answer, in short transactions.

New rows gather in a hidden study, and one last transaction hands them to the real one. Rows to delete go the other
way. So nobody sees half of a change, and whatever a failure leaves behind is hidden, and is purged.
"""

import random
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from itertools import islice, repeat
from math import inf
from typing import Any

import numpy as np
from django.db import OperationalError, connection, models, transaction
from django.db.models import QuerySet
from django.utils import timezone

from crowd.errors import WrongState
from crowd.models import Annotator, Answer, Condition, Query, Study, Trial, sql
from crowd.studies.erasure import erase_from_disk
from crowd.studies.file_removal import remove_study_files
from crowd.studies.locking import lock_study

PART_SECONDS = 0.05
FIRST_PART_SIZE = 200
MAX_PART_SIZE = 20_000
# SQLite has no queue for its lock. In its first 0.1 s, whoever waits tries again at least this often.
PAUSE_SECONDS = 0.03
# After this long without a write, a hidden study's request is taken to have died.
LEASE = timedelta(minutes=2)
INTERRUPTED = "The study was changed in the meantime, so this was not done. Try again."


def begin_change(study: Study) -> None:
    """Needs the draft's lock. Any other change to the draft replaces this seed, and so calls the long one off."""
    study.design_seed = random.randrange(2**31)
    study.save(update_fields=["design_seed"])


class Stage:
    """The rows that a draft will get."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.hidden = Study.with_hidden.create(slug=make_hidden_slug(study), purge_at=timezone.now() + LEASE)

    def add_condition(self, like: Condition) -> Condition:
        """It will replace the draft's condition of the same number."""
        fields = {
            name: getattr(like, name)
            for name in ("number", "name", "session", "session_name", "question", "instructions")
        }
        return self.hidden.conditions.create(**fields)

    def insert(self, model: type[models.Model], n_rows: int, columns: Mapping[str, Any]) -> None:
        """A column is an array, in which NaN and masked values are empty, or else one value for all rows."""
        done = 0

        def insert_part(size: int) -> bool:
            nonlocal done
            part = slice(done, min(n_rows, done + size))
            rows = list(zip(*(_list_values(column, part) for column in columns.values()), strict=True))
            sql.insert(model, list(columns), rows)
            done = part.stop
            return done < n_rows

        _work_in_parts(insert_part, self._lock)

    def create(self, objects: Iterable[models.Model]) -> list[int]:
        """Slower than `insert`, but with the model's defaults. Return the ids."""
        remaining, ids = iter(objects), list[int]()

        def create_part(size: int) -> bool:
            if part := list(islice(remaining, size)):
                ids.extend(one.pk for one in type(part[0])._default_manager.bulk_create(part))
            return len(part) == size

        _work_in_parts(create_part, self._lock)
        return ids

    @contextmanager
    def commit(self, *, replaces_all: bool = False) -> Iterator[Study]:
        """Hand the rows over, and yield the locked draft. Unless `replaces_all`, it keeps what was not staged."""
        with self._lock() as study:
            staged = {condition.number: condition.pk for condition in self.hidden.conditions.all()}
            old = study.conditions.all() if replaces_all else study.conditions.filter(number__in=staged)
            if 1 in staged and not replaces_all:
                common = [Query.Kind.CALIBRATION, Query.Kind.SHARED]
                study.queries.filter(kind__in=common).update(condition=staged[1])
            old.update(study=self.hidden)
            Condition.objects.filter(pk__in=staged.values()).update(study=study)
            self.hidden.items.update(study=study)
            self.hidden.annotators.update(study=study)
            yield study

    @contextmanager
    def _lock(self) -> Iterator[Study]:
        with lock_study(self._study.pk) as current:
            now = timezone.now()
            is_leased = Study.with_hidden.filter(pk=self.hidden.pk, purge_at__gt=now).update(purge_at=now + LEASE)
            if current.design_seed != self._study.design_seed or not current.is_draft or not is_leased:
                raise WrongState(INTERRUPTED)
            yield current


@contextmanager
def open_stage(study: Study) -> Iterator[Stage]:
    """Call `begin_change` first."""
    stage = Stage(study)
    try:
        yield stage
    finally:
        # If the database is failing, the supervisor tries later.
        with suppress(OperationalError):
            purge(stage.hidden, erases=stage.hidden.annotators.exists())


def count_staged_queries(study: Study) -> int:
    stages = Study.with_hidden.filter(slug__startswith=f"~{study.pk}~")
    return Query.objects.filter(condition__in=Condition.objects.filter(study__in=stages)).count()


def make_hidden_slug(study: Study) -> str:
    """No visible study can have a tilde in its slug."""
    return f"~{study.pk}~{secrets.token_hex(8)}"


def purge(hidden: Study, *, erases: bool, seconds: float = inf) -> None:
    """Delete a hidden study, or as much of it as the time allows. One that held personal data is erased from disk."""
    with transaction.atomic():
        remove_study_files(hidden)
    deadline, people = time.monotonic() + seconds, Annotator.objects.filter(study=hidden)
    tables: list[QuerySet[Any]] = [Trial.objects.filter(annotator__in=people)]
    for condition in hidden.conditions.all():
        tables += [Answer.objects.filter(condition=condition), Query.objects.filter(condition=condition)]
    tables += [people, hidden.items.all()]
    for rows in tables:

        def delete_part(size: int, rows: QuerySet[Any] = rows) -> bool:
            n_deleted, _ = rows.model.objects.filter(pk__in=rows.values("pk")[:size]).delete()
            return n_deleted >= size and time.monotonic() < deadline

        _work_in_parts(delete_part, transaction.atomic)
        if time.monotonic() >= deadline:
            return
    with transaction.atomic():
        Study.with_hidden.filter(pk=hidden.pk).delete()
        if erases:
            erase_from_disk(since=hidden.created_at, deleted=hidden)


def purge_abandoned(seconds: float) -> None:
    if hidden := Study.with_hidden.filter(purge_at__lt=timezone.now()).first():
        purge(hidden, erases=True, seconds=seconds)


def pause() -> None:
    """Between two transactions of a long job. On PostgreSQL, other studies do not wait for it anyway."""
    if connection.vendor == "sqlite":
        time.sleep(PAUSE_SECONDS)


def _work_in_parts(do_part: Callable[[int], bool], lock: Callable[[], AbstractContextManager[object]]) -> None:
    """`do_part` takes a number of rows, and says whether to go on. `lock` opens its transaction."""
    size = FIRST_PART_SIZE
    while True:
        with lock():
            # The wait for the lock keeps nobody else waiting, and so is no reason for smaller parts.
            started = time.monotonic()
            goes_on = do_part(size)
        if not goes_on:
            return
        fitting = int(size * PART_SECONDS / max(time.monotonic() - started, 1e-6))
        size = max(FIRST_PART_SIZE, min(fitting, 2 * size, MAX_PART_SIZE))
        pause()


def _list_values(column: Any, part: slice) -> Any:
    if not isinstance(column, np.ndarray):
        return repeat(column, part.stop - part.start)
    values = column[part]
    return (np.where(np.isnan(values), np.array(None), values) if values.dtype.kind == "f" else values).tolist()
