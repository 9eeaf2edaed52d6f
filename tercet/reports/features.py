"""What the items' features did for a fit, in words."""

from dataclasses import dataclass

from tercet.item_features import NO_EVIDENCE
from tercet.reports.scores import spell_interval
from tercet.statistics.feature_fits import FeatureUse, PlacementScore
from tercet.wording import count


@dataclass(frozen=True)
class FeatureReport:
    features: FeatureUse
    # What the items are.
    noun: str

    @property
    def benefit(self) -> str:
        features = self.features
        sentences = [f"This fit used {count(features.n_features, 'feature')} per {self.noun}, from {self._origin}."]
        if not features.prior["feature_share"]:
            sentences.append(
                f"They did not improve its predictions, so the judged {self.noun}s were placed without them."
            )
        elif features.held_out_without:
            accuracy = features.held_out_without.accuracy
            sentences.append(f"Without them, the held-out accuracy on the same answers is {accuracy:.1%}.")
        return " ".join([*sentences, NO_EVIDENCE])

    @property
    def placement(self) -> str:
        """Empty if every item was judged."""
        features, items = self.features, f"{self.noun}s"
        if not features.n_predicted:
            return ""
        placed = f"The features alone placed {count(features.n_predicted, self.noun)} that nobody has judged."
        if not features.new_items:
            return f"{placed} There are too few judged {items} or answers to test how well."
        accuracy = f"{_spell(features.new_items)} on queries with at least one such {self.noun}"
        if features.new_items.all_three_new:
            accuracy += f", and {_spell(features.new_items.all_three_new)} on queries of three"
        return (
            f"{placed} Judged {items} that were held out and placed in this way gave an accuracy of {accuracy}. "
            f"That holds for new {items} of the same kind."
        )

    def summarise(self) -> list[str]:
        notes = [f"Note: {note}" for note in self.features.notes]
        return [*notes, *filter(None, [self.benefit, self.placement])]

    def describe_methods(self) -> str:
        features, prior = self.features, self.features.prior
        share = prior["feature_share"]
        text = (
            f"For each item, {count(features.n_features, 'standardised feature')} from {self._origin} served as a "
            "Gaussian-process prior on its coordinates, with a linear kernel"
        )
        if "penalty" in prior:
            penalty = prior["penalty"]
            text += f"; cross-validation chose its share of the variance, {share}, and the penalty, {penalty:.3g}."
        elif share:
            text += f" and {share} of the variance."
        else:
            text += "; it was given no weight."
        if features.n_predicted:
            text += f" We placed {count(features.n_predicted, 'unjudged item')} by ridge regression on the features."
        if score := features.new_items:
            text += (
                f" In cross-validation over items, such places predicted {score.accuracy:.1%} of the answers "
                f"on held-out items {spell_interval(score.interval)}."
            )
        return text

    @property
    def _origin(self) -> str:
        return f"the pretrained network {self.features.model}" if self.features.model else self.features.source


def _spell(score: PlacementScore) -> str:
    return f"{score.accuracy:.1%} {spell_interval(score.interval)}"
