"""The report on a sparse embedding, whose dimensions a researcher may have named."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from embedding.observations import CLOSEST_OF_THREE
from tercet.analyses.sparse import REPRODUCED, SparseFit
from tercet.files.result_tables import ResultTable, number_titles
from tercet.reports.fits import MapsReport
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

N_TOP_ITEMS = 10


class Dimension(NamedTuple):
    number: int
    # The researcher's, if any.
    name: str
    reproducibility: float
    # Of all coordinates.
    share: float
    # The positions of the items that score highest.
    top: list[int]

    @property
    def title(self) -> str:
        return f"x{self.number}: {self.name}" if self.name else f"x{self.number}"

    @property
    def is_reproduced(self) -> bool:
        return self.reproducibility >= REPRODUCED


class SparseReport(MapsReport[SparseFit]):
    is_spatial = False

    @property
    def main_tables(self) -> list[str]:
        return ["map", "dimensions"]

    @cached_property
    def dimensions(self) -> list[Dimension]:
        columns = self.result.maps.values[0].T
        names = self.context.dimension_names or [""] * len(columns)
        totals = columns.sum(axis=1)
        shares = totals / (totals.sum() or 1)
        facts = zip(names, self.result.reproducibility.values.tolist(), shares.tolist(), columns, strict=True)
        return [
            Dimension(number, name, reproducibility, share, _rank_items(scores))
            for number, (name, reproducibility, share, scores) in enumerate(facts, start=1)
        ]

    @property
    def finding(self) -> str:
        found, n_at_start = self.result.sparse, self.result.n_axes
        if not found.n_dimensions:
            return "The fit kept no dimension: the answers are too few or too noisy for this method."
        text = f"The fit kept {found.n_dimensions} of {count(n_at_start, 'dimension')}"
        if found.n_starts > 1:
            text += (
                f", and {found.n_reproduced} of them came out again from other random starts "
                f"(r of {REPRODUCED} or more)"
            )
        text += "."
        if found.n_first_tried:
            text += f" It first started from {found.n_first_tried}, and again from more because it needed them all."
        if found.n_dimensions == n_at_start:
            text += " It dropped none, so the answers may hold more."
        return text

    @property
    def conversion(self) -> str:
        if self.task.pattern == CLOSEST_OF_THREE:
            return "For the sparse embedding, each answer was fitted as one choice among three pairs."
        return super().conversion

    def summarise(self) -> list[str]:
        return [*super().summarise(), self.finding]

    def list_tables(self) -> dict[str, ResultTable]:
        texts = [*self.names, *self.context.dimension_names]
        of_items = super().list_tables()["map"]
        header = [*of_items.header[:2], *(dimension.title for dimension in self.dimensions)]
        rows = [
            [f"x{one.number}", one.name, one.reproducibility, one.share, *self._name_top_items(one)]
            for one in self.dimensions
        ]
        columns = ["dimension", "name", "reproducibility", "share", *number_titles("top", N_TOP_ITEMS)]
        return {
            "map": replace(of_items, header=header, names=texts),
            "dimensions": ResultTable(columns, lambda: rows, texts),
        }

    def plot(self, marks: "Marks") -> "Plot":
        from tercet.figures.strips import Strip, plot_strips

        strips = []
        for one in self.dimensions:
            note = "" if np.isnan(one.reproducibility) else f"reproducibility {one.reproducibility:.2f}"
            strips.append(Strip(one.title, one.top, note) if one.top else Strip("No dimension was needed", []))
        return plot_strips(marks, "Sparse embedding: each dimension's highest-scoring items", strips)

    def _name_top_items(self, dimension: Dimension) -> list[str]:
        names = [self.names[item] for item in dimension.top]
        return names + [""] * (N_TOP_ITEMS - len(names))

    def _describe_estimation(self) -> str:
        result, found = self.result, self.result.sparse
        penalty = f"an L1 penalty of {found.penalty:.3g}"
        if found.is_penalty_chosen:
            penalty += " that held-out likelihood chose"
        kept = count(found.n_dimensions, "dimension")
        if found.n_starts > 1:
            others = count(found.n_starts - 1, "other random start")
            kept += f", of which {found.n_reproduced} reproduced in {others} (mean r of {REPRODUCED} or more)"
        start = count(result.n_axes, "starting dimension")
        if found.n_first_tried:
            start += f" (raised from {found.n_first_tried}, doubling whenever a fit dropped none)"
        return (
            f"We fitted {self.method.cited_name} to {self._fitted}, seed {result.seed}, from "
            f"{start}, with {penalty}. It kept {kept}."
        )


def _rank_items(scores: np.ndarray) -> list[int]:
    return [item for item in np.argsort(-scores, kind="stable")[:N_TOP_ITEMS].tolist() if scores[item] > 0]
