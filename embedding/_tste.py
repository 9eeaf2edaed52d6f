"""t-SPTE (Mojsilovic and Ukkonen, 2019) and t-STE (van der Maaten and Weinberger, 2012): one map.

Both model the probability of a triplet as q = t(closer) / (t(closer) + t(farther)), with
t = (1 + squared distance to the target) ** (-(degrees of freedom + 1) / 2).
For the coordinates X of N items in D dimensions, and triplets with confidence p and weight w, they minimise

    t-STE     -sum(w log q)                          + penalty * |X|^2
    t-SPTE    m / 2 * log(1 + sum(w (p - q)^2) / f)  + penalty * |X|^2

where |X|^2 is the sum of the squared coordinates, and

    m = W^2 / (W + 2 N D), with W = sum(w)    the number of answers, discounted for the noise that a map can absorb
    f = 0.0003 N                              a floor below which the squared error counts as negligible

Without the penalty, t-SPTE has the same minima as the least squares of Mojsilovic and Ukkonen (2019, Eq. 5.6). The
logarithm comes from a normal likelihood whose variance is also estimated. It makes the penalty matter on noisy
answers, and hardly at all on noise-free ones.

The lifted start uses f = 0.03 N, which keeps its objective smooth.

On a line, heavy tails swap neighbours: they never expect a sure answer, so the map gives up a few close calls to
widen other gaps. A t-STE map with one dimension is therefore refitted with infinite degrees of freedom, where
t = exp(-squared distance). That fit is kept only if its objective is far lower, as it is on nearly noise-free answers.
"""

from copy import copy
from dataclasses import replace
from typing import Self

from numpy.typing import ArrayLike

from embedding._estimator import choose_exponent
from embedding._kernel import GAUSSIAN
from embedding._losses import ChoiceLoss, ConfidenceLoss
from embedding._objective import Loss
from embedding._prior_choice import PriorParameters
from embedding._single_map import SingleMap
from embedding._solver import Callback
from embedding._triplet_set import TripletSet
from embedding._types import Seed
from embedding._validation import check_confidence

# t-SPTE's f, per item.
_ERROR_FLOOR = 3e-4
_START_ERROR_FLOOR = 3e-2
# Heavy tails forgive an item that is in the wrong place. Features keep it from there, and lighter tails learn more.
_FREEDOM_WITH_FEATURES = 3
_GAUSSIAN_LOSS = ChoiceLoss(GAUSSIAN)


class _StudentMap(SingleMap):
    _penalty_per_exponent: float

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_items: int | None = None,
        degrees_of_freedom: float | None = None,
        penalty: float | None = None,
        feature_share: float | None = None,
        max_iter: int = 500,
        init: ArrayLike | None = None,
        warm_start: bool = False,
        callback: Callback | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.n_items = n_items
        self.degrees_of_freedom = degrees_of_freedom
        self.penalty = penalty
        self.feature_share = feature_share
        self.max_iter = max_iter
        self.init = init
        self.warm_start = warm_start
        self.callback = callback
        self.random_state = random_state

    def _get_exponent(self) -> float:
        return choose_exponent(self.degrees_of_freedom, usual=max(1, self.n_components - 1))

    def _get_penalty(self) -> float:
        return self._penalty_per_exponent * self._get_exponent() if self.penalty is None else super()._get_penalty()

    def _adapt_to_features(self) -> PriorParameters:
        tails = self.degrees_of_freedom or max(_FREEDOM_WITH_FEATURES, self.n_components - 1)
        return {"degrees_of_freedom": tails, "penalty": copy(self).set_params(degrees_of_freedom=tails)._get_penalty()}


