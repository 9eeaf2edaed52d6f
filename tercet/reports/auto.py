"""The report on the recommended map."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from tercet.analyses.auto import AutoMap
from tercet.files.result_tables import ResultTable, tabulate, tabulate_pairs
from tercet.methods.distances import DistanceMethod
from tercet.reports.auto_methods import describe_estimation, list_abbreviations
from tercet.reports.features import LearntFeatureReport
from tercet.reports.packing import Nearest
from tercet.reports.single_maps import SingleMapReport
from tercet.statistics.distances import bound_distances, measure_distances
from tercet.wording import count, spell_share

MAX_ITEMS_FOR_DISTANCES = DistanceMethod.max_items
# Each interval takes the distance in every plausible map.
MAX_ITEMS_FOR_INTERVALS = 2_000
# More digits would only make the files larger.
DISTANCE_DECIMALS, INTERVAL_DECIMALS = 8, 3
# Someone is said to count less under this share of the highest weight. The median could be that of a guesser.
LOW_WEIGHT = 0.5


class AutoReport(SingleMapReport[AutoMap]):
    @property
    def choice(self) -> None:
        """`dimensionality` says what there is to say of the evidence."""

    @property
    def drawn_regions(self) -> np.ndarray | None:
        """All the ellipses at once hide a map, so they must be asked for. A scale has room for its intervals."""
        asked = self.result.parameters.regions
        return self.covariances if asked or (asked is None and self.result.n_axes == 1) else None

    @property
    def features(self) -> LearntFeatureReport | None:
        result = self.result
        return LearntFeatureReport(result.features, self.context.noun, result.held_out) if result.features else None

    @property
    def conversion(self) -> str:
        return self.task.likelihood or super().conversion

    @property
    def n_supported(self) -> int:
        return self.result.dimensions.n_supported

    @property
    def dimensionality(self) -> str:
        result, n_supported = self.result, self.n_supported
        if not result.evidence:
            asked = f"The map has {count(result.n_axes, 'dimension')}, as asked"
            if n_supported in (0, result.n_axes):
                return f"{asked}."
            only = "only " if n_supported < result.n_axes else ""
            return f"{asked}, but the answers support {only}{n_supported}."
        if result.held_out and result.held_out.verdict == "chance":
            return "The answers support no dimension: the map shows only noise."
        if not n_supported:
            return "The answers are too few or too noisy to tell how many dimensions there are."
        supported = f"The answers support {count(n_supported, 'dimension')}"
        if n_supported == result.dimensions.n_sampled < result.n_items - 1:
            return f"{supported}, or more."
        if result.n_axes > max(2, n_supported):
            weaker = count(result.n_axes - n_supported, "weaker one")
            return f"{supported}. The map keeps {weaker} too, for the sake of its distances."
        return f"{supported}."

    @property
    def main_tables(self) -> list[str]:
        return ["map", "neighbours", *self._name_square_tables()]

    @cached_property
    def nearest(self) -> Nearest:
        result, neighbours = self.result, self.result.neighbours
        rows = neighbours.rows.values
        distances = np.linalg.norm(result.points[rows] - result.points[:, None], axis=2) / result.mean_distance
        return Nearest(rows, distances, neighbours.low.values, neighbours.high.values, neighbours.probabilities.values)

    @property
    def picture(self) -> str:
        """How much of the map its first two axes show. Empty if there is nothing to add."""
        shares, n_axes = self.result.dimensions.variance_shares, self.result.n_axes
        if n_axes > 2:
            return (
                f"The first two hold {spell_share(sum(shares[:2]))} of the map's variance. "
                f"Distances and neighbours use all {n_axes}."
            )
        if n_axes == 2 and self.n_supported == 1:
            return f"The map's second holds {spell_share(shares[1])} of its variance, and may be noise."
        return ""

    @property
    def weighting(self) -> str:
        """Empty where annotators cannot be told apart."""
        result = self.result
        if not result.reliability or len(result.reliability.values) < 2 or not self.n_supported:
            return ""
        weights = result.reliability.values
        n_low = int((weights < LOW_WEIGHT * weights.max()).sum())
        if not n_low:
            return "Every annotator counts at least half as much as the most reliable one."
        verb = "counts" if n_low == 1 else "count"
        return (
            f"{n_low:,} of the {len(weights):,} annotators {verb} less than half as much as the most reliable one, "
            "because the map predicts their answers poorly."
        )

    @property
    def omissions(self) -> str:
        """Which tables would be too large."""
        n_items, items = self.n_placed, f"{self.context.noun}s"
        if n_items > MAX_ITEMS_FOR_DISTANCES:
            left_out = f"With more than {MAX_ITEMS_FOR_DISTANCES:,} {items}, the table of all distances is left out"
        elif n_items > MAX_ITEMS_FOR_INTERVALS:
            left_out = f"With more than {MAX_ITEMS_FOR_INTERVALS:,} {items}, the tables of intervals are left out"
        else:
            return ""
        return f"{left_out}. The table of neighbours has the shortest distances and their intervals."

    def summarise(self) -> list[str]:
        lines = [f"{self.dimensionality} {self.picture}".strip(), *super().summarise(), self.weighting, self.omissions]
        return list(filter(None, lines))

    def publish(self) -> dict[str, Any]:
        facts = super().publish()
        del facts["neighbours"]
        return facts

    def list_tables(self) -> dict[str, ResultTable]:
        result, tables = self.result, super().list_tables()
        tables["neighbours"] = self._tabulate_neighbours()
        squares = {
            "distances": self.measure_distances,
            "distances-low": lambda: self._bounds[0],
            "distances-high": lambda: self._bounds[1],
        }
        tables |= {name: tabulate_pairs(self.names, squares[name]) for name in self._name_square_tables()}
        if result.reliability:
            weights = result.reliability.values[:, None]
            tables["annotators"] = tabulate("annotator", self.people, ["reliability"], weights)
        return tables

    def measure_distances(self) -> np.ndarray:
        """A square matrix with mean 1, and NaN for a pair that no chain of queries links."""
        distances = measure_distances(self.result.points, self.result.groups.values)
        distances /= self.result.mean_distance
        return distances.round(DISTANCE_DECIMALS, out=distances)

    @property
    def n_placed(self) -> int:
        """From the facts, so that a page need not read the draws."""
        return self.result.n_items + (self.result.features.n_predicted if self.result.features else 0)

    def _name_square_tables(self) -> list[str]:
        if self.n_placed > MAX_ITEMS_FOR_DISTANCES:
            return []
        if self.n_placed > MAX_ITEMS_FOR_INTERVALS:
            return ["distances"]
        return ["distances", "distances-low", "distances-high"]

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        result = self.result
        low, high = bound_distances(result.points, result.draws.values, result.groups.values)
        return round_outwards(low / result.mean_distance, high / result.mean_distance)

    def _tabulate_neighbours(self) -> ResultTable:
        def list_rows() -> Iterator[list[object]]:
            rows, distances, low, high, probabilities = self.nearest
            rounded = [probabilities.round(INTERVAL_DECIMALS), distances.round(DISTANCE_DECIMALS)]
            values = np.dstack([*rounded, *round_outwards(low, high)])
            for item, rank in np.argwhere(rows >= 0).tolist():
                yield [self.names[item], rank + 1, self.names[rows[item, rank]], *values[item, rank].tolist()]

        header = ["item", "rank", "neighbour", "probability_nearest", "distance", "low", "high"]
        return ResultTable(header, list_rows, self.names)

    def list_abbreviations(self) -> dict[str, str]:
        return super().list_abbreviations() | list_abbreviations(self.result, self.task)

    def _describe_estimation(self) -> str:
        return describe_estimation(self.result, self.task, self._fitted, self.n_supported)


def round_outwards(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """So that an interval still holds its distance."""
    steps = 10**INTERVAL_DECIMALS
    return np.floor(low * steps) / steps, np.ceil(high * steps) / steps
