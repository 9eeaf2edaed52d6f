"""The annotator check, in words."""

from collections import Counter
from functools import cached_property

import numpy as np

from tercet.analyses.annotators import AnnotatorsResult
from tercet.files.result_tables import ResultTable
from tercet.reports.base import Report
from tercet.reports.findings import tabulate_rows
from tercet.statistics.diagnostics import DIFFERENT, HARMLESS, MEASURES, N_FOLDS, UNCLEAR, Diagnosis, Typical
from tercet.tasks import TASKS
from tercet.wording import count, join_words

FLAG_TITLES = {
    DIFFERENT: "Judges differently",
    UNCLEAR: "Differs, cause unknown",
    "disagrees": "Disagrees",
    "unreliable": "Unreliable",
    "fast": "Very fast",
    "one-sided": "Favours one side",
    "untouched": "Mostly untouched",
    "inconsistent": "Contradicts own answers",
}
FLAG_MEANINGS = {
    DIFFERENT: "Their answers are consistent, but follow another map than most people's. This is no fault.",
    UNCLEAR: "They differ from the rest, but gave too few answers to tell guessing from another way of judging.",
    "disagrees": "A map of the other people predicts their answers clearly worse than it does a typical person's.",
    "unreliable": "Their answers follow the map less than half as closely as a typical person's.",
    "fast": "They usually answered too quickly to have looked at the items.",
    "one-sided": "They chose one position or rating far more often than chance would, wherever the items were.",
    "untouched": "They sent most answers without moving the slider.",
    "inconsistent": "When a query came again, they changed their answer nearly as often as a guesser would.",
}
# The flags that are a reason to exclude someone. The others only describe them.
SERIOUS = frozenset(FLAG_TITLES) - HARMLESS
# In the order of a page's columns.
MEASURE_TITLES = {
    "agreement": "Agreement",
    "reliability": "Reliability",
    "boldness": "Boldness",
    "median_ms": "Time",
    "left_share": "Left",
    "end_share": "Ends",
    "centre_share": "Centre",
    "untouched_share": "Untouched",
    "repeat_agreement": "Repeats",
}


