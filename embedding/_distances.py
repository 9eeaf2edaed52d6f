"""Distances from confidence, under the model p = 1 - near / (2 far).

Each triplet gives the ratio of two pairs' distances. Pairs are the nodes of a graph and triplets its edges;
only pairs that the graph connects share a scale.

A confidence of 1 would put a distance at 0, so confidences are capped at 0.975, a ratio of 20. If lower ones fall
between a slider's steps, the scale is finer, and the cap rises to the highest confidence below 1.

`tree` follows a breadth-first tree of that graph through a sparse linear system, so it uses one triplet a pair and
passes on each one's error. `robust` uses every triplet: it solves the weighted least squares on log distances,
then refines that by least squares on the confidences themselves, where the noise is.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.sparse.linalg import lsmr, spsolve_triangular

from embedding._estimator import TripletEstimator
from embedding._medians import take_medians
from embedding._solver import Callback, Objective, Solver, on_one_thread
from embedding._triplet_set import TripletSet
from embedding._types import Floats, Integers
from embedding._validation import check_confidence, check_triplets

# The middle of the slider's last step.
_SLIDER_END = 0.975
# Half a step, as a median gives.
_SLIDER_GRID = 0.05
# How widely log distances spread, as a variance. It sets how far noisy ones are drawn to their mean.
_LOG_VARIANCE = 0.5
_REFINEMENTS = 2
_MAX_STEPS = 200


@dataclass(frozen=True)
class PairGraph:
    """The largest connected part. Row i says that pair `short[i]` is `ratio[i]` times as long as `long[i]`."""

    pairs: Integers
    short: Integers
    long: Integers
    ratio: Floats
    weights: Floats


class DistanceEstimator(TripletEstimator):
    """The distance between every two items, without placing them in a map.

    Parameters
    ----------
    method : {"robust", "tree"}
        `tree` is Algorithm 1 of Mojsilovic and Ukkonen (2019), made for `designs.spanning_tree`; it takes the median
        of a repeated query. `robust` is far better on noisy answers. It suits any design, and wants single answers.
    n_items, callback
        As for `TSPTE`.

    Attributes
    ----------
    distances_ : array of shape (n_items, n_items)
        Scaled so that the known pairs have mean 1. Pairs outside the largest set that triplets connect have no scale
        in common with it, and are NaN.

    References
    ----------
    Mojsilovic, S. and Ukkonen, A. (2019). Relative distance comparisons with confidence judgements.

    Examples
    --------
    >>> model = DistanceEstimator("tree").fit([[0, 1, 2], [1, 0, 2]], [0.75, 0.5])
    >>> model.distances_
    array([[0.  , 0.75, 1.5 ],
           [0.75, 0.  , 0.75],
           [1.5 , 0.75, 0.  ]])
    """

    def __init__(self, method: str = "robust", *, n_items: int | None = None, callback: Callback | None = None) -> None:
        self.method = method
        self.n_items = n_items
        self.callback = callback

    @on_one_thread
    def fit(self, triplets: ArrayLike, confidence: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit triplets of shape (n, 3) and their confidence, from 0.5 to 1."""
        if self.method not in ("robust", "tree"):
            raise ValueError(f"method must be 'robust' or 'tree', not {self.method!r}")
        data = TripletSet.check(triplets, self.n_items, sample_weight)
        graph = _connect_pairs(data, check_confidence(confidence, len(data.rows)))
        solver = Solver(self.callback, _REFINEMENTS)
        lengths = _solve_tree(graph) if self.method == "tree" else _solve_robust(graph, solver)
        solver.finish()

        first, second = np.divmod(graph.pairs, data.n_items)
        self.distances_ = np.full((data.n_items, data.n_items), np.nan)
        self.distances_[first, second] = self.distances_[second, first] = lengths / lengths.mean()
        np.fill_diagonal(self.distances_, 0)
        n_known, n_pairs = len(lengths), data.n_items * (data.n_items - 1) // 2
        if n_known < n_pairs:
            warnings.warn(
                f"The triplets connect {n_known:,} of {n_pairs:,} pairs; the others are unknown.", stacklevel=3
            )
        return self

    def predict_proba(self, triplets: ArrayLike) -> Floats:
        """Return each row's expected confidence, shape (n,): below 0.5 if it is reversed, NaN if a pair is unknown."""
        self._check_is_fitted()
        target, closer, farther = check_triplets(triplets, len(self.distances_))[0].T
        return _predict(np.log(self.distances_[target, farther] / self.distances_[target, closer]))


