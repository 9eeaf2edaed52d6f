"""The choice of a number of dimensions or of maps, in words."""

from dataclasses import dataclass
from typing import ClassVar

from tercet.methods import auto
from tercet.statistics.sizes import Rivals, SizeChoice
from tercet.wording import count


@dataclass(frozen=True)
class ChoiceReport:
    """On a choice by held-out likelihood."""

    choice: SizeChoice
    # "dimension" or "map".
    noun: str

    # What its chart shows.
    measure: ClassVar[str] = "Held-out log-likelihood"

    @property
    def finding(self) -> str:
        choice = self.choice
        if not choice.is_conclusive:
            return f"It is too early to tell: no number of {self.noun}s clearly predicts better than guessing."
        if choice.rivals:
            return " ".join([*self._weigh_rivals(choice.rivals), *_mention_odd_annotators(choice.rivals)])
        favoured = f"{choice.best} as the number of {self.noun}s"
        return f"Held-out likelihood{self._sample} favoured {favoured}, among {self._range}."

    @property
    def support(self) -> str:
        or_more = ", or more" if self.choice.best == self.choice.candidates[-1] else ""
        return f"The answers support {count(self.choice.best, self.noun)}{or_more}."

    @property
    def hint(self) -> str:
        """How to read the curve of likelihoods."""
        sentences = ["Higher is better, and guessing scores −0.693 per triplet."]  # noqa: RUF001
        if self.choice.rivals:
            sentences += [
                "A further map counts only if it clearly beats fewer maps with more dimensions, and does not rest on "
                "one annotator.",
                "So the highest point is not always chosen, and more answers can reveal more maps.",
            ]
        else:
            sentences.append(
                f"Of {self._range}, the smallest number within two standard errors of the best is chosen, "
                "so more answers can reveal more."
            )
        if self.choice.n_sampled:
            sentences.append(f"To save time, this used a random sample of {self.choice.n_sampled:,} answers.")
        return " ".join(sentences)

    def summarise(self, n_used: int) -> str:
        choice, used = self.choice, count(n_used, self.noun)
        if not choice.is_conclusive:
            return f"The answers are too few or too noisy to choose among {self._range}{self._sample}. Using {used}."
        chosen = f"Held-out likelihood{self._sample} chose {used}, among {self._range}."
        return f"{chosen} {self.finding}" if choice.rivals else chosen

    def describe_methods(self) -> str:
        if not self.choice.is_conclusive:
            return f"The answers were not enough to choose the number of {self.noun}s by held-out likelihood."
        if not self.choice.rivals:
            return self.finding
        return (
            f"We compared {self._range} maps by held-out likelihood{self._sample}. A further map counted only if it "
            f"beat fewer maps with more dimensions. {self.finding}"
        )

    @property
    def _range(self) -> str:
        return f"{self.choice.candidates[0]} to {self.choice.candidates[-1]}"

    @property
    def _sample(self) -> str:
        return f" on a random sample of {self.choice.n_sampled:,} answers" if self.choice.n_sampled else ""

    def _weigh_rivals(self, rivals: Rivals) -> list[str]:
        if self.choice.best == 1:
            sentences = ["These answers show no second way of comparing."]
            wider = f"One map with more dimensions explains them; it predicts best with {rivals.better_dimensions}."
        else:
            tried = "More dimensions"
            if rivals.has_annotators:
                tried += ", noisier annotators or one odd annotator"
            sentences = [self.support, f"{tried} do not explain them as well."]
            wider = f"These maps predict better in {rivals.better_dimensions} dimensions each."
        return [*sentences, wider] if rivals.better_dimensions else sentences


class AxesReport(ChoiceReport):
    """On the dimensions that the recommended map learnt."""

    measure = "Reliability"

    @property
    def finding(self) -> str:
        if not self.choice.is_conclusive:
            return "The answers are too few or too noisy to show how many dimensions there are."
        return self.support

    @property
    def hint(self) -> str:
        return (
            "A dimension's reliability is how much of it is signal and not noise. Only reliable dimensions count, "
            "so more answers can reveal more."
        )

    def summarise(self, n_used: int) -> str:
        return self.finding if self.choice.is_conclusive else f"{self.finding} Using {count(n_used, self.noun)}."

    def describe_methods(self) -> str:
        if not self.choice.is_conclusive:
            return "The answers were not enough to choose the number of dimensions."
        return (
            f"Of {self.choice.candidates[-1]} axes with learnt scales ({auto.RELEVANCE_PAPER.citation}) in "
            f"{auto.METHOD.full_name}, the answers supported {self.choice.best}."
        )


def report_on_choice(choice: SizeChoice, noun: str) -> ChoiceReport:
    return AxesReport(choice, noun) if choice.reliabilities else ChoiceReport(choice, noun)


def _mention_odd_annotators(rivals: Rivals) -> list[str]:
    if not rivals.n_odd_annotators:
        return []
    if rivals.n_odd_annotators == 1:
        return ["A further map helped only with one annotator's answers, so it was not counted."]
    return [
        f"Further maps each helped only with one annotator's answers ({rivals.n_odd_annotators} people in all), "
        "so they were not counted."
    ]
