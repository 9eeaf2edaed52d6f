"""The methods that give a map for each attribute that people compared by."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.files.result_tables import ResultTable, number_titles, tabulate, tabulate_preferences
from tercet.methods.base import ROWS_PER_PART, Arrays, Fit, FitDescription
from tercet.methods.single_map import MapMethod


class SeveralMapsMethod(MapMethod):
    family = "several-maps"
    is_slow = True

    @abstractmethod
    def estimate_preferences(self, model: Any, answers: Answers) -> np.ndarray:
        """Each annotator's share for each map, in the order of their ids."""

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        arrays = {"maps": model.embeddings_}
        if len(model.embeddings_) == 1:
            return arrays
        arrays["consistency"] = embedding.multiview.item_consistency(model.embeddings_)
        if answers.annotators is None:
            return arrays
        preferences = self.estimate_preferences(model, answers)
        return arrays | {"annotators": np.unique(answers.annotators), "preferences": preferences}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        maps = fit.arrays["maps"]
        summary = super().summarise(fit) | {"n_used_dimensions": int(maps.any(axis=(0, 1)).sum())}
        if len(maps) == 1:
            return summary
        counts = Counter(label for _, labels, _ in _rate_answers(fit) for label in labels.tolist())
        return summary | {"difficulty": dict(sorted(counts.items()))}

    def describe(self, fit: FitDescription) -> str:
        n_asked = fit.parameters["n_components"]
        n_used = fit.summary.get("n_used_dimensions", n_asked)
        if n_used == n_asked:
            return super().describe(fit)
        return f"{super().describe(fit)}, using only the {n_used} dimensions that helped to predict held-out answers"

    def list_further_tables(self, fit: Fit) -> dict[str, ResultTable]:
        answers, arrays = fit.answers, fit.arrays
        if len(arrays["maps"]) == 1:
            return {}

        def list_difficulties() -> Iterator[list[object]]:
            for rows, labels, ratios in _rate_answers(fit):
                columns = (answers.items[rows].tolist(), labels.tolist(), ratios.tolist())
                yield from ([*names, label, *ratio] for names, label, ratio in zip(*columns, strict=True))

        order = arrays["consistency"].argsort(kind="stable")
        names = answers.items[order].tolist()
        header = [*answers.task.roles, "difficulty", *number_titles("ratio", len(arrays["maps"]))]
        tables = {
            "consistency": tabulate("item", names, ["consistency"], arrays["consistency"][order, None]),
            "difficulty": ResultTable(header, list_difficulties, names),
        }
        if "preferences" in arrays:
            people = [answers.annotator_names[index] for index in arrays["annotators"]]
            tables["preferences"] = tabulate_preferences(people, arrays["preferences"])
        return tables


def _rate_answers(fit: Fit) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield answers with their difficulty and their ratio in each map. The least clear of its triplets rates one."""
    maps, implied = fit.arrays["maps"], fit.answers.task.implied
    for start in range(0, len(fit.answers), ROWS_PER_PART):
        rows = fit.answers.rows[start : start + ROWS_PER_PART]
        labels = np.array([embedding.multiview.query_difficulty(maps, rows[:, order]) for order in implied])
        ratios = np.min([embedding.multiview.satisfiability_ratios(maps, rows[:, order]) for order in implied], axis=0)
        is_hard, is_ambiguous = ((labels == label).any(axis=0) for label in ("hard", "ambiguous"))
        yield rows, np.select([is_hard, is_ambiguous], ["hard", "ambiguous"], "easy"), ratios
