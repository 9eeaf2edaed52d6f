"""What a map's axes mean, by its items and their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tercet.figures.ellipses import measure_ellipses
from tercet.files.labels import Labels, read_label_numbers, sort_label_values
from tercet.files.result_tables import ResultTable, number_titles, tabulate
from tercet.files.spellings import unify_spellings
from tercet.reports.base import Part
from tercet.reports.findings import Finding, tabulate_rows
from tercet.statistics.labels import N_NEIGHBOURS, LabelFits, read_numbers, relate_labels
from tercet.statistics.pairs import correlate_ranks
from tercet.wording import count, join_words, list_some

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

N_IN_STRIP = 10
N_NAMED = 3
MAX_BARS = 70
# A label's direction gets a strip if the map explains this much of it.
MIN_R2_FOR_STRIP = 0.1
TITLE = "What the axes mean"


@dataclass
class LabelledMap:
    # Such as "t-STE map".
    title: str
    names: Sequence[str]
    points: np.ndarray
    labels: Labels
    regions: np.ndarray | None = None
    # For each item, if the fit had features: whether they alone placed it.
    predicted: Sequence[bool] = ()

    @cached_property
    def facts(self) -> LabelFits:
        return relate_labels(self.points[self._judged], self._labels_of_judged)

    @cached_property
    def _judged(self) -> np.ndarray:
        """The indices of the items that count. A position that came from features says nothing about people."""
        return np.setdiff1d(np.arange(len(self.names)), np.flatnonzero(self.predicted))

    @cached_property
    def _labels_of_judged(self) -> Labels:
        # Unified over all items, so that a category has the name that the map's legend gives it.
        unified = {label: unify_spellings(values) for label, values in self.labels.items()}
        return {label: [values[index] for index in self._judged] for label, values in unified.items()}

    def make_part(self) -> Part:
        return Part(TITLE, self.names, list(self.list_findings()), list(self.list_cautions()))

    def list_findings(self) -> Iterator[Finding]:
        if self.points.shape[1] == 1:
            yield self._describe_scale()
        if self.facts.directions:
            yield self._describe_directions()
        if self.facts.categories:
            yield self._describe_categories()
        yield self._describe_strips()

    def list_cautions(self) -> Iterator[str]:
        if n_predicted := sum(self.predicted):
            yield (
                f"These results leave out {count(n_predicted, 'item')} that nobody has judged, and that only features "
                "placed. Tables and figures mark such items as predicted."
            )
        unused = self.facts.unused
        for label, values in self.labels.items():
            yield from _note_merged_spellings(label, values)
            numbers, others = sort_label_values(values)
            # Real categories may have a number among them, as in Golf, Polo and 911.
            if not (numbers and others) or (len(others) > len(numbers) and label not in unused):
                continue
            quoted = list_some([f"“{value}”" for value in sorted(others)], N_NAMED)
            if read_label_numbers(values):
                yield f"In {label}, the items with {quoted} are left out, because only numbers can be used."
            else:
                unused = [other for other in unused if other != label]
                yield f"To use {label} as numbers, correct or clear {quoted}."
        if unused:
            yield f"Too few items have a value, or share one, in {join_words(unused)}."

    def _describe_scale(self) -> Finding:
        positions = self.points[:, 0]
        in_order = self._judged[positions[self._judged].argsort(kind="stable")]
        sentence = f"The scale runs from {self.names[in_order[0]]} to {self.names[in_order[-1]]}"
        hint = (
            "Only the spacing of the positions has meaning, and not which end is high. A bend shows where equal steps "
            "of a label are not seen as equal."
        )
        if self.regions is None:
            radii, methods = np.full(len(positions), np.nan), ""
            hint += " This map was fitted without intervals."
        else:
            radii = measure_ellipses(self.regions)[:, 0]
            methods = "The positions have 95% confidence intervals."
        columns = {"position": positions, "low": positions - radii, "high": positions + radii}
        against = None
        if self.facts.directions:
            label = self.facts.directions[0].label
            numbers = read_numbers(self.labels[label])
            correlation = correlate_ranks(positions[self._judged], numbers[self._judged])
            sentence += f", and its rank correlation with {label} is {correlation:.2f}"
            columns[f"label_{label}"] = numbers
            against = (label, numbers)

        def plot(marks: "Marks") -> "Plot":
            from tercet.figures.scales import plot_scales

            marks = replace(marks, predicted=self.predicted)
            return plot_scales(marks, positions[None], [self.title], self.regions, against=against)

        return Finding(
            name="scale",
            title="Where does each item lie on the scale?",
            sentence=f"{sentence}.",
            hint=hint,
            methods=methods,
            table=self._tabulate_items(list(columns), np.column_stack(list(columns.values()))),
            plot=plot,
        )

    def _describe_directions(self) -> Finding:
        directions, n_axes = self.facts.directions, self.points.shape[1]
        spelt = [f"{one.label} ({one.r2:z.2f})" for one in directions]
        if len(directions) > 1:
            sentence = (
                f"The labels that the map predicts best, by cross-validated R², are {join_words(spelt[:N_NAMED])}."
            )
        else:
            sentence = f"The map predicts {directions[0].label} with a cross-validated R² of {directions[0].r2:z.2f}."

        def plot(marks: "Marks") -> "Plot":
            from tercet.figures.bars import Bars, plot_bars
            from tercet.figures.directions import Arrow, plot_directions

            if n_axes > 1:
                arrows = [Arrow(one.label, one.direction, one.r2) for one in directions]
                return plot_directions(replace(marks, predicted=self.predicted), self.points, self.title, arrows)
            names, values = [one.label for one in directions], [one.r2 for one in directions]
            return plot_bars(Bars(self.title, "Cross-validated R²", names, values, limits=(0, 1)))

        rows = [[one.label, one.r2, one.n_items, *one.direction] for one in directions]
        return Finding(
            name="directions",
            title="Which labels does the map follow?",
            sentence=sentence,
            hint="R² is the share of a label's variance that the items' positions predict: 1 is all of it, and 0 or "
            "less is none. A map with more dimensions may hold more labels.",
            methods=f"We regressed each numeric label on the coordinates of the {self._name_map()}; "
            f"the leave-one-out R² was: {', '.join(spelt)}.",
            table=tabulate_rows(["label", "r2", "n_items", *number_titles("x", n_axes)], rows),
            plot=plot,
        )

    def _describe_categories(self) -> Finding:
        categories = self.facts.categories
        has_several = len({one.label for one in categories}) > 1
        names = [f"{one.label}: {one.category}" if has_several else one.category for one in categories]
        values = [one.auc for one in categories]
        best, worst = int(np.argmax(values)), int(np.argmin(values))
        span = f"{values[best]:.2f} for {names[best]} to {values[worst]:.2f} for {names[worst]}"
        sentence = f"The separation of {count(len(values), 'category', 'categories')} "
        sentence += f"is {values[0]:.2f}" if best == worst else f"runs from {span}"

        def plot(_: "Marks") -> "Plot":
            from tercet.figures.bars import Bars, plot_bars

            title = f"{self.title}, the first {MAX_BARS} categories" if len(names) > MAX_BARS else self.title
            shown, lengths = names[:MAX_BARS], values[:MAX_BARS]
            return plot_bars(
                Bars(title, "Separation (AUC)", shown, lengths, base=0.5, base_name="Chance", limits=(0.5, 1))
            )

        rows = [[one.label, one.category, one.auc, one.n_items] for one in categories]
        return Finding(
            name="categories",
            title="Which categories does the map separate?",
            sentence=sentence + ("." if values[best] > 0.5 else ", which is no better than chance."),
            hint="It is the chance that a member has more members among its neighbours than another item has: 1 is a "
            "cluster of its own, and 0.5 is no separation. A category needs three items.",
            methods=f"We measured the separation of {count(len(values), 'category', 'categories')} in the "
            f"{self._name_map()}, by the leave-one-out area under the ROC curve of up to {N_NEIGHBOURS} nearest "
            f"neighbours, weighted by inverse rank: {min(values):.2f} to {max(values):.2f}.",
            table=tabulate_rows(["label", "category", "auc", "n_items"], rows),
            plot=plot,
        )

    def _describe_strips(self) -> Finding:
        n_axes = self.points.shape[1]
        strong = [one for one in self.facts.directions if one.r2 >= MIN_R2_FOR_STRIP and n_axes > 1]
        titles = [*number_titles("x", n_axes), *(f"towards {one.label}" for one in strong)]
        scores = np.column_stack([self.points, *(self.points @ one.direction for one in strong)])
        in_order = self._judged[scores[self._judged].argsort(axis=0, kind="stable")]
        ranks = np.linspace(0, len(in_order) - 1, min(N_IN_STRIP, len(in_order))).round().astype(int)
        chosen = in_order[ranks].T.tolist()

        def plot(marks: "Marks") -> "Plot":
            from tercet.figures.strips import Strip, plot_strips

            strips = [Strip(*row, "low to high", spans_range=True) for row in zip(titles, chosen, strict=True)]
            return plot_strips(marks, f"{self.title}: items at even ranks along each axis", strips)

        return Finding(
            name="strips",
            title="What changes along each axis?",
            sentence=f"Along x1, the items run from {self.names[chosen[0][0]]} to {self.names[chosen[0][-1]]}.",
            hint="The first axes are those on which the items spread most. Turning a map changes no distance, so a "
            "label's direction may be easier to name than an axis.",
            table=self._tabulate_items(titles, scores),
            plot=plot,
        )

    def _name_map(self) -> str:
        # A word loses its capital inside a sentence, and an abbreviation does not.
        title = self.title[0].lower() + self.title[1:] if self.title.split()[0].istitle() else self.title
        name = f"{self.points.shape[1]}-dimensional {title}"
        if n_predicted := sum(self.predicted):
            name += f", leaving out {count(n_predicted, 'unjudged item')}"
        return name

    def _tabulate_items(self, titles: list[str], values: np.ndarray) -> ResultTable:
        if not self.predicted:
            return tabulate("item", self.names, titles, values)
        marked = np.column_stack([values.astype(object), np.array(self.predicted, dtype=object)])
        return tabulate("item", self.names, [*titles, "predicted"], marked)


def _note_merged_spellings(label: str, values: Sequence[str]) -> Iterator[str]:
    """Letter case can have a meaning, as in the genotypes Aa and aa, so the researcher must see what was merged."""
    pairs = set(zip(values, unify_spellings(values), strict=True))
    if merged := [f"“{typed}” as “{unified}”" for typed, unified in sorted(pairs) if typed != unified]:
        yield f"In {label}, letter case and spacing do not count, so Tercet reads {list_some(merged, N_NAMED)}."
