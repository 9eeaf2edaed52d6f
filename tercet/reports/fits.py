"""What the reports on all fits say: which answers were fitted, and how well others are predicted."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from tercet.analyses.fits import F, MapsFit
from tercet.errors import Refusal
from tercet.figures.formats import FIRST_AXES, NoSuchAxes, check_axes
from tercet.files.result_tables import ResultTable, tabulate_maps
from tercet.methods import METHODS, Method
from tercet.reports.base import Report
from tercet.reports.ceiling import CeilingReport
from tercet.reports.offline import Section
from tercet.reports.packing import Nearest
from tercet.reports.scores import describe_score, spell_score_interval, state_verdict
from tercet.reports.sizes import ChoiceReport, report_on_choice
from tercet.tasks import TASKS, Task
from tercet.wording import count, spell_chance

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

M = TypeVar("M", bound=MapsFit)


class FitReport(Report[F]):
    # The name of the main table and of the figure.
    stem: ClassVar[str]
    # Whether it has maps in which near items are alike, so that they can be explored.
    is_spatial: ClassVar[bool] = False

    @property
    def main_tables(self) -> list[str]:
        return [self.stem]

    @property
    def method(self) -> Method:
        return METHODS[self.result.method]

    @property
    def task(self) -> Task:
        return TASKS[self.result.task].resize(self.result.task_sizes)

    @property
    def title(self) -> str:
        return self.method.title

    @cached_property
    def names(self) -> list[str]:
        return self.context.name_items(self.result.items.values)

    @cached_property
    def people(self) -> list[str]:
        return self.context.name_annotators(self.result.annotators.values) if self.result.annotators else []

    @property
    def answers(self) -> str:
        """What was fitted and tested on, such as "median answers"."""
        if self.result.is_combined:
            return f"{self.task.combination} answers"
        return f"{self.context.single_answer or 'answer'}s"

    @property
    def queries(self) -> str:
        """What was tested on."""
        if not self.task.splits_by_items:
            return "screens"
        return "random queries" if self.result.has_adaptive_queries else "queries"

    @property
    def scored(self) -> str:
        """What accuracy is a share of."""
        return f"comparisons in the {self.answers}" if self.task.scoring else self.answers

    @property
    def scoring(self) -> list[str]:
        """What that means, where it is not plain."""
        correlation = self.result.held_out_correlation
        if not (self.task.scoring and self.result.held_out):
            return []
        if correlation is None:
            return [self.task.scoring]
        held_out = f"the held-out {self.task.noun}s"
        return [self.task.scoring, f"The map's distances had a rank correlation of {correlation:z.2f} with {held_out}."]

    @property
    def prediction(self) -> str:
        """For a page, which shows the accuracy beside it."""
        score = self.result.held_out
        if not score:
            return f"There are too few {self.queries} to hold some out and test the result. Take it as a first sketch."
        subject = f"The {self.title.lower()}" if " " in self.method.title else self.title
        return (
            f"{subject} predicted this share of the {self.scored} to {score.n_queries:,} {self.queries} that it had "
            f"not seen {spell_score_interval(score)}. {' '.join(self.scoring)}"
        ).strip()

    @property
    def verdict(self) -> str:
        return state_verdict(self.result.held_out) if self.result.held_out else ""

    @property
    def is_doubtful(self) -> bool:
        """Whether the verdict warns against the result."""
        return bool(self.result.held_out and self.result.held_out.verdict != "above_chance")

    @property
    def ceiling(self) -> CeilingReport | None:
        return CeilingReport(self.result.ceiling, self.task.picks_one) if self.result.ceiling else None

    @property
    def usual_accuracy(self) -> str:
        """What to compare the accuracy with, if there is no ceiling."""
        if self.ceiling or not self.task.usual_accuracy:
            return ""
        return f"Public sets of real answers reach about {self.task.usual_accuracy}."

    @property
    def choice(self) -> ChoiceReport | None:
        if not self.result.evidence:
            return None
        return report_on_choice(self.result.evidence, "map" if self.result.parameters.maps else "dimension")

    @property
    def extent(self) -> str:
        """How much was fitted, and what was not."""
        result = self.result
        fitted = count(result.n_triplets, self.task.noun)
        if result.n_judgements != result.n_triplets:
            fitted += f", combined from {result.n_judgements:,} answers"
        if result.n_axes and not self.method.drops_dimensions:
            fitted += f", in {count(result.n_axes, 'dimension')}"
        sentences = [f"{fitted}.", self.left_out]
        if n_missing := self._count_missing_items():
            verb = "has" if n_missing == 1 else "have"
            sentences.append(f"{count(n_missing, self.context.noun)} {verb} no answers and no place here.")
        return " ".join(filter(None, sentences))

    @property
    def left_out(self) -> str:
        return f"The fit leaves out {self._left_out}." if self._left_out else ""

    @property
    def conversion(self) -> str:
        return self.task.conversion

    @abstractmethod
    def plot(self, marks: "Marks") -> "Plot":
        """The main figure."""

    def plot_axes(self, marks: "Marks", axes: Sequence[int]) -> "Plot":
        """The main figure, of these two of a map's axes, counted from 1."""
        if axes not in (FIRST_AXES, list(FIRST_AXES)):
            raise NoSuchAxes(f"The figure of the method {self.method.name} has no axes to choose.")
        return self.plot(marks)

    def find_own_map(self, annotator: str) -> np.ndarray:
        """One person's points, if the method fits any."""
        raise Refusal(f"This result has no weights for the annotator {annotator!r}.")

    def name_plots(self) -> list[str]:
        """The keys of `list_plots`, which needs Matplotlib."""
        return [self.stem, *(finding.name for finding in self.list_findings() if finding.plot)]

    def list_plots(self, marks: "Marks", axes: Sequence[int]) -> dict[str, "Plot"]:
        """By the name of the file, without its ending."""
        of_findings = {one.name: one.plot(marks) for one in self.list_findings() if one.plot}
        return {self.stem: self.plot_axes(marks, axes)} | of_findings

    def make_section(self, marks: "Marks") -> Section:
        return replace(super().make_section(marks), title=self.title, figure=self.plot(marks))

    def summarise(self) -> list[str]:
        result, lines = self.result, []
        if self.choice:
            lines.append(self.choice.summarise(int(result.parameters.maps or result.n_axes)))
        if not result.held_out:
            return [*lines, self.prediction]
        score = result.held_out
        lines.append(
            f"Held-out accuracy: {score.accuracy:.1%} of the {self.scored} to {score.n_queries:,} {self.queries} "
            f"{spell_score_interval(score)}. {self.verdict}"
        )
        lines += self.scoring
        if self.ceiling:
            lines.append(self.ceiling.summarise())
        return lines

    def describe_methods(self) -> list[str]:
        result, sentences = self.result, [self._describe_estimation()]
        if result.parameters.options:
            changes = ", ".join(f"{name} = {value}" for name, value in result.parameters.options.items())
            sentences.append(f"We set {changes}.")
        if self._left_out:
            sentences.append(f"The fit left out {self._left_out}.")
        if result.n_conditions > 1:
            sentences.append(f"The answers from {result.n_conditions} conditions were fitted together.")
        if self.method.reads_annotators and not result.has_annotators:
            sentences.append("The answers named no annotators, so all counted as one person's.")
        if result.held_out:
            may_tie = result.has_confidence or result.is_combined
            predicted = describe_score(result.held_out, self.scored, f"held-out {self.queries}", may_tie=may_tie)
            sentences.append(f"A second fit predicted {predicted}; chance is {spell_chance(self.task.chance)}.")
            sentences += self.scoring
        sentences += self.describe_ceilings()
        if self.choice:
            sentences.append(self.choice.describe_methods())
        return sentences

    def describe_ceilings(self) -> list[str]:
        return [self.ceiling.describe_methods()] if self.ceiling else []

    def publish(self) -> dict[str, Any]:
        facts = super().publish()
        facts.setdefault("ceiling", None)
        if self.choice:
            facts["evidence"]["finding"] = self.choice.finding
        return facts

    @abstractmethod
    def _describe_estimation(self) -> str:
        """The first sentence of the methods text."""

    @property
    def _fitted(self) -> str:
        """Such as "2,000 single answers"."""
        result = self.result
        if result.is_combined:
            fitted = f"the {self.answers} to {count(result.n_triplets, 'query', 'queries')}"
            if result.n_judgements != result.n_triplets:
                fitted += f" (combined from {count(result.n_judgements, 'answer')})"
            return fitted
        if self.context.single_answer:
            return count(result.n_judgements, self.context.single_answer)
        return f"{count(result.n_judgements, self.task.noun)} on {count(result.n_items, 'item')}"

    @property
    def _kernel(self) -> str:
        if self.result.kernel != "gaussian":
            return ""
        return ", with a Gaussian kernel because it fitted the answers far better than Student's t"

    @cached_property
    def _left_out(self) -> str:
        """Such as "448 answers to queries that ended in a tie", so that a fit's counts add up to the study's."""
        left_out = self.context.find_left_out()
        if not left_out.n_answers:
            return ""
        answers = count(left_out.n_answers, "answer")
        if self.method.needs_confidence:
            return f"{answers} without a confidence"
        if not self.result.is_combined:
            return count(left_out.n_answers, "tied answer")
        if left_out.may_lack_confidence:
            return f"{answers} without a confidence, or to queries that ended in a tie"
        return f"{answers} to queries that ended in a tie"

    def _count_missing_items(self) -> int:
        return self.result.n_unseen_items


