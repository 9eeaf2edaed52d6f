"""Reports on fits that give a map for each attribute."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tercet.analyses.several_maps import SeveralMaps
from tercet.answers import Answers
from tercet.files.result_tables import ResultTable, number_titles, tabulate, tabulate_preferences
from tercet.reports.fits import MapsReport
from tercet.statistics.difficulty import rate_answers
from tercet.wording import count

N_PREFERENCES_SHOWN = 120


class Preference(NamedTuple):
    annotator: str
    shares: list[float]


class SeveralMapsReport(MapsReport[SeveralMaps]):
    @property
    def map_titles(self) -> list[str]:
        if self.result.n_maps == 1:
            return [self.title]
        return [f"{self.title}, map {number}" for number in range(1, self.result.n_maps + 1)]

    @property
    def meaning(self) -> str:
        """What the maps show, and what they do not."""
        result, sentences = self.result, []
        if not result.evidence:
            maps = count(result.n_maps, "map")
            sentences.append(f"It was told to make {maps}, which does not show in how many ways people compare.")
        elif result.n_maps > 1 and result.evidence.rivals:
            sentences.append("Each map is one way of comparing, such as by shape or by colour.")
        if result.n_used_dimensions < result.n_axes:
            sentences.append(
                f"Only {result.n_used_dimensions} of the {result.n_axes} dimensions helped to predict the answers, "
                "so the others are 0."
            )
        return " ".join(sentences)

    @property
    def difficulty(self) -> str:
        counts = self.result.difficulty
        if not counts:
            return ""
        return (
            "A query is hard when the maps clearly disagree, so that both answers are right. "
            f"Of the {self.result.difficulty_unit}, {counts.hard:,} are hard, {counts.easy:,} easy, and "
            f"{counts.ambiguous:,} ambiguous: close in most maps."
        )

    def list_preferences(self) -> list[Preference]:
        """Of the people with the most answers, from those who favour the first map to those who do not."""
        if not (self.result.preferences and self.result.answer_counts):
            return []
        shares, n_answers = self.result.preferences.values, self.result.answer_counts.values
        known = np.flatnonzero(~np.isnan(shares[:, 0]))
        shown = known[np.argsort(-n_answers[known], kind="stable")[:N_PREFERENCES_SHOWN]]
        order = shown[np.argsort(-shares[shown, 0], kind="stable")]
        return [Preference(self.people[index], shares[index].tolist()) for index in order]

    def list_tables(self) -> dict[str, ResultTable]:
        result, tables = self.result, super().list_tables()
        if result.consistency:
            order = result.consistency.values.argsort(kind="stable")
            names = [self.names[index] for index in order]
            tables["consistency"] = tabulate("item", names, ["consistency"], result.consistency.values[order, None])
            if self.context.answers is not None:
                tables["difficulty"] = self._tabulate_difficulty(self.method.select_usable(self.context.answers))
        if result.preferences:
            tables["preferences"] = tabulate_preferences(self.people, result.preferences.values)
        return tables

    def publish(self) -> dict[str, Any]:
        facts = super().publish()
        if self.result.preferences:
            facts["n_annotators"] = len(self.people)
            facts["preferences"] = [preference._asdict() for preference in self.list_preferences()]
        return facts

    def _tabulate_difficulty(self, answers: Answers) -> ResultTable:
        def list_rows() -> Iterator[list[object]]:
            for rows, labels, ratios in rate_answers(self.result.maps.values, answers):
                columns = (answers.items[rows].tolist(), labels.tolist(), ratios.tolist())
                for names, label, ratio in zip(*columns, strict=True):
                    yield [*names, label, *ratio]

        header = [*self.task.roles, "difficulty", *number_titles("ratio", self.result.n_maps)]
        return ResultTable(header, list_rows, self.names)

    def _describe_estimation(self) -> str:
        sentence, n_used = super()._describe_estimation(), self.result.n_used_dimensions
        if n_used == self.result.n_axes:
            return sentence
        return f"{sentence[:-1]}, using only the {n_used} dimensions that helped to predict held-out answers."
