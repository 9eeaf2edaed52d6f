from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from embedding.observations import CLOSEST_OF_THREE
from tercet.answers import Answers
from tercet.files.result_tables import ResultTable, number_titles, tabulate_maps
from tercet.methods.base import Arrays, Fit, FitDescription, Method, Paper
from tercet.methods.settings import DIMENSIONS
from tercet.progress import Report
from tercet.tasks import Task
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

N_TOP_ITEMS = 10
DIMENSION_COLUMNS = ("dimension", "name", "reproducibility", "share", *number_titles("top", N_TOP_ITEMS))
# The mean correlation from which a dimension counts as found again.
REPRODUCED = 0.9


class SparseMethod(Method):
    family = "dimensions"
    stem = "map"
    is_slow = True
    max_dimensions = 200
    drops_dimensions = True

    def fit_quietly(self, answers: Answers, parameters: Mapping[str, Any], report: Report) -> Any:
        """Nobody asks how well the dimensions of a part reproduce."""
        return super().fit_quietly(answers, {**parameters, "n_init": 1}, report)

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        return {"maps": model.embedding_[None], "reproducibility": model.reproducibility_}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        n_kept = int(fit.arrays["maps"][0].any(axis=0).sum())
        return {
            "n_groups": int(fit.model.groups_.max()) + 1,
            "sparse": {
                "n_dimensions": n_kept,
                "n_reproduced": int((fit.arrays["reproducibility"] >= REPRODUCED).sum()),
                "penalty": fit.model.penalty_,
                "is_penalty_chosen": fit.model.penalty is None,
                "n_starts": fit.model.n_init,
            },
        }

    def tabulate(self, names: Sequence[str], arrays: Arrays) -> ResultTable:
        return tabulate_maps(names, arrays["maps"])

    def list_further_tables(self, fit: Fit) -> dict[str, ResultTable]:
        return {"dimensions": tabulate_dimensions(fit.items.tolist(), fit.arrays)}

    def plot(self, marks: "Marks", arrays: Arrays, labels: Sequence[str] = ()) -> "Plot":
        from tercet.figures.strips import Strip, plot_strips

        rows = zip(title_dimensions(arrays, labels), rank_items(arrays), arrays["reproducibility"], strict=True)
        strips = [
            Strip(title, top, "" if np.isnan(r) else f"reproducibility {r:.2f}")
            if top
            else Strip("No dimension was needed", [])
            for title, top, r in rows
        ]
        return plot_strips(marks, "Sparse embedding: each dimension's highest-scoring items", strips)

    def describe_conversion(self, task: Task) -> str:
        if task.pattern == CLOSEST_OF_THREE:
            return "For the sparse embedding, each answer was fitted as one choice among three pairs."
        return super().describe_conversion(task)

    def describe(self, fit: FitDescription) -> str:
        found = fit.summary["sparse"]
        text = (
            f"We fitted {self.cited_name} to {fit.answers}, seed {fit.seed}, from "
            f"{count(fit.parameters['n_components'], 'starting dimension')}, with an L1 penalty of "
            f"{found['penalty']:.3g}{' that held-out likelihood chose' * found['is_penalty_chosen']}. "
            f"It kept {count(found['n_dimensions'], 'dimension')}"
        )
        if found["n_starts"] == 1:
            return text
        others = count(found["n_starts"] - 1, "other random start")
        return f"{text}, of which {found['n_reproduced']} reproduced in {others} (mean r of {REPRODUCED} or more)"


def rank_items(arrays: Arrays) -> list[list[int]]:
    """For each dimension, its highest-scoring items."""
    return [
        [item for item in np.argsort(-scores, kind="stable")[:N_TOP_ITEMS].tolist() if scores[item] > 0]
        for scores in arrays["maps"][0].T
    ]


def title_dimensions(arrays: Arrays, labels: Sequence[str]) -> list[str]:
    """`labels` are the names that the researcher gave, if any."""
    titles = number_titles("x", arrays["maps"].shape[2])
    return [
        f"{title}: {label}" if label else title
        for title, label in zip(titles, labels or [""] * len(titles), strict=True)
    ]


def tabulate_named_map(names: Sequence[str], arrays: Arrays, labels: Sequence[str]) -> ResultTable:
    table = tabulate_maps(names, arrays["maps"])
    return replace(table, header=[*table.header[:2], *title_dimensions(arrays, labels)], names=[*names, *labels])


def tabulate_dimensions(names: Sequence[str], arrays: Arrays, labels: Sequence[str] = ()) -> ResultTable:
    totals = arrays["maps"][0].sum(axis=0)
    columns = (
        title_dimensions(arrays, ()),
        labels or [""] * len(totals),
        arrays["reproducibility"].tolist(),
        (totals / (totals.sum() or 1)).tolist(),
    )
    tops = [[*(names[item] for item in top), *[""] * (N_TOP_ITEMS - len(top))] for top in rank_items(arrays)]
    rows = [[*facts, *top] for *facts, top in zip(*columns, tops, strict=True)]
    return ResultTable(DIMENSION_COLUMNS, lambda: rows, [*names, *labels])


METHOD = SparseMethod(
    name="sparse",
    title="Sparse embedding",
    full_name="a sparse positive similarity embedding",
    estimator="SPoSE",
    paper=Paper(
        "Hebart et al., 2020",
        "Hebart, M. N., Zheng, C. Y., Pereira, F. and Baker, C. I. (2020). Revealing the multidimensional mental "
        "representations of natural objects underlying human similarity judgements. "
        "Nature Human Behaviour, 4, 1173-1185.",
    ),
    settings={DIMENSIONS: 30},
    drops_ties=True,
)
