"""The noise ceiling in words."""

from dataclasses import dataclass

from tercet.statistics.ceiling import CeilingScore

# With two or three answers to each query, the ends are usually further apart than this.
WIDE_RANGE = 0.1


@dataclass(frozen=True)
class CeilingReport:
    score: CeilingScore
    # Whether answers are votes. Otherwise their values are averaged.
    counts_votes: bool = True

    @property
    def span(self) -> str:
        return f"{self.score.low:.1%} to {self.score.high:.1%}"

    @property
    def finding(self) -> str:
        return (
            f"On the {self._answers}, the fit predicted {self.score.accuracy:.1%}, and the noise ceiling is "
            f"{self.span}."
        )

    @property
    def meaning(self) -> str:
        score = self.score
        cause = "Nobody gives the same answer every time" if score.is_one_person else "People disagree with each other"
        sentences = [f"{cause}, so even the best possible map would score in that range."]
        if score.accuracy > score.high:
            sentences.append("A fit can pass it only by predicting each annotator separately.")
        elif score.high - score.low > WIDE_RANGE:
            sentences.append("The range is too wide to show a small shortfall. More answers per query would narrow it.")
        return " ".join(sentences)

    def summarise(self) -> str:
        return f"{self.finding} {self.meaning}"

    def describe_methods(self) -> str:
        """It places the fit against the ceiling, so that the text has no second accuracy."""
        predicted = "answer" if self.score.is_one_person else "person"
        rule = "majority" if self.counts_votes else "mean answer"
        return (
            f"On the {self._answers}, the noise ceiling is {self.span} (the {rule}'s accuracy without and with the "
            f"{predicted} predicted), and the fit was {self._position} that range."
        )

    @property
    def _position(self) -> str:
        score = self.score
        below, above = 100 * (score.low - score.accuracy), 100 * (score.accuracy - score.high)
        if max(below, above) <= 0:
            return "within"
        gap = max(0.1, below, above)
        return f"{gap:.1f} percentage points {'below' if below > 0 else 'above'}"

    @property
    def _answers(self) -> str:
        score = self.score
        if score.is_shared:
            queries = "shared queries"
        elif score.is_one_person:
            queries = "held-out queries that the annotator answered more than once"
        else:
            queries = "held-out queries that were answered more than once"
        return f"{score.n_answers:,} answers to {score.n_queries:,} {queries}"