class AnnotatorsReport(Report[AnnotatorsResult]):
    @cached_property
    def diagnoses(self) -> dict[int, Diagnosis]:
        return self.result.list_diagnoses()

    @cached_property
    def flagged(self) -> list[int]:
        return self.result.list_annotators(with_any_of=SERIOUS)

    @cached_property
    def flag_counts(self) -> dict[str, int]:
        """How many annotators have each flag that anyone has."""
        counts: Counter[str] = Counter()
        for flags, n_annotators in Counter(self.result.flags.values.tolist()).items():
            counts.update(dict.fromkeys(flags.split(), n_annotators))
        return {flag: counts[flag] for flag in FLAG_TITLES if counts[flag]}

    @cached_property
    def columns(self) -> dict[str, str]:
        """The titles of the measures to show: the main ones, and any other in which someone has a value."""
        shown = {"agreement", "reliability"}
        if TASKS[self.result.task].has_confidence:
            shown.add("boldness")
        shown.update(filter(self.has_values, set(MEASURES) - {"boldness"}))
        return {name: title for name, title in MEASURE_TITLES.items() if name in shown}

    def has_values(self, measure: str) -> bool:
        return not np.isnan(self.result.read_measure(measure)).all()

    @property
    def on_different(self) -> str:
        if not self.result.n_different:
            return ""
        people = count(self.result.n_different, "annotator judges", "annotators judge")
        return (
            f"{people} differently. Their answers are consistent, but follow another map than the majority's, so that "
            "is no reason to exclude them."
        )

    @property
    def on_unclear(self) -> str:
        if not self.result.n_unclear:
            return ""
        people = count(self.result.n_unclear, "annotator differs", "annotators differ")
        return (
            f"{people} from the rest for an unknown cause. Their answers cannot tell guessing from judging carefully "
            "by another attribute, so they are not flagged. Telling the two apart takes about five answers per "
            f"{self.context.noun} from each person, or repeated trials."
        )

    @property
    def explanations(self) -> dict[str, str]:
        """For each of `columns`, the rest of a sentence that begins with its title and says what a good value is."""
        chance = f"{TASKS[self.result.task].chance:.0%}"
        texts = {
            "agreement": self._explain_agreement(chance),
            "reliability": self._explain_reliability(),
            "boldness": "is how far they move the slider, where 1 is usual; no value is better than another.",
            "median_ms": "is their median for one answer; under a second is hardly a look.",
            "left_share": f"is how often they chose the leftmost option, and should be near {chance}.",
            "end_share": "is how often they went to an end of the slider; near 100% gives no finer confidence.",
            "centre_share": "is how often they could not tell.",
            "untouched_share": "is how often they did not move the slider, and should be low.",
            "repeat_agreement": f"is how often they answered a repeated query the same way; {chance} is guessing.",
        }
        return {name: texts[name] for name in self.columns}

    def find_typical(self, name: str) -> float | None:
        """The median that the flags were judged by, or for another measure that of everyone."""
        if name in Typical.__struct_fields__:
            return getattr(self.result.typical, name)
        return float(np.nanmedian(self.result.read_measure(name))) if self.has_values(name) else None

    @property
    def verdict(self) -> str:
        checked = f"Checked {count(self.result.n_annotators, 'annotator')}"
        return f"{checked}, and flagged {len(self.flagged):,}." if self.flagged else f"{checked}. Nobody is flagged."

    def summarise(self) -> list[str]:
        verdict = f"{self.verdict} {self._count_flags()}" if self.flagged else self.verdict
        agreement = f"Agreement {self.explanations['agreement']}"
        return [line for line in [verdict, self.on_different, self.on_unclear, agreement] if line]

    def describe_methods(self) -> list[str]:
        result = self.result
        outcome = f"{len(self.flagged):,}. {self._count_flags()}" if self.flagged else "none."
        return [
            f"We checked {count(result.n_annotators, 'annotator')}, by how often a map of {self._others} predicted "
            f"{self._answers} in up to {N_FOLDS} folds of people, and by how they responded.",
            f"The check flagged {outcome}",
        ]

    def list_tables(self) -> dict[str, ResultTable]:
        assert self.result.annotators
        names = self.context.name_annotators(self.result.annotators.values)
        rows = [
            [name, diagnosis.is_flagged, diagnosis.flags, *(getattr(diagnosis, measure) for measure in MEASURE_TITLES)]
            for name, diagnosis in zip(names, self.diagnoses.values(), strict=True)
        ]
        return {"annotators": tabulate_rows(["annotator", "flagged", "flags", *MEASURE_TITLES], rows)}

    @property
    def _others(self) -> str:
        return "other people in their condition" if self.result.has_conditions else "other people"

    @property
    def _answers(self) -> str:
        if TASKS[self.result.task].scoring:
            return "the comparisons in their answers"
        return "their answers to random queries" if self.result.has_adaptive_queries else "their answers"

    def _explain_agreement(self, chance: str) -> str:
        text = f"is how often a map of {self._others} predicts {self._answers}: {chance} is guessing"
        typical = self.result.typical.agreement
        return f"{text}, and {typical:.0%} is typical here." if typical else f"{text}."

    def _explain_reliability(self) -> str:
        text, typical = "is how closely their answers follow the map, from 0 to 1.", self.result.typical.reliability
        if not typical:
            return f"{text} It needs ten answers per {self.context.noun} in the study."
        return f"{text} {typical:.2f} is typical here, and a guesser falls further below that the more they answer."

    def _count_flags(self) -> str:
        counts = self.flag_counts
        raised = [flag for flag in counts if flag in SERIOUS]
        listed = join_words([f"“{FLAG_TITLES[flag]}” ({count(counts[flag], 'person', 'people')})" for flag in raised])
        return f"The flags were {listed}." if len(raised) > 1 else f"The flag was {listed}."


def spell_measure(name: str, value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    if name == "median_ms":
        return f"{value / 1000:.1f} s"
    return format(value, {"reliability": ".2f", "boldness": ".1f"}.get(name, ".0%"))
