"""What the items' features did for a fit, in words."""

from dataclasses import dataclass

from tercet.item_features import NO_EVIDENCE
from tercet.reports.scores import spell_interval
from tercet.statistics.accuracy import Accuracy
from tercet.statistics.feature_fits import FeatureUse, PlacementScore
from tercet.wording import count, spell_chance

# Another seed can change an accuracy by as much.
SMALLEST_GAIN = 0.01


@dataclass(frozen=True)
class FeatureReport:
    features: FeatureUse
    # What the items are.
    noun: str

    @property
    def benefit(self) -> str:
        used = f"This fit used {count(self.features.n_features, 'feature')} per {self.noun}, from {self._origin}."
        return " ".join(filter(None, [used, self._state_gain(), NO_EVIDENCE]))

    @property
    def placement(self) -> str:
        """Empty if every item was judged."""
        if not self.features.n_predicted:
            return ""
        placed = f"The features alone placed {count(self.features.n_predicted, self.noun)} that nobody has judged."
        untested = f"There are too few judged {self.noun}s or answers to test how well."
        return f"{placed} {self.placement_accuracy or untested}"

    @property
    def placement_accuracy(self) -> str:
        """Empty if it was not measured."""
        score, items = self.features.new_items, f"{self.noun}s"
        if not score:
            return ""
        accuracy = f"{_spell(score)} on queries with at least one such {self.noun}"
        if score.all_three_new:
            accuracy += f", and {_spell(score.all_three_new)} on queries of three"
        return (
            f"Judged {items} that were held out and placed by their features gave an accuracy of {accuracy}, where "
            f"chance is {spell_chance(score.chance)}. That holds for new {items} of the same kind."
        )

    def summarise(self) -> list[str]:
        notes = [f"Note: {note}" for note in self.features.notes]
        return [*notes, *filter(None, [self.benefit, self.placement])]

    def describe_methods(self) -> str:
        features = self.features
        text = (
            f"For each item, {count(features.n_features, 'standardised feature')} from {self._origin} served as a "
            "Gaussian-process prior on its coordinates, with a linear kernel"
        )
        text += self._describe_weight()
        if features.n_predicted:
            text += f" We placed {count(features.n_predicted, 'unjudged item')} by ridge regression on the features."
        elif features.new_items:
            text += " We placed new items by ridge regression on the features."
        if score := features.new_items:
            text += (
                f" In cross-validation over items, such places predicted {score.accuracy:.1%} of the answers "
                f"on held-out items {spell_interval(score.interval)}."
            )
        return text

    def _state_gain(self) -> str:
        without = self.features.held_out_without
        if not self.features.prior["feature_share"]:
            return f"They did not improve its predictions, so the judged {self.noun}s were placed without them."
        return f"Without them, the held-out accuracy on the same answers is {without.accuracy:.1%}." if without else ""

    def _describe_weight(self) -> str:
        """The end of the sentence about the prior."""
        prior = self.features.prior
        share = prior["feature_share"]
        if "penalty" in prior:
            penalty = prior["penalty"]
            return f"; cross-validation chose its share of the variance, {share}, and the penalty, {penalty:.3g}."
        return f" and {share} of the variance." if share else "; it was given no weight."

    @property
    def _origin(self) -> str:
        return f"the pretrained network {self.features.model}" if self.features.model else self.features.source


@dataclass(frozen=True)
class LearntFeatureReport(FeatureReport):
    """For a fit that learnt the features' share of the variance along with its map."""

    # With the features.
    held_out: Accuracy | None

    def _state_gain(self) -> str:
        if not (self.held_out and self.features.held_out_without):
            return ""
        before, after = self.features.held_out_without.accuracy, self.held_out.accuracy
        if after - before >= SMALLEST_GAIN:
            return f"They raised the held-out accuracy on the same answers from {before:.1%} to {after:.1%}."
        effect = "They made little difference" if after - before > -SMALLEST_GAIN else "They did not help"
        return f"{effect}: without them, the held-out accuracy on the same answers is {before:.1%}."

    def _describe_weight(self) -> str:
        share = self.features.prior["feature_share"]
        return f"; its share of the variance was learnt with the map, and was {share:.2f}."


def _spell(score: PlacementScore) -> str:
    return f"{score.accuracy:.1%} {spell_interval(score.interval)}"
