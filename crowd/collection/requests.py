"""The way in for every annotator request. It waits in its study's lane, and is answered after its commit."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from django.db import connection, transaction
from django.http import Http404

from crowd.collection.batches import Batcher
from crowd.collection.joining import Admission, Application, serve_applications
from crowd.collection.sessions import UnknownToken, Visit, serve_visits
from crowd.errors import WrongState
from crowd.models import Annotator, Collection, Study, sql
from crowd.site.environment import COLLECTION_THREADS
from crowd.studies.access import COLLECTS_NOTHING

# Enough for everyone who is answering. Anyone else costs one more query.
MAX_KNOWN_TOKENS = 100_000


@dataclass(frozen=True)
class Arrival:
    """Someone opened the first page."""


Request = Visit | Application | Arrival

# By token hash. A launched study keeps its slug, and the annotator is looked up anew under its lock.
_slugs: dict[str, str] = {}


def submit(slug: str, request: Request) -> Future[Any]:
    """A visit gives a `Session`, an application an `Admission`, and an arrival nothing."""
    return _batcher.submit(slug, request)


def serve(slug: str, request: Request) -> Any:
    """Submit, and wait for the result."""
    if not connection.in_atomic_block:
        return submit(slug, request).result()
    # The batcher's threads would not see the caller's own transaction.
    (outcome,) = serve_batch(slug, [request])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def recall_slug(token_hash: str) -> str | None:
    """Without the database."""
    return _slugs.get(token_hash)


def find_slug(token_hash: str) -> str:
    if slug := recall_slug(token_hash):
        return slug
    if not (slug := Annotator.objects.filter(token_hash=token_hash).values_list("study__slug", flat=True).first()):
        raise UnknownToken
    _remember(token_hash, slug)
    return slug


@transaction.atomic
def serve_batch(slug: str, requests: Sequence[Request]) -> list[Any]:
    sql.prefer_indexes()
    if not (collection := sql.lock_collection(slug)):
        exists = Study.objects.filter(slug=slug).exists()
        refusal = WrongState(COLLECTS_NOTHING) if exists else Http404("No Study matches the given query.")
        outcomes_by_kind = {Visit: UnknownToken(), Application: refusal, Arrival: None}
        return [outcomes_by_kind[type(request)] for request in requests]
    study = collection.study
    outcomes: list[Any] = [None] * len(requests)
    waiting = [(position, request) for position, request in enumerate(requests) if isinstance(request, Visit)]
    while waiting:
        # A person's second request, as from another tab, must see what the first has stored.
        turn = dict(sorted({visit.token_hash: (position, visit) for position, visit in reversed(waiting)}.values()))
        for position, outcome in zip(turn, serve_visits(study, list(turn.values())), strict=True):
            outcomes[position] = outcome
        waiting = [entry for entry in waiting if entry[0] not in turn]
    if applications := {position: one for position, one in enumerate(requests) if isinstance(one, Application)}:
        for position, entry in zip(applications, serve_applications(study, list(applications.values())), strict=True):
            outcomes[position] = entry
            if isinstance(entry, Admission):
                _remember(entry.session.annotator.token_hash, slug)
    if study.is_open and (n_arrivals := sum(isinstance(request, Arrival) for request in requests)):
        sql.update(Collection, ["n_arrivals"], [(collection.pk, n_arrivals)], adding="n_arrivals")
    return outcomes


def _remember(token_hash: str, slug: str) -> None:
    if len(_slugs) >= MAX_KNOWN_TOKENS:
        _slugs.clear()
    _slugs[token_hash] = slug


# SQLite has one write lock for all studies, and hands it over faster within a thread than between two.
_batcher = Batcher(serve_batch, 1 if connection.vendor == "sqlite" else COLLECTION_THREADS)
