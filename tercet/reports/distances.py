"""The report on distances, whether they were estimated directly or taken from a map."""

from typing import TYPE_CHECKING

from tercet.analyses.distances import Distances
from tercet.catalogue import DEFAULT_METHOD
from tercet.files.result_tables import ResultTable, tabulate_pairs
from tercet.methods import tste
from tercet.methods.tspte import SLIDER_PAPER
from tercet.reports.fits import FitReport
from tercet.wording import count

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot


class DistanceReport(FitReport[Distances]):
    stem = "distances"

    @property
    def is_from_map(self) -> bool:
        return self.result.parameters.estimator is None

    @property
    def heading(self) -> str:
        if self.is_from_map:
            return f"Distances in a {self.result.n_axes}-dimensional map"
        return f"Distances, by the {self.result.parameters.estimator} estimator"

    @property
    def coverage(self) -> str:
        result = self.result
        if self.is_from_map and not result.n_unknown_pairs:
            return f"The map gives a distance for all {result.n_pairs:,} pairs."
        known = f"The answers determine {result.n_known_pairs:,} of {result.n_pairs:,} pairs."
        if not result.n_unknown_pairs:
            return known
        return f"{known} The others, in grey, are linked to them by no chain of queries, and stay unknown."

    @property
    def advice(self) -> str:
        if self.is_from_map or self.result.n_triplets >= self.result.n_pairs:
            return ""
        return "With fewer triplets than pairs, a map is the better guide."

    @property
    def verdict(self) -> str:
        if self._is_tree and self.is_doubtful:
            return "A tree has no query to spare, so this says little."
        return super().verdict

    def list_tables(self) -> dict[str, ResultTable]:
        return {"distances": tabulate_pairs(self.names, lambda: self.result.distances.values)}

    def plot(self, marks: "Marks") -> "Plot":
        from tercet.figures.heatmap import plot_distances

        title = f"Distances in the {self._map_name}" if self.is_from_map else "Distances"
        return plot_distances(marks, self.result.distances.values, self.result.order.values, title)

    @property
    def _map_name(self) -> str:
        if self.result.method == DEFAULT_METHOD:
            return self.title.lower()
        return (tste.METHOD if self.method.yields == "distances" else self.method).map_title

    @property
    def _is_tree(self) -> bool:
        return self.result.parameters.estimator == "tree"

    def _describe_estimation(self) -> str:
        result = self.result
        if self.is_from_map:
            return (
                f"We took the distances between items from a map in {count(result.n_axes, 'dimension')}, fitted to "
                f"{self._fitted} with {tste.METHOD.cited_name}{self._kernel}, seed {result.seed}, and clustered them "
                "by average linkage."
            )
        how = "a spanning tree of the medians" if self._is_tree else "least squares over all answers"
        return (
            f"We estimated the distances of {result.n_known_pairs:,} of {result.n_pairs:,} pairs by {how}, "
            f"under the model of confidence as a ratio of distances ({SLIDER_PAPER.citation})."
        )
