"""The report on whether a map can be believed."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from tercet.analyses.trust import Trust
from tercet.methods.auto import name_model
from tercet.reports.ceiling import CeilingReport
from tercet.reports.findings import Finding, tabulate_rows
from tercet.reports.forecast import state_gains
from tercet.reports.scores import describe_score, spell_score_interval
from tercet.reports.single_maps import SingleMapReport
from tercet.reports.sizes import ChoiceReport, report_on_choice
from tercet.reports.statements import Statement
from tercet.statistics.cross_validation import count_queries_needed, judge_answers
from tercet.wording import count, spell_chance

if TYPE_CHECKING:
    from tercet.figures.plots import Plot

NO_CEILING = (
    "Too few queries were answered more than once to give a noise ceiling, the best accuracy that any map could have."
)


class TrustReport(SingleMapReport[Trust]):
    @property
    def judgement(self) -> str:
        return judge_answers(self.result.held_out, self.result.on_shared_queries)

    @property
    def warning(self) -> Statement | None:
        """None if the map predicts better than chance."""
        if self.judgement == "too_early":
            return Statement("It is too early to tell.", self._explain_too_early())
        if self.judgement == "no_map":
            return Statement(
                "Annotators agree with each other, but this map does not predict them.",
                "Try several maps, or collect more answers.",
            )
        if self.judgement == "chance":
            return Statement(
                "These answers are no better than chance.",
                "There are enough of them for a map, yet it predicts other answers about as well as guessing does, "
                "so it shows only noise.",
            )
        return None

    @property
    def prediction(self) -> str:
        score = self.result.held_out
        name = self.map_name[0].lower() + self.map_name[1:]
        if self.result.parameters.dimensions:
            name += f" in {count(self.result.n_axes, 'dimension')}"
        return (
            f"The {name} predicted {score.accuracy:.1%} of the {self.scored} to {score.n_queries:,} {self.queries} "
            f"that it had not seen {spell_score_interval(score)}."
        )

    @property
    def ceilings(self) -> list[CeilingReport]:
        """That of the cross-validated queries, and that of the shared ones."""
        shared = self.result.shared_queries
        scores = [self.result.ceiling, shared.ceiling if shared else None]
        return [CeilingReport(score, self.task.picks_one) for score in scores if score]

    @property
    def agreement(self) -> str:
        """What a result without a ceiling can say."""
        people, on_shared = self.result.people, self.result.on_shared_queries
        if not people:
            return NO_CEILING
        agreed = (
            f"On the {count(people.n_queries, 'query', 'queries')} that several annotators answered, two of them "
            f"agreed in {people.agreement:.1%} of cases"
        )
        return f"{agreed}, and the map predicted {on_shared.accuracy:.1%}." if on_shared else f"{agreed}."

    @property
    def shared_prediction(self) -> str:
        score = self.result.shared_queries
        if not score:
            return "No kept annotator has answered a shared query that the map can predict yet."
        answers = ("the comparisons in " if self.task.scoring else "") + count(score.n_answers, "single answer")
        queries = count(score.n_queries, "shared query", "shared queries")
        ties = ", ties aside" if self.result.has_confidence else ""
        predicted = f"It predicted {score.accuracy:.1%} of {answers} to {queries}{ties} {spell_score_interval(score)}."
        if score.ceiling or score.agreement is None:
            return predicted
        return f"{predicted} On these, two annotators agreed in {score.agreement:.1%} of cases."

    @property
    def more_answers(self) -> Statement:
        result = self.result
        detail = f"The last doubling of the answers changed accuracy by {100 * result.gain.gain:z.1f} points."
        if result.forecast:
            detail += f" {state_gains(result.forecast)}"
        return Statement(self._judge_curve(), detail)

    @property
    def dimension_choice(self) -> ChoiceReport:
        """A map that does not predict is no evidence for any number."""
        choice = replace(self.result.dimensions, is_conclusive=False) if self.is_doubtful else self.result.dimensions
        return report_on_choice(choice, "dimension")

    @property
    def dimensions(self) -> Statement:
        if self.dimension_choice.choice.is_conclusive:
            return Statement(self.dimension_choice.support, self._compare_sizes())
        if self.judgement == "chance":
            return Statement("No number of dimensions predicts these answers.", "")
        return Statement("It is too early to tell: that takes answers to more queries.", "")

    def summarise(self) -> list[str]:
        lines = [f"{self.prediction} Chance is {spell_chance(self.task.chance)}.", *self.scoring]
        if self.warning:
            lines.insert(0, str(self.warning))
        if self.result.shared_queries:
            lines.append(self.shared_prediction)
        lines += [ceiling.summarise() for ceiling in self.ceilings] or [self.agreement]
        return [*lines, self.firmness, f"How many dimensions? {self.dimensions}"]

    def describe_methods(self) -> list[str]:
        result = self.result
        predicted = describe_score(result.held_out, self.scored, self.queries, may_tie=result.has_confidence)
        size = f"a {result.n_axes}-dimensional map" if result.parameters.dimensions else "a map with learnt dimensions"
        model = name_model(self.task) if self.task.n_values else self.method.cited_name
        test = "five-fold cross-validation by query" if result.n_tested_folds > 1 else "a held-out fifth of the queries"
        sentences = [
            f"In {test}, {size}, fitted with {model}, predicted "
            f"{predicted}; chance is {spell_chance(self.task.chance)}.",
            *self.scoring,
        ]
        if self._left_out:
            sentences.append(f"The cross-validation left out {self._left_out}.")
        if shared := result.shared_queries:
            predicted = describe_score(
                shared,
                self.scored if self.task.scoring else "single answers",
                "shared queries",
                may_tie=result.has_confidence,
            )
            if shared.agreement is not None and not shared.ceiling:
                predicted += f", on which two annotators agreed in {shared.agreement:.1%} of cases"
            sentences.append(f"Fitted without any answer on their items, it predicted {predicted}.")
        sentences += self.describe_ceilings()
        if result.people and not result.ceiling:
            sentences.append(self.agreement)
        return [*sentences, self.dimension_choice.describe_methods()]

    def describe_ceilings(self) -> list[str]:
        return [ceiling.describe_methods() for ceiling in self.ceilings]

    def list_findings(self) -> list[Finding]:
        rows = [[point.n_answers, point.accuracy, point.standard_error] for point in self.result.curve]
        curve = Finding(
            name="learning-curve",
            title="Learning curve",
            sentence=f"Would more answers help? {self.more_answers}",
            hint="Each point is the cross-validated accuracy of maps that were fitted to that many answers.",
            table=tabulate_rows(["n_answers", "accuracy", "standard_error"], rows),
            plot=lambda _: self.plot_curve(),
        )
        return [curve]

    def plot_curve(self) -> "Plot":
        from tercet.figures.curve import plot_curve

        curve = self.result.curve
        sizes, accuracies = [point.n_answers for point in curve], [point.accuracy for point in curve]
        return plot_curve(sizes, accuracies, [point.standard_error for point in curve], self.task.chance)

    def _compare_sizes(self) -> str:
        """How the map that was tested differs from what the answers support."""
        n_supported, n_axes = self.result.dimensions.best, self.result.n_axes
        if n_supported > n_axes:
            return f"A map in {n_axes} leaves some structure out."
        if n_axes > max(2, n_supported) and not self.result.parameters.dimensions:
            return f"The map has {n_axes}, since weaker ones improve its predictions too."
        return ""

    def _explain_too_early(self) -> str:
        result = self.result
        sentences = ["There are too few answers to show whether the map predicts better than chance."]
        if result.on_shared_queries and result.on_shared_queries.annotators_agree:
            sentences.append("Annotators do agree with each other.")
        sentences.append(
            f"Collect answers to more queries: a map needs about {count_queries_needed(self.task, result.n_items):,} "
            f"different ones for {count(result.n_items, self.context.noun)}, and more if the answers are noisy."
        )
        return " ".join(sentences)

    def _judge_curve(self) -> str:
        if self.judgement == "chance":
            return "Not unless they are better than these."
        if self.judgement == "too_early":
            return "Collect more: these are too few to judge."
        if self.result.gain.verdict == "rising":
            return "Yes, the curve is still rising."
        if self.result.gain.verdict == "flat":
            return "Little: the curve has flattened."
        return (
            "The curve alone cannot tell."
            if self.result.forecast or not self.task.picks_one
            else "It is too early to tell."
        )