class MapsReport(FitReport[M]):
    stem = "map"
    is_spatial = True

    @property
    def map_titles(self) -> list[str]:
        return [self.title]

    @property
    def predicted(self) -> np.ndarray | None:
        """After a fit with features, for each item whether they alone placed it."""
        return None

    @property
    def covariances(self) -> np.ndarray | None:
        """Each item's confidence region, if the fit has any."""
        return None

    @property
    def drawn_regions(self) -> np.ndarray | None:
        """The covariances that its figure shows."""
        return self.covariances

    @property
    def nearest(self) -> Nearest | None:
        """Each item's neighbours, if the fit knows how sure they are."""
        return None

    def list_cautions(self) -> list[str]:
        cautions = super().list_cautions()
        if self.result.n_groups > 1:
            cautions.append(
                f"The answers form {self.result.n_groups} groups of {self.context.noun}s that were never compared "
                "with each other, so distances between groups mean nothing."
            )
        return cautions

    def list_tables(self) -> dict[str, ResultTable]:
        return {"map": tabulate_maps(self.names, self.result.maps.values, self.predicted)} | super().list_tables()

    def plot(self, marks: "Marks") -> "Plot":
        return self.plot_axes(marks, FIRST_AXES)

    def plot_axes(self, marks: "Marks", axes: Sequence[int]) -> "Plot":
        # Matplotlib is slow to load, and a server that only collects never needs it.
        from tercet.figures.maps import plot_maps

        if not self.is_spatial:
            return super().plot_axes(marks, axes)
        maps = self.result.maps.values
        shown = check_axes(axes, maps.shape[2])
        return plot_maps(self.mark_predicted(marks), maps, self.map_titles, self.drawn_regions, shown_axes=shown)

    def make_section(self, marks: "Marks") -> Section:
        section = super().make_section(self.mark_predicted(marks))
        if not self.is_spatial:
            return section
        maps = self.result.maps.values
        figure = None if self.drawn_regions is None else section.figure
        return replace(section, maps=maps, covariances=self.covariances, nearest=self.nearest, figure=figure)

    def mark_predicted(self, marks: "Marks") -> "Marks":
        return marks if self.predicted is None else replace(marks, predicted=self.predicted.tolist())

    def _describe_estimation(self) -> str:
        result = self.result
        maps, axes = count(int(result.parameters.maps or 1), "map"), count(result.n_axes, "dimension")
        return f"We fitted {maps} in {axes} to {self._fitted} with {self._model}{self._kernel}, seed {result.seed}."

    @property
    def _model(self) -> str:
        return self.method.cite_variant(self.result.parameters.options)
