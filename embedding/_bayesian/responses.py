"""How likely an annotator's response is, given the dissimilarities s of the pairs that they compared.

With their probability of a lapse, they respond at random. Otherwise:

- A plain choice picks a pair with the probability q, the softmax of -s.
- A subset of the pairs is picked in proportion to the product of their exp(-s): the conditional logit model.
- A slider at the confidence p has 2p - 1 = boldness * (2q - 1) + logistic noise. That is t-SPTE's model, with each
  person's own use of the scale. An answer at the slider's end means "at least this sure".
"""

from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from embedding._bayesian.pairs import Pairs, add_by_pair, encode_pairs, find_leads
from embedding._types import Floats, Integers
from embedding.observations import Pattern

# So that the intermediate results stay in the processor's cache.
_BLOCK_ROWS = 2**15
# In units of 2p - 1.
_SLIDER_STEP = 0.2
_LONGEST_LEAD = 30


class Responses(NamedTuple):
    """Checked `Choices` with all their columns. A plain choice has the confidence NaN, and annotators count from 0."""

    rows: Integers
    pattern: Pattern
    confidence: Floats
    weights: Floats
    annotators: Integers
    is_subset: bool = False
    # Only of `Dissimilarities`, whose rows are pairs. The values of a unit share a scale.
    values: Floats | None = None
    units: Integers | None = None
    is_arranged: bool = False


class Habits(NamedTuple):
    """Each has one value for each annotator."""

    lapse: Floats
    boldness: Floats
    noise: Floats


@dataclass
class Block:
    """Plain choices among the same number of pairs, in the order of their annotators."""

    # Of shape (n_pairs_per_choice, n). The first pair was found the closest.
    compared: Integers
    weights: Floats
    # The position of each choice's answer in `Responses`.
    answers: Integers
    # Who gave each run of rows, and how long it is.
    people: Integers
    counts: Integers

    def __post_init__(self) -> None:
        self._starts = self.counts.cumsum() - self.counts

    def find_leads(self, values: Floats) -> Floats:
        """From the dissimilarities of all pairs to what the responses depend on."""
        return find_leads(values, self.compared)

    def add_by_pair(self, by_lead: Floats, by_value: Floats) -> None:
        add_by_pair(by_lead, self.compared, by_value)

    def differentiate(self, leads: Floats, habits: Habits, by_habits: Habits) -> Floats:
        """Return the log-likelihood's derivatives by the leads, and add those by the habits."""
        lapse, guess = self._spread(habits.lapse), 1 / len(self.compared)
        odds = np.exp(-np.maximum(leads, -_LONGEST_LEAD))
        holds = 1 / (1 + odds.sum(axis=0))
        gap = guess - holds
        by_likelihood = self.weights / (holds + lapse * gap)
        self._gather(by_likelihood * gap, by_habits.lapse)
        return by_likelihood * (1 - lapse) * holds * holds * odds

    def _spread(self, personal: Floats) -> Floats:
        return personal[self.people].repeat(self.counts)

    def _gather(self, values: Floats, totals: Floats) -> None:
        totals[self.people] += np.add.reduceat(values, self._starts)


@dataclass
class SubsetBlock(Block):
    # So many of the first pairs were picked.
    n_picked: int

    def differentiate(self, leads: Floats, habits: Habits, by_habits: Habits) -> Floats:
        n_pairs, n_picked = len(self.compared), self.n_picked
        # In double precision, since several of them are multiplied.
        odds = np.exp(-np.vstack([np.zeros(leads.shape[1]), leads.clip(-_LONGEST_LEAD, _LONGEST_LEAD)]))
        # For each first part of the pairs, the sums over its subsets of each size.
        sums = np.zeros((n_pairs + 1, n_picked + 1, odds.shape[1]))
        sums[:, 0] = 1
        for pair in range(n_pairs):
            sums[pair + 1, 1:] = sums[pair, 1:] + odds[pair] * sums[pair, :-1]
        # The same for the last parts gives each pair's probability of being picked.
        total, later, shares = sums[-1, -1], sums[0, :-1].copy(), np.empty_like(odds)
        for pair in reversed(range(n_pairs)):
            shares[pair] = odds[pair] * (sums[pair, :-1] * later[::-1]).sum(axis=0) / total
            later[1:] += odds[pair] * later[:-1]
        shares[:n_picked] -= 1
        lapse, holds = self._spread(habits.lapse), odds[:n_picked].prod(axis=0) / total
        gap = 1 / comb(n_pairs, n_picked) - holds
        by_likelihood = self.weights / (holds + lapse * gap)
        self._gather(by_likelihood * gap, by_habits.lapse)
        return (by_likelihood * (1 - lapse) * holds * shares[1:]).astype(np.float32)


