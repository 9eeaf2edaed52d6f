"""Reports on fits that give one map."""

from typing import Any, TypeVar

import numpy as np

from tercet.analyses.single_maps import PersonalMap, ReliabilityMap, SingleMap
from tercet.figures.ellipses import measure_ellipses
from tercet.files.result_tables import ResultTable, tabulate
from tercet.item_features import WITH_FEATURES
from tercet.methods import auto
from tercet.reports.base import Part
from tercet.reports.features import FeatureReport
from tercet.reports.fits import MapsReport
from tercet.reports.forecast import NO_FORECAST_YET, TOO_FEW_TO_FORECAST, state_gains, state_trend
from tercet.reports.individuals import describe_weights, stretch_map
from tercet.reports.statements import Statement
from tercet.statistics.distances import measure_distances
from tercet.wording import count

S = TypeVar("S", bound=SingleMap)

# The typical item's standard error, as a share of the map's radius.
MAX_FIRM_ERROR = 0.15


class SingleMapReport(MapsReport[S]):
    @property
    def title(self) -> str:
        return f"{self.method.title} {WITH_FEATURES}" if self.result.features else self.method.title

    @property
    def map_name(self) -> str:
        """Such as "t-STE map with item features"."""
        return f"{self.method.map_title} {WITH_FEATURES}" if self.result.features else self.method.map_title

    @property
    def predicted(self) -> np.ndarray | None:
        return self.result.predicted.values if self.result.predicted else None

    @property
    def covariances(self) -> np.ndarray | None:
        return self.result.covariances.values if self.result.covariances else None

    @property
    def features(self) -> FeatureReport | None:
        return FeatureReport(self.result.features, self.context.noun) if self.result.features else None

    @property
    def headline(self) -> Statement:
        """How good the map is, for someone who reads nothing else."""
        score, ceiling = self.result.held_out, self.result.ceiling
        if not score:
            return Statement("This map is a first sketch.", f"There are too few {self.queries} to test it.")
        if score.verdict == "too_early":
            return Statement("It is too early to tell how good this map is.", "That takes answers to more queries.")
        if score.verdict == "chance":
            return Statement("This map predicts answers no better than chance.", "Do not read anything into it.")
        answers = "the comparisons in answers" if self.task.scoring else self.answers.removeprefix("single ")
        predicts = f"The map predicts {score.accuracy:.0%} of {answers} that it has not seen."
        chance = f"Guessing gets {score.chance:.0%}"
        if not ceiling:
            return Statement(predicts, f"{chance}.")
        low, high = f"{ceiling.low:.0%}", f"{ceiling.high:.0%}"
        best = f"the best possible map {low}" + ("" if low == high else f" to {high}")
        if f"{ceiling.accuracy:.0%}" == f"{score.accuracy:.0%}":
            return Statement(predicts, f"{chance}, and {best}.")
        # The ceiling is known only for some queries, and must be set against the score on those.
        queries = "shared" if ceiling.is_shared else "repeated"
        return Statement(predicts, f"On {queries} queries it gets {ceiling.accuracy:.0%}, and {best}. {chance}.")

    @property
    def dimensionality(self) -> str:
        return f"The map has {count(self.result.n_axes, 'dimension')}."

    def measure_distances(self) -> np.ndarray:
        """A square matrix with mean 1. It holds only if the answers link all items."""
        distances = measure_distances(self.result.points, np.zeros(len(self.result.points), dtype=int))
        return distances / (distances.sum() / (distances.size - len(distances)) or 1)

    @property
    def is_firm(self) -> bool:
        regions = self.result.regions
        return regions is not None and round(regions.relative_error, 2) < MAX_FIRM_ERROR

    @property
    def firmness(self) -> str:
        regions = self.result.regions
        if not regions:
            return ""
        is_of_two_axes = regions.n_draws and self.result.n_axes > 2
        subject = "The first two dimensions are" if is_of_two_axes else "The map is"
        verdict = "firm" if self.is_firm else "not firm"
        error = f"{regions.relative_error:.0%} of" if regions.relative_error < 1 else "larger than"
        if regions.samples_annotators:
            scope = "allow for other annotators and other queries"
        else:
            scope = "allow for other queries, and hold for these annotators only"
        return (
            f"{subject} {verdict}: the typical {self.context.noun}'s standard error is {error} the map's radius, and "
            f"under {MAX_FIRM_ERROR:.0%} counts as firm. The 95% regions and intervals {scope}."
        )

    @property
    def trend(self) -> str:
        """Whether the map still improves. Empty without a forecast."""
        return state_trend(self.result.forecast) if self.result.forecast else ""

    @property
    def forecast(self) -> str:
        """What more answers would add, or why that is not known."""
        if self.result.forecast:
            return state_gains(self.result.forecast)
        if not self.task.picks_one:
            return f"There is no forecast for {self.task.noun}s. The learning curve shows whether more would help."
        return TOO_FEW_TO_FORECAST if self.result.held_out and not self.is_doubtful else NO_FORECAST_YET

    def summarise(self) -> list[str]:
        lines = super().summarise()
        if self.features:
            lines += self.features.summarise()
        if self.firmness:
            lines.append(self.firmness)
        return lines

    def describe_methods(self) -> list[str]:
        sentences = super().describe_methods()
        if self.features:
            sentences.append(self.features.describe_methods())
        regions = self.result.regions
        if regions and regions.n_draws and self.method is not auto.METHOD:
            sentences.append(
                f"The 95% confidence regions come from {regions.n_draws} posterior draws of {auto.METHOD.full_name} "
                "in the same dimensions, which we aligned to this map."
            )
        return sentences

    def publish(self) -> dict[str, Any]:
        facts = super().publish()
        facts.pop("placement", None)
        return facts

    def list_tables(self) -> dict[str, ResultTable]:
        tables = super().list_tables()
        if self.covariances is not None:
            titles = ["major_radius", "minor_radius", "angle"]
            tables["regions"] = tabulate("item", self.names, titles, measure_ellipses(self.covariances))
        return tables

    def _count_missing_items(self) -> int:
        return 0 if self.result.features else self.result.n_unseen_items


class ReliabilityReport(SingleMapReport[ReliabilityMap]):
    def list_tables(self) -> dict[str, ResultTable]:
        result, tables = self.result, super().list_tables()
        if result.reliability and result.boldness:
            values = np.column_stack([result.reliability.values, result.boldness.values])
            tables["annotators"] = tabulate("annotator", self.people, ["reliability", "boldness"], values)
        return tables

    @property
    def _model(self) -> str:
        if self.result.has_confidence:
            return "an ordered logit model of confidence, with a reliability and a boldness for each annotator"
        return "a logit model of the choices, with a reliability for each annotator"


class PersonalReport(SingleMapReport[PersonalMap]):
    def find_own_map(self, annotator: str) -> np.ndarray:
        if not self.result.weights or annotator not in self.people:
            return super().find_own_map(annotator)
        return stretch_map(self.result.points, self.result.weights.values[self.people.index(annotator)])

    def list_parts(self) -> list[Part]:
        if not self.result.weights:
            return []
        marked = self.context.marked_annotator
        picked = self.people.index(marked) if marked in self.people else None
        return [Part("Individuals", [], [describe_weights(self.result.weights.values, self.people, picked)])]

    @property
    def _model(self) -> str:
        shrinkage = self.result.personal.shrinkage
        how = f"shrunk towards the crowd's with a penalty of {shrinkage:g}" if shrinkage else "which stayed equal"
        return f"{self.method.cited_name}, {how}"