class TSPTE(_StudentMap):
    """t-SPTE: a map that reproduces the confidence of each answer. `predict_proba` is the expected confidence.

    Parameters
    ----------
    n_components : int
        Dimensions of the map.
    n_items : int, optional
        By default, one more than the largest item number.
    degrees_of_freedom : float, optional
        By default `n_components - 1`, and at least 1.
    penalty : float, optional
        Weight of the L2 penalty on the coordinates, which prevents overfitting on sparse data. By default
        `(degrees_of_freedom + 1) / 4`. With 0, the minima are those of the published objective.
    feature_share : float, optional
        In a fit with `features`, the share of the coordinates' variance that they are expected to explain, from 0 to
        0.999. By default, cross-validation chooses it, together with a multiple of the penalty. Unless they are
        given, the degrees of freedom are then at least 3.
    max_iter : int
        The maximum number of L-BFGS steps in the last stage.
    init : array of shape (n_items, n_components), optional
        A map to start from. It may lack the last items.
    warm_start : bool
        Start each fit from the one before.
    callback : callable, optional
        Called after every step with the fraction completed, from 0 to 1. If it returns True, the fit ends where it is.
    random_state : int or Generator, optional

    Attributes
    ----------
    embedding_ : array of shape (n_items, n_components)
        Centred, with the widest axis first, unless it began from a given map. A line rises with the items' numbers.
    groups_ : array of shape (n_items,)
        0 for the largest group that triplets connect, 1 for the next, and so on. Unseen items have -1, and lie at 0
        or where their features predict.
    prior_ : dict
        The parameters that were chosen for the features. Setting them repeats the fit without the search.
    n_iter_ : int
    converged_ : bool

    References
    ----------
    Stefan Mojsilovic and Antti Ukkonen (2019). Relative distance comparisons with confidence judgements.

    Examples
    --------
    >>> import numpy as np
    >>> from embedding import designs, simulation
    >>> truth = np.random.default_rng(0).normal(size=(20, 2))
    >>> triplets, confidence = simulation.answer_queries(truth, designs.balanced_random(20, 400, 0))
    >>> model = TSPTE(random_state=0).fit(triplets[:300], confidence[:300])
    >>> model.score(triplets[300:])
    1.0
    """

    _penalty_per_exponent = 0.5

    def fit(  # type: ignore[override]
        self,
        triplets: ArrayLike,
        confidence: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        features: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3) and their confidence, from 0.5 to 1. A weight of 2 counts as two rows.

        `features` has a row of numbers for each item. Items that are in no triplet are placed by them.
        """
        data = self._check_triplets(triplets, sample_weight, features)
        return self._fit(replace(data, confidence=check_confidence(confidence, len(data.rows))), features)

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        total = data.weights.sum()
        n_effective = total**2 / (total + 2 * data.n_items * self.n_components)
        floor = (_START_ERROR_FLOOR if is_start else _ERROR_FLOOR) * data.n_items
        return ConfidenceLoss(self._get_exponent(), n_effective, floor)


class TSTE(_StudentMap):
    """t-STE: the map under which plain choices are most likely.

    Its parameters and attributes are those of `TSPTE`, but `penalty` defaults to `(degrees_of_freedom + 1) / 20`.
    With one dimension, and neither of those two given, nearly noise-free answers are fitted with a Gaussian kernel,
    which swaps fewer neighbours. The attribute `is_gaussian_` says whether they were.

    References
    ----------
    Laurens van der Maaten and Kilian Weinberger (2012). Stochastic triplet embedding. 2012 IEEE International Workshop
    on Machine Learning for Signal Processing, 1-6. doi:10.1109/MLSP.2012.6349720

    Examples
    --------
    >>> TSTE(n_components=1, random_state=0).fit([[0, 1, 2], [2, 1, 0]]).score([[0, 1, 2]])
    1.0
    """

    _penalty_per_exponent = 0.1

    @property
    def is_gaussian_(self) -> bool:
        return self._loss == _GAUSSIAN_LOSS

    def _build_loss(self, data: TripletSet, *, is_start: bool) -> Loss:
        return ChoiceLoss(self._get_exponent())

    def _build_sharper_loss(self) -> Loss | None:
        is_default = self.degrees_of_freedom is None and self.penalty is None
        return _GAUSSIAN_LOSS if self.n_components == 1 and is_default else None
