"""What a model answered to the queries that people answered."""

from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from embedding._query_sets import encode_rows
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.item_models import AnsweringModel, locate_names
from tercet.wording import count, list_some

SAME_QUERIES = "Put the same queries to the model: queries.csv lists them."


class Coverage(msgspec.Struct, frozen=True):
    """Of a model's own answers: the usable ones, their queries, those that people answered too, and the other rows."""

    n_answers: int
    n_queries: int
    n_shared_queries: int
    n_unusable: int


class Votes(NamedTuple):
    # For each of people's answers, whether the model answered its query.
    is_shared: np.ndarray
    # And the share of the model's answers for each of the task's `alternatives`, of which the first is the person's.
    shares: np.ndarray


def count_votes(answers: Answers, model: AnsweringModel) -> Votes:
    """A query is the same in any order of its options. If both name conditions, it must be in the same one."""
    task, model = answers.pick_task, model.align(answers.items, locate_names(answers.items, model.items))
    queries = task.list_queries(np.concatenate([answers.rows, model.rows]))
    if answers.conditions is not None and model.conditions is not None:
        renamed = locate_names(np.array(answers.condition_names), np.array(model.condition_names))
        queries = np.column_stack([queries, 1 + np.concatenate([answers.conditions, renamed[model.conditions]])])
    codes, numbers = np.unique(encode_rows(queries), return_inverse=True)
    of_people, of_model = numbers[: len(answers)], numbers[len(answers) :]

    totals = np.zeros((len(codes), len(task.alternatives)))
    np.add.at(totals, (of_model, task.number_responses(model.rows)), model.votes)
    votes = np.column_stack(
        [totals[of_people, task.number_responses(answers.rows[:, order])] for order in task.alternatives]
    )
    # Rounded, so that the order in which weights were added cannot break a tie.
    shares = (votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-300)).round(12)
    return Votes(np.isin(of_people, of_model), shares)


def measure_coverage(answers: Answers, model: AnsweringModel, name: str) -> Coverage:
    """Refuse a model that cannot be compared with these answers."""
    conditions = list_some([f"“{condition[:40]}”" for condition in model.condition_names or [""]])
    if answers.conditions is None and len(model.condition_names) > 1:
        raise Refusal(
            f"{name} has answers from the conditions {conditions}, and people's answers have none. "
            "Put each condition in a table of its own."
        )
    is_shared = count_votes(answers, model).is_shared
    if is_shared.any():
        return Coverage(model.n_answers, model.n_queries, answers.select(is_shared).count_queries(), model.n_unusable)
    if model.conditions is not None and count_votes(answers, replace(model, conditions=None)).is_shared.any():
        raise Refusal(
            f"{name} answered people's queries only in another condition. Its conditions are {conditions}. "
            "To use its answers anyway, remove its column of conditions."
        )
    raise Refusal(
        f"{name} answered {count(model.n_queries, 'query', 'queries')}, but none that people were asked. {SAME_QUERIES}"
    )
