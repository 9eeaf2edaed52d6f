"""The noise ceiling in words."""

from dataclasses import dataclass

from tercet.statistics.ceiling import CeilingScore

# With two or three answers to each query, the ends are usually further apart than this.
WIDE_RANGE = 0.1


@dataclass(frozen=True)
class CeilingReport:
    score: CeilingScore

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
        predicted = "answer" if self.score.is_one_person else "person"
        return f"{self.finding.removesuffix('.')} (the majority's accuracy without and with the {predicted} predicted)."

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
