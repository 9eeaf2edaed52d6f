"""How likely the numbers are that an annotator gave for pairs of items.

The numbers of one unit share a scale: those of one person's ratings, or of one arrangement. That scale is taken out
of them and of the map's values for the same pairs, which leaves y and m. Then y = boldness * m + logistic noise.

- Ratings are standardised, and m is the dissimilarity s less its mean in the unit.
- In an arrangement, y and m are square roots of distances over their mean, less 1. Long distances are placed less
  exactly than short ones, and the root evens that out.

Everyone has the same boldness and noise. Otherwise the likeliest map would copy a few people who agree closely, and put
the rest down to noise. `Guessers` lowers the weight only of those who hardly follow the map at all.
"""

from dataclasses import dataclass, replace

import numpy as np

from embedding._bayesian.model import Model, State
from embedding._bayesian.pairs import Kernel, Pairs, encode_pairs
from embedding._bayesian.responses import Block, Habits, Responses
from embedding._types import Floats, Integers

# Distances on a screen are on a ratio scale, so no kernel is learnt. This one's values follow the distance's root.
ROOT = Kernel(sharpness=1.0, power=0.25, offset=1e-3)
_AT_NO_DISTANCE = -(ROOT.offset + 2) / (2 * ROOT.power)
# These give the values about the spread of a slider's positions, so that the same priors suit them.
RATING_SPREAD, RATING_SLOPE, ARRANGEMENT_SLOPE = 0.5, 0.5, 2
# Someone counts in full whose correlation with the map may be this share of the typical person's.
_FULL_WEIGHT_FROM = 0.5
_LEAST_WEIGHT = 0.02
_BLOCK_ROWS = 2**15


@dataclass
class RatingBlock(Block):
    """Each row has one pair, whose lead is its own dissimilarity."""

    values: Floats
    # How many of the rows belong to each unit in turn.
    sizes: Integers

    def find_leads(self, values: Floats) -> Floats:
        return values[self.compared]

    def add_by_pair(self, by_lead: Floats, by_value: Floats) -> None:
        by_value += np.bincount(self.compared[0], by_lead[0], len(by_value))

    def predict_signal(self, leads: Floats) -> Floats:
        return RATING_SLOPE * (leads[0] - self._average(leads[0]))

    def measure_slopes(self, leads: Floats) -> Floats:
        """How fast each row's signal grows with its own lead, at the unit's present scale."""
        return np.full(leads.shape[1], RATING_SLOPE, leads.dtype)

    def differentiate(self, leads: Floats, habits: Habits, by_habits: Habits) -> Floats:
        boldness, noise, signal = self._spread(habits.boldness), self._spread(habits.noise), self.predict_signal(leads)
        residuals = (self.values - boldness * signal) / noise
        by_centre = self.weights * np.tanh(residuals / 2) / noise
        self._gather(by_centre * signal, by_habits.boldness)
        self._gather(by_centre * residuals - self.weights / noise, by_habits.noise)
        by_signal = by_centre * boldness
        return (self.measure_slopes(leads) * (by_signal - self._average(by_signal * self._share(signal))))[None]

    def _share(self, signal: Floats) -> Floats | float:
        """How far each row's signal follows the unit's mean."""
        return 1.0

    def _average(self, values: Floats) -> Floats:
        """For each row, the mean over its unit."""
        totals = np.add.reduceat(values, self.sizes.cumsum() - self.sizes)
        return (totals / self.sizes).astype(values.dtype).repeat(self.sizes)


@dataclass
class ArrangementBlock(RatingBlock):
    def predict_signal(self, leads: Floats) -> Floats:
        return self.measure_slopes(leads) * (leads[0] - _AT_NO_DISTANCE) - ARRANGEMENT_SLOPE

    def measure_slopes(self, leads: Floats) -> Floats:
        return ARRANGEMENT_SLOPE / (self._average(leads[0]) - _AT_NO_DISTANCE)

    def _share(self, signal: Floats) -> Floats:
        return signal / ARRANGEMENT_SLOPE + 1


class Guessers:
    """Weights for annotators, from how well a first map predicts them."""

    def __init__(self, model: Model) -> None:
        self._model, self.weights = model, np.ones(model.n_annotators, np.float32)

    def reweigh(self, pilot: State | None) -> list[Block]:
        model = self._model
        if pilot is None:
            return model.blocks
        values, sums = pilot.kernel.apply(model.pairs.measure(pilot.points)).values, np.zeros((4, model.n_annotators))
        for block in list_measured(model):
            signal, people = block.predict_signal(block.find_leads(values)), block.people.repeat(block.counts)
            for total, terms in zip(sums, [signal * block.values, signal**2, block.values**2, None], strict=True):
                total += np.bincount(people, terms, model.n_annotators)
        correlations, counts = sums[0] / np.sqrt(sums[1] * sums[2] + 1e-30), sums[3]
        enough = _FULL_WEIGHT_FROM * max(float(np.median(correlations[counts > 0])), 1e-3)
        credible = (correlations + 1 / np.sqrt(counts.clip(1))).clip(0)
        self.weights = np.square(credible / enough).clip(_LEAST_WEIGHT, 1).astype(np.float32)
        return [
            replace(block, weights=block.weights * self.weights[block.people].repeat(block.counts))
            for block in model.blocks
        ]


def list_measured(model: Model) -> list[RatingBlock]:
    return [block for block in model.blocks if isinstance(block, RatingBlock)]


def arrange_measured(responses: Responses, n_items: int) -> tuple[Pairs, list[Block]]:
    assert responses.values is not None
    assert responses.units is not None
    units, annotators = responses.units, responses.annotators
    values = np.sqrt(responses.values) if responses.is_arranged else responses.values
    sizes = np.bincount(units)[units]
    means = np.bincount(units, values)[units] / sizes
    block_type = ArrangementBlock if responses.is_arranged else RatingBlock
    if responses.is_arranged:
        values = ARRANGEMENT_SLOPE * (values / means - 1)
    else:
        spreads = np.sqrt(np.bincount(units, np.square(values - means))[units] / sizes)
        values = RATING_SPREAD * (values - means) / np.where(spreads > 0, spreads, 1)
    distinct, numbers = np.unique(
        encode_pairs(responses.rows[:, 0], responses.rows[:, 1], n_items), return_inverse=True
    )
    order = np.lexsort([annotators, units])
    # A block never ends inside a unit.
    starts = _find_runs(units[order])[0]
    cuts = starts[np.unique(starts // _BLOCK_ROWS, return_index=True)[1]]
    blocks: list[Block] = []
    for rows in np.split(order, cuts[1:]):
        firsts, counts = _find_runs(annotators[rows])
        weights, people = responses.weights[rows].astype(np.float32), annotators[rows[firsts]]
        own = values[rows].astype(np.float32), _find_runs(units[rows])[1]
        blocks.append(block_type(numbers[None, rows], weights, rows, people, counts, *own))
    return Pairs(n_items, distinct), blocks


def _find_runs(numbers: Integers) -> tuple[Integers, Integers]:
    """Return where each run of equal numbers starts, and its length."""
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    return starts, np.diff(starts, append=len(numbers))