def _predict(log_gap: Floats) -> Floats:
    return 0.5 - np.sign(log_gap) * np.expm1(-np.abs(log_gap)) / 2


def _connect_pairs(data: TripletSet, confidence: Floats) -> PairGraph:
    used = data.weights > 0
    targets, options = data.rows[used, :1].astype(np.int64), data.rows[used, 1:]
    codes = np.minimum(targets, options) * data.n_items + np.maximum(targets, options)
    pairs, ends = np.unique(codes, return_inverse=True)
    short, long = ends.reshape(-1, 2).T
    _, parts = connected_components(_link(short, long, len(pairs)), directed=False)
    is_known = parts == np.bincount(parts).argmax()
    position, kept = np.cumsum(is_known) - 1, is_known[short]
    ratio = 2 * (1 - _cap(confidence[used]))[kept]
    return PairGraph(pairs[is_known], position[short[kept]], position[long[kept]], ratio, data.weights[used][kept])


def _cap(confidence: Floats) -> Floats:
    steps = confidence[confidence < _SLIDER_END] / _SLIDER_GRID
    is_slider = np.allclose(steps, steps.round())
    return np.minimum(confidence, _SLIDER_END if is_slider else confidence[confidence < 1].max(initial=_SLIDER_END))


def _link(first: Integers, second: Integers, n_pairs: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(first)), (first, second)), shape=(n_pairs, n_pairs))


def _solve_tree(graph: PairGraph) -> Floats:
    n_pairs = len(graph.pairs)
    root = np.bincount(np.append(graph.short, graph.long)).argmax()
    order, parents = breadth_first_order(_link(graph.short, graph.long, n_pairs), root, directed=False)
    # Each triplet on a tree edge speaks for the edge's child: positive if the child is the longer pair.
    child_is_long = parents[graph.long] == graph.short
    on_tree = child_is_long | (parents[graph.short] == graph.long)
    children = np.where(child_is_long, graph.long, graph.short)[on_tree]
    signed_shortfalls = np.where(child_is_long, 1 - graph.ratio, graph.ratio - 1)[on_tree]
    place = np.argsort(order)
    medians = take_medians(place[children], signed_shortfalls, graph.weights[on_tree])
    to_parent = (1 - np.abs(medians)) ** -np.sign(medians)
    # One equation a pair, in the tree's order: root = 1, and child - ratio * parent = 0.
    steps = sparse.csr_array((to_parent, (np.arange(1, n_pairs), place[parents[order[1:]]])), shape=(n_pairs, n_pairs))
    return spsolve_triangular(sparse.eye_array(n_pairs, format="csr") - steps, np.eye(1, n_pairs)[0])[place]


def _solve_robust(graph: PairGraph, solver: Solver) -> Floats:
    n_rows, n_pairs = len(graph.ratio), len(graph.pairs)
    # A confidence's error reaches the log ratio divided by the ratio, so sure answers weigh least.
    trust = np.sqrt(graph.weights) * np.maximum(graph.ratio, 0.05)
    scale = np.bincount(np.append(graph.short, graph.long), np.tile(trust**2, 2)) ** -0.5
    cells = (np.tile(np.arange(n_rows), 2), np.append(graph.long, graph.short))
    system = sparse.csr_array((np.append(trust, -trust) * scale[cells[1]], cells), shape=(n_rows, n_pairs))
    logs = scale * lsmr(system, -trust * np.log(graph.ratio), atol=1e-10, btol=1e-10, maxiter=2_000)[0]

    # Only the answers beyond a tree's show how noisy they are.
    n_spare = graph.weights.sum() - (n_pairs - 1)
    for _ in range(_REFINEMENTS if n_spare >= 1 else 0):
        variance = 2 * build_refinement_objective(graph, 0)(logs)[0] / n_spare
        logs, _ = solver.descend(
            build_refinement_objective(graph, variance / _LOG_VARIANCE), logs, 2 * scale, _MAX_STEPS, 1e-9
        )
    return np.exp(logs - logs.max())


def build_refinement_objective(graph: PairGraph, damping: float) -> Objective:
    confidence = 1 - graph.ratio / 2

    def objective(logs: Floats) -> tuple[float, Floats]:
        gaps, spread = logs[graph.long] - logs[graph.short], logs - logs.mean()
        errors = _predict(gaps) - confidence
        slopes = graph.weights * errors * np.exp(-np.abs(gaps)) / 2
        gradient = np.bincount(graph.long, slopes, len(logs)) - np.bincount(graph.short, slopes, len(logs))
        return (graph.weights @ errors**2 + damping * spread @ spread) / 2, gradient + damping * spread

    return objective
