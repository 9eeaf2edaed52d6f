"""The fit of sparse, non-negative dimensions. Its items are compared by the dot product, and not by distance."""

import msgspec
from msgspec.structs import asdict

from tercet.analyses.base import Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis, MapsFit, count_groups
from tercet.progress import Progress

# The mean correlation from which a dimension counts as found again.
REPRODUCED = 0.9


class Sparsity(msgspec.Struct, frozen=True, kw_only=True):
    n_dimensions: int
    n_reproduced: int
    penalty: float
    is_penalty_chosen: bool
    n_starts: int


class SparseFit(MapsFit, frozen=True, kw_only=True, tag="sparse/1"):
    sparse: Sparsity
    # For each dimension, its mean correlation with the best match from other random starts.
    reproducibility: Array


class SparseAnalysis(FitAnalysis[SparseFit]):
    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> SparseFit:
        model = estimate.model
        sparsity = Sparsity(
            n_dimensions=int(model.embedding_.any(axis=0).sum()),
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