@dataclass
class SliderBlock(Block):
    # 2p - 1. For an answer at the end, it is where the last step begins.
    positions: Floats
    is_at_end: bool

    def differentiate(self, leads: Floats, habits: Habits, by_habits: Habits) -> Floats:
        lapse, boldness, noise = map(self._spread, habits)
        expected = np.tanh(leads[0] / 2)
        residuals = (self.positions - boldness * expected) / noise
        # Twice the logistic distribution function, less 1.
        centred = np.tanh(residuals / 2)
        if self.is_at_end:
            holds, guess, slopes = (1 - centred) / 2, _SLIDER_STEP / 4, (1 + centred) / 2
            by_log_noise = slopes * residuals
        else:
            holds, guess, slopes = (1 - centred * centred) * (_SLIDER_STEP / 4) / noise, _SLIDER_STEP / 2, centred
            by_log_noise = slopes * residuals - 1
        gap = guess - holds
        by_likelihood = self.weights / (holds + lapse * gap)
        by_log_holds = by_likelihood * (1 - lapse) * holds / noise
        by_centre = by_log_holds * slopes
        self._gather(by_likelihood * gap, by_habits.lapse)
        self._gather(by_centre * expected, by_habits.boldness)
        self._gather(by_log_holds * by_log_noise, by_habits.noise)
        return (by_centre * boldness * (1 - expected * expected) / 2)[None]


def arrange_blocks(responses: Responses, n_items: int) -> tuple[Pairs, list[Block]]:
    items, pattern, confidence, weights, annotators = responses[:5]
    places = sorted({pair for choice in pattern for pair in choice})
    codes = np.array([encode_pairs(items[:, first], items[:, second], n_items) for first, second in places])
    distinct, numbers = np.unique(codes, return_inverse=True)
    numbers = numbers.astype(np.uint32)

    is_inside = confidence < 1
    # Ones and ties say no more than plain choices do.
    has_slider = bool((is_inside & (confidence > 0.5)).any())
    positions = np.where(is_inside, 2 * confidence - 1, confidence[is_inside].max(initial=0.5))
    order = np.argsort(annotators, kind="stable")
    blocks: list[Block] = []

    def add(compared: Integers, is_included: np.ndarray, weights: Floats, is_at_end: bool | None = None) -> None:
        included = order[is_included[order]]
        for start in range(0, len(included), _BLOCK_ROWS):
            rows = included[start : start + _BLOCK_ROWS]
            people, counts = np.unique(annotators[rows], return_counts=True)
            columns = compared.take(rows, axis=1), weights[rows].astype(np.float32), rows, people, counts
            if responses.is_subset:
                blocks.append(SubsetBlock(*columns, len(pattern)))
            elif is_at_end is None:
                blocks.append(Block(*columns))
            else:
                blocks.append(SliderBlock(*columns, positions[rows].astype(np.float32), is_at_end))

    for choice in [(*(one[0] for one in pattern), *pattern[0][1:])] if responses.is_subset else pattern:
        compared = numbers[[places.index(pair) for pair in choice]]
        if has_slider and len(choice) == 2:
            add(compared, np.isnan(confidence), weights)
            add(compared, is_inside, weights, is_at_end=False)
            add(compared, confidence == 1, weights, is_at_end=True)
            continue
        is_tie = confidence == 0.5
        add(compared, ~is_tie, weights)
        # A tie is an equal share of an answer for each pair.
        for turn in range(len(choice) if is_tie.any() else 0):
            add(np.roll(compared, turn, axis=0), is_tie, weights / len(choice))
    return Pairs(n_items, distinct), blocks
