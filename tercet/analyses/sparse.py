"""The fit of sparse, non-negative dimensions. Its items are compared by the dot product, and not by distance."""

from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tercet.analyses.base import Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis, FitParameters, MapsFit, count_groups
from tercet.answers import Answers
from tercet.methods.base import EstimatorParameters
from tercet.methods.settings import DIMENSIONS
from tercet.progress import Progress

# The mean correlation from which a dimension counts as found again.
REPRODUCED = 0.9


class Sparsity(msgspec.Struct, frozen=True, kw_only=True):
    n_dimensions: int
    n_reproduced: int
    penalty: float
    is_penalty_chosen: bool
    n_starts: int
    # The dimensions of a first fit that dropped none. The result's parameters have those of the last.
    n_first_tried: int | None = None


class SparseFit(MapsFit, frozen=True, kw_only=True, tag="sparse/1"):
    sparse: Sparsity
    # For each dimension, its mean correlation with the best match from other random starts.
    reproducibility: Array


class SparseAnalysis(FitAnalysis[SparseFit]):
    def _fit(
        self, given: Answers, parameters: FitParameters, seed: int, progress: Progress
    ) -> tuple[SparseFit, Estimate]:
        fit, estimate = super()._fit(given, parameters, seed, progress)
        n_asked = parameters.translate(self.method, seed)[DIMENSIONS.parameter]
        if fit.n_axes != n_asked:
            fit = replace(fit, sparse=replace(fit.sparse, n_first_tried=n_asked))
        return fit, estimate

    def _fit_model(
        self, usable: Answers, parameters: EstimatorParameters, progress: Progress
    ) -> tuple[Any, EstimatorParameters, Progress]:
        """A fit that drops no dimension may have had too few, so it starts again from twice as many.

        Nobody knows beforehand how often, so each fit takes half of the progress that is left.
        """
        while True:
            model, _, progress = super()._fit_model(usable, parameters, progress)
            n_axes, most = parameters[DIMENSIONS.parameter], self.method.max_dimensions
            if _count_kept(model) < n_axes or n_axes >= most:
                return model, parameters, progress
            parameters = parameters | {DIMENSIONS.parameter: min(2 * n_axes, most)}

    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> SparseFit:
        model = estimate.model
        sparsity = Sparsity(
            n_dimensions=_count_kept(model),
            n_reproduced=int((model.reproducibility_ >= REPRODUCED).sum()),
            penalty=float(model.penalty_),
            is_penalty_chosen=model.penalty is None,
            n_starts=model.n_init,
        )
        return SparseFit(
            **asdict(fit),
            maps=Array(model.embedding_[None]),
            n_groups=count_groups(estimate),
            sparse=sparsity,
            reproducibility=Array(model.reproducibility_),
        )


def _count_kept(model: Any) -> int:
    return int(model.embedding_.any(axis=0).sum())
