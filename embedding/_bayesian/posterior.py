"""The draws of one fit, and what is read from them."""

from functools import cached_property

import numpy as np

from embedding._bayesian.consensus import Consensus
from embedding._bayesian.model import Model
from embedding._bayesian.pairs import find_leads
from embedding._bayesian.people import allow_for_people
from embedding._bayesian.responses import Responses, SliderBlock
from embedding._bayesian.summary import (
    MIN_RELIABILITY,
    average_maps,
    correct_for_chance,
    find_principal_axes,
    measure_common_share,
)
from embedding._types import Floats

MAX_AXES = 32
_NEW_AXIS_WIDTH = 0.05


class Posterior:
    # What the final map adds to the dissimilarities of the model's pairs.
    specifics: Floats | None = None

    def __init__(self, model: Model, vectors: list[Floats], rng: np.random.Generator) -> None:
        self._model, self._vectors, self._rng = model, vectors, rng
        self.states = [model.interpret(vector) for vector in vectors]
        self.kernel = model.interpret(np.mean(vectors, axis=0)).kernel
        self.mean, self.deviations = average_maps(np.array([state.points for state in self.states]))
        self._item_weights = model.pairs.add_by_item(model.add_by_pair([block.weights for block in model.blocks]))

    def allow_for_people(self, responses: Responses) -> Floats:
        """Return wider deviations."""
        last = self.states[-1]._replace(points=self.mean + self.deviations[-1])
        return allow_for_people(self._model, last, responses, self.deviations, self._rng)

    def measure_reliability(self, deviations: Floats) -> Floats:
        """Return the share of each axis that is signal, if the draws deviate so."""
        return correct_for_chance(measure_common_share(self.mean, deviations, self._item_weights), self._by_chance)

    @cached_property
    def _by_chance(self) -> Floats:
        """Turning makes any maps agree in part, and all the more if they share features. So do maps from the prior."""
        model, is_map = self._model, self._model.mark_map()
        fresh = self._rng.standard_normal((len(self._vectors[::3]), model.size), np.float32)
        redrawn = np.where(is_map, fresh, self._vectors[::3])
        unrelated = np.array([model.interpret(vector).points for vector in redrawn])
        return measure_common_share(*average_maps(unrelated), self._item_weights)

    def find_map(self, n_least: int, *, may_grow: bool) -> Floats:
        consensus = Consensus(self._model, self.mean + self.deviations, self.kernel, self._rng, self.specifics)
        if may_grow and self.specifics is not None:
            start = self._rng.normal(0, _NEW_AXIS_WIDTH, (len(self.mean), min(MAX_AXES, len(self.mean) - 1)))
            start[:, : self.mean.shape[1]] += self.mean
            widest = consensus.fit(start)[0]
            widest -= widest.mean(axis=0)
            return consensus.fit_fewest(widest @ find_principal_axes(widest), n_least)
        # Without any structure, further axes would only fit the draws' own noise.
        if may_grow and self.measure_reliability(self.deviations)[0] > MIN_RELIABILITY:
            return consensus.fit_fewest(self.mean, n_least)
        return consensus.fit(self.mean[:, :n_least])[0]

    def rate_annotators(self) -> tuple[Floats, float]:
        """Return each annotator's reliability, and the share of all answers that are guesses."""
        model = self._model
        lapse, boldness, noise = np.mean([state.habits for state in self.states], axis=0, dtype=float)
        counts, on_slider = np.full(model.n_annotators, 1e-9), np.zeros(model.n_annotators)
        for block in model.blocks:
            counts[block.people] += block.counts
            on_slider[block.people] += block.counts * isinstance(block, SliderBlock)
        reliability = 1 - lapse
        if on_slider.any():
            # On a slider, a guesser may also pass for someone timid and noisy.
            signal = boldness * self._measure_slider_signal()
            correlation = signal / np.hypot(signal, noise * np.pi / 3**0.5)
            reliability *= 1 - on_slider / counts * (1 - correlation)
        return reliability, float(np.average(lapse, weights=counts))

    def _measure_slider_signal(self) -> float:
        """The root mean square of 2q - 1."""
        values = self.kernel.apply(self._model.pairs.measure(self.states[-1].points)).values
        blocks = [block for block in self._model.blocks if isinstance(block, SliderBlock)]
        leads = [find_leads(values, block.compared)[0] for block in blocks]
        return float(np.sqrt(np.square(np.tanh(np.concatenate(leads) / 2)).mean()))
