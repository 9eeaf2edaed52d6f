"""Simulated annotators. They join and answer through the same rules as people do."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crowd.collection.joining import Application
from crowd.collection.questionnaire import answer_questionnaire, find_due_part
from crowd.collection.requests import Request, serve_batch
from crowd.collection.screening import owes_comprehension
from crowd.collection.sessions import Visit, answer_comprehension
from crowd.collection.state import Session
from crowd.demo.responses import guess, respond
from crowd.errors import Refusal
from crowd.models import Study
from crowd.studies.questionnaire import Question, list_questions
from crowd.studies.staging import PART_SECONDS, pause

# By item id.
Positions = Mapping[int, np.ndarray]


@dataclass(frozen=True)
class Person:
    # Where they see the items in the condition of this id.
    see: Callable[[int], Positions]
    guesses: bool = False
    external_id: str = ""


def take_part(study: Study, people: Sequence[Person], rng: np.random.Generator, session: str = "") -> list[Session]:
    """All at the same time, and to the end. Return the last state of those who got a place."""
    apply = partial(Application, session=session, can_wait=True, is_simulated=True)
    outcomes = serve_batch(study.slug, [apply(external_id=person.external_id) for person in people])
    active = [
        (one, entry.session) for one, entry in zip(people, outcomes, strict=True) if not isinstance(entry, Refusal)
    ]
    finished, rested = [], time.monotonic()
    while active:
        visits = [_plan_visit(person, state, rng) for person, state in active]
        finished += [state for (_, state), visit in zip(active, visits, strict=True) if not visit]
        going_on = [person for (person, _), visit in zip(active, visits, strict=True) if visit]
        active = list(zip(going_on, _serve(study, list(filter(None, visits))), strict=True))
        # Real people in other studies may be waiting for the database.
        if time.monotonic() - rested > 2 * PART_SECONDS:
            pause()
            rested = time.monotonic()
    return finished


def _serve(study: Study, visits: Sequence[Request]) -> list[Session]:
    outcomes = serve_batch(study.slug, visits)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
        if rejected := outcome.verdict.rejected:
            raise RuntimeError(f"A simulated answer was rejected: {rejected[0]['reason']}")
    return outcomes


def _plan_visit(person: Person, session: Session, rng: np.random.Generator) -> Visit | None:
    collection, annotator = session.study.collection, session.annotator
    if part := find_due_part(collection, annotator):
        replies = {question["name"]: _reply(question, rng) for question in list_questions(collection, part)}
        return Visit(annotator.token_hash, action=partial(answer_questionnaire, part=part, answers=replies))
    if not session.trials:
        return None
    if owes_comprehension(collection, annotator):
        options = collection.comprehension_options
        choice, attempt = options[rng.integers(len(options)) if person.guesses else 0], annotator.comprehension_errors
        return Visit(annotator.token_hash, action=partial(answer_comprehension, attempt=attempt + 1, choice=choice))
    return Visit(annotator.token_hash, _answer_trials(person, session, rng))


def _answer_trials(person: Person, session: Session, rng: np.random.Generator) -> list[dict[str, Any]]:
    task, procedure = session.study.task_spec, session.study.procedure
    positions, answers = person.see(session.annotator.condition_id or 0), []
    usual_ms = procedure.seconds * (120 if person.guesses else 700)
    for trial in session.reserved:
        points = np.array([positions[item_id] for item_id in trial.items])
        response = guess(task, trial, rng) if person.guesses else respond(task, trial, points, rng)
        details = {"touched": True, "response_ms": float(rng.lognormal(np.log(usual_ms), 0.3))}
        answers.append({"trial": trial.id, procedure.control.field: response, **details})
    return answers


def _reply(question: Question, rng: np.random.Generator) -> object:
    if question["kind"] == "choice":
        return question["options"][rng.integers(len(question["options"]))]
    return int(rng.integers(18, 66)) if question["kind"] == "number" else "Simulated reply"
