"""queries.csv: the queries that people were asked, in a form that a model can answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from embedding._query_sets import encode_rows
from tercet.answers import Answers
from tercet.features.model_answers import name_answer_columns
from tercet.files.result_tables import ResultTable
from tercet.reading import read
from tercet.reading.set_aside import include_set_aside
from tercet.saving import convert_table
from tercet.tasks import Task

if TYPE_CHECKING:
    import pandas as pd

ROWS_PER_PART = 20_000


@dataclass(frozen=True, eq=False)
class Queries:
    """Those of one condition. They may repeat, with their options in any order."""

    condition: str
    # Positions among the items' names, with any target first.
    rows: np.ndarray
    # As in `Answers`.
    is_random: np.ndarray | None = None


def list_queries(answers: "Answers | pd.DataFrame | str | PathLike[str]") -> "pd.DataFrame":
    """The different queries in some answers, with an empty column for a model's answers.

    The rows and the options are shuffled, so the table does not show what people answered. Once the last column holds
    the name of the item that a model picks, `tercet.compare` takes the table as that model.

    Parameters
    ----------
    answers : Answers, DataFrame or path
        What `tercet.read` returns, or what it reads without options.
    """
    answers = answers if isinstance(answers, Answers) else read(answers)
    return convert_table({"queries": tabulate_answered_queries(answers)}, "queries")


def tabulate_answered_queries(answers: Answers) -> ResultTable:
    answers = include_set_aside(answers, ["shared"])
    conditions = []
    for number, name in enumerate(answers.condition_names or [""]):
        part = answers if answers.conditions is None else answers.select(answers.conditions == number)
        conditions.append(Queries(name, part.rows, part.is_random))
    return tabulate_queries(answers.task, answers.items.tolist(), conditions)


def tabulate_queries(task: Task, names: Sequence[str], conditions: Sequence[Queries]) -> ResultTable:
    header, spelt = list(task.shown_columns), np.array([*names, None], dtype=object)
    if len(conditions) > 1:
        header.append("condition")
    if any(queries.is_random is not None for queries in conditions):
        header.append("sampler")
    header += name_answer_columns(task)

    def list_rows() -> Iterator[Sequence[object]]:
        for queries in conditions:
            rows, is_random = _shuffle_distinct(task, queries)
            for start in range(0, len(rows), ROWS_PER_PART):
                part = slice(start, start + ROWS_PER_PART)
                n_rows = len(rows[part])
                cells = dict(zip(task.shown_columns, spelt[rows[part]].T.tolist(), strict=True))
                cells["condition"] = [queries.condition] * n_rows
                cells["sampler"] = np.where(is_random[part], "random", "adaptive").tolist()
                yield from zip(*(cells.get(name, [None] * n_rows) for name in header), strict=True)

    return ResultTable(header, list_rows, [*names, *(queries.condition for queries in conditions)])


def _shuffle_distinct(task: Task, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
    """Sorting forgets the order in which the options came, which may have been the answer.

    They are then shuffled, since a language model often prefers one place. So are the rows, which makes the first ones
    a fair sample for someone who cannot ask them all.
    """
    rows = task.list_queries(queries.rows)
    _, first, numbers = np.unique(encode_rows(rows), return_index=True, return_inverse=True)
    is_random = np.bincount(numbers, queries.is_random) > 0
    rng = np.random.default_rng(0)
    order = rng.permutation(len(first))
    rows = rows[first[order]]
    # A smaller screen repeats an item to fill its row. Those places stay empty, at the end.
    options = rows[:, task.n_targets :]
    options[:, 1:][np.diff(options) == 0] = -1
    options[:] = rng.permuted(options, axis=1)
    options[:] = np.take_along_axis(options, (options < 0).argsort(axis=1, kind="stable"), axis=1)
    return rows, is_random[order]
