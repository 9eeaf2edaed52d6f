"""Maximum likelihood difference scaling.

For a triad of items a < b < c in physical order, with b as its target,

    P(a is found closer to b than c is) = Phi(((psi[c] - psi[b]) - (psi[b] - psi[a])) / sigma)

with psi = 0 for the first item and 1 for the last. That is a probit regression on psi / sigma.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import chdtri, ndtr, ndtri, stdtrit

from embedding._estimator import TripletEstimator
from embedding._probit import Evaluation, Probit
from embedding._solver import on_one_thread
from embedding._types import Floats, Integers, Mask
from embedding._validation import check_annotators, check_number, check_triplets, check_weights

MAX_LAPSE = 0.4
# Of a coefficient, in units of the noise. A larger variance means that the likelihood rises without end.
MAX_VARIANCE = 1e4
ROUGH_TOLERANCE = 1e-4
MIN_PEOPLE = 3
NORMAL_QUANTILE = float(ndtri(0.975))


class MLDS(TripletEstimator):
    """A perceptual scale for items whose physical order is known. They must be numbered in that order.

    It reads the triads: the triplets whose target lies between its options. The others can be answered from the order
    alone, without comparing two differences, and are left out.

    Parameters
    ----------
    lapse : float, optional
        The share of answers that are guesses. With 0, it is the model of Maloney and Yang. By default it is 0 unless
        the Bayesian information criterion favours a fitted share, since slips on easy triads distort a probit fit.
    n_items : int, optional
        By default, one more than the largest item number.

    Attributes
    ----------
    scale_ : array of shape (n_items,)
        0 for the first item and 1 for the last. It need not rise throughout. An item in no triad has NaN.
    scale_interval_ : array of shape (n_items, 2)
        95% intervals, by the delta method. With three or more annotators, they allow for other people.
    sigma_, sigma_interval_ : float, and array of shape (2,)
        The standard deviation of the noise in a judgement, on that scale.
    is_clear_ : bool
        Whether the last item lies clearly above the first. If not, the answers are like guesses or reversed, and the
        scale means nothing.
    lapse_ : float
    is_separated_ : bool
        Whether some answers can be fitted without any noise, so that the likelihood has no maximum. The fit then uses
        Firth's penalty, and the true noise may be any amount below `sigma_`.
    samples_annotators_ : bool
        Whether the intervals allow for other people.

    References
    ----------
    Laurence Maloney and Joong Nam Yang (2003). Maximum likelihood difference scaling. Journal of Vision, 3(8), 573-585.

    David Firth (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80(1), 27-38.

    Examples
    --------
    >>> from itertools import combinations
    >>> a, b, c = np.tile(list(combinations(range(5), 3)), (300, 1)).T
    >>> truth = np.array([0, 0.5, 0.7, 0.9, 1])
    >>> is_a = truth[c] - 2 * truth[b] + truth[a] > np.random.default_rng(0).normal(0, 0.2, len(a))
    >>> MLDS().fit(np.column_stack([b, np.where(is_a, a, c), np.where(is_a, c, a)])).scale_.round(1)
    array([0. , 0.5, 0.7, 0.9, 1. ])
    """

    def __init__(self, *, lapse: float | None = None, n_items: int | None = None) -> None:
        self.lapse = lapse
        self.n_items = n_items

    @on_one_thread
    def fit(
        self,
        triplets: ArrayLike,
        confidence: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        annotators: ArrayLike | None = None,
    ) -> Self:
        """Fit triplets of shape (n, 3). Of a confidence it reads only whether it is 0.5, a tie, which is left out.

        Raises `ValueError` if the triads do not determine a scale from the first item to the last.
        """
        rows, n_items = check_triplets(triplets, self.n_items)
        weights = check_weights(sample_weight, len(rows))
        is_used = find_triads(rows) & (weights > 0)
        if confidence is not None:
            is_used &= np.asarray(confidence) != 0.5
        people = np.zeros(len(rows), int) if annotators is None else check_annotators(annotators, len(rows))[1]
        rows, weights, people = rows[is_used], weights[is_used], np.unique(people[is_used], return_inverse=True)[1]

        seen = np.unique(rows)
        if not len(seen) or seen[0] != 0 or seen[-1] != n_items - 1:
            raise ValueError("the first and the last item must both be in a triad")
        triads, numbers = np.unique(np.sort(np.searchsorted(seen, rows), axis=1), axis=0, return_inverse=True)
        design = np.zeros((len(triads), len(seen)))
        np.put_along_axis(design, triads, np.array([1, -2, 1]), axis=1)
        design = design[:, 1:]
        if np.linalg.matrix_rank(design.T @ design, hermitian=True) < design.shape[1]:
            raise ValueError("there are too few different triads to place every item")

        is_yes = rows[:, 1] < rows[:, 2]
        model, coefficients, covariance = self._maximise(
            Probit(design, np.bincount(numbers, weights * is_yes), np.bincount(numbers, weights * ~is_yes))
        )
        self.lapse_, self.is_separated_ = model.lapse, model.is_penalised
        spreads = [NORMAL_QUANTILE**2 * covariance]
        self.samples_annotators_ = bool(people.max() + 1 >= MIN_PEOPLE)
        if self.samples_annotators_:
            signs = np.where(is_yes, 1, -1)
            residuals = weights * signs * model.measure_slopes(signs * (design @ coefficients)[numbers])
            spreads.append(_spread_between_people(design, numbers, residuals, people, covariance))
        self._anchor(coefficients, spreads, seen, n_items)
        if self.is_separated_ and self.sigma_ > 0:
            # Standard errors grow without noise, so the likelihood is set against that of guesses instead.
            gain = replace(model, is_penalised=False).evaluate(coefficients).value + weights.sum() * np.log(2)
            self.is_clear_ |= bool(2 * gain > chdtri(len(coefficients), 0.05))
        return self

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return the probability that each row holds, shape (n,). It is NaN for a row that is no triad."""
        self._check_is_fitted()
        rows = check_triplets(triplets, len(self.scale_))[0]
        target, closer, farther = self.scale_[rows].T
        margins = np.sign(rows[:, 2] - rows[:, 1]) * (closer + farther - 2 * target) / self.sigma_
        return np.where(find_triads(rows), self.lapse_ / 2 + (1 - self.lapse_) * ndtr(margins), np.nan)

    def _maximise(self, model: Probit) -> tuple[Probit, Floats, Floats]:
        """Return the model that was fitted, its coefficients, and their covariance."""
        if self.lapse is not None:
            model = replace(model, lapse=check_number("lapse", self.lapse, 0, MAX_LAPSE))
        coefficients, found = model.maximise(np.zeros(model.design.shape[1]))
        model = _add_lapses(model, coefficients, found.value) if self.lapse is None else model
        model, coefficients, found = _maximise_finitely(model, coefficients)
        information = found.information
        if self.lapse is None and model.lapse:
            information = information - model.measure_lapse_cost(coefficients)
        return model, coefficients, np.linalg.inv(information)

    def _anchor(self, coefficients: Floats, spreads: list[Floats], seen: Integers, n_items: int) -> None:
        """Each of `spreads` is a covariance times its squared quantile. An interval is the widest that they give."""
        span = coefficients[-1] or 1e-12
        values = coefficients / span
        gradients = np.eye(len(values))
        gradients[:, -1] -= values
        squares = np.max([((gradients @ spread) * gradients).sum(axis=1) for spread in spreads], axis=0)
        self.scale_, margins = np.full((2, n_items), np.nan)
        self.scale_[seen] = [0, *values]
        margins[seen] = [0, *np.sqrt(squares.clip(0)) / abs(span)]
        self.scale_interval_ = self.scale_[:, None] + margins[:, None] * [-1, 1]

        # Whether these people have a scale does not depend on what others might do.
        self.is_clear_ = bool(span > np.sqrt(spreads[0][-1, -1]))
        margin = np.sqrt(max(spread[-1, -1] for spread in spreads))
        self.sigma_ = float(1 / span)
        lowest = 0 if self.is_separated_ else 1 / (span + margin)
        self.sigma_interval_ = np.array([lowest, 1 / (span - margin) if span > margin else np.inf])


def find_triads(rows: np.ndarray) -> Mask:
    """Which rows have a target between their two options."""
    return (rows[:, 1] < rows[:, 0]) != (rows[:, 2] < rows[:, 0])


def _maximise_finitely(model: Probit, start: Floats) -> tuple[Probit, Floats, Evaluation]:
    coefficients, found = model.maximise(start)
    if np.linalg.eigvalsh(found.information)[0] > 1 / MAX_VARIANCE:
        return model, coefficients, found
    penalised = replace(model, is_penalised=True)
    return penalised, *penalised.maximise(np.zeros(len(start)))


def _add_lapses(model: Probit, start: Floats, without: float) -> Probit:
    """Only if they raise the log-likelihood, which is `without` so far, by as much as the BIC asks."""
    needed = without + np.log(max(model.n_yes.sum() + model.n_no.sum(), 2)) / 2
    if needed >= model.measure_saturated():
        return model
    best = minimize_scalar(
        lambda lapse: -replace(model, lapse=lapse).maximise(start, ROUGH_TOLERANCE)[1].value,
        bounds=(0, MAX_LAPSE),
        method="bounded",
        options={"xatol": 1e-3},
    )
    if -best.fun <= needed:
        return model
    # Few answers can often be fitted as all lapses and no noise. That gain does not survive the penalty.
    lapsing = replace(model, lapse=float(best.x))
    return lapsing if lapsing.evaluate(_maximise_finitely(lapsing, start)[1]).value > needed else model


def _spread_between_people(
    design: Floats, numbers: Integers, residuals: Floats, people: Integers, covariance: Floats
) -> Floats:
    """The sandwich covariance with people as clusters, times the square of Student's quantile."""
    n_people = people.max() + 1
    scores = np.column_stack([np.bincount(people, residuals * column[numbers]) for column in design.T])
    moves = (scores - scores.mean(axis=0)) @ covariance
    return stdtrit(n_people - 1, 0.975) ** 2 * n_people / (n_people - 1) * moves.T @ moves
