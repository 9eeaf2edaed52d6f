from typing import Any

from tercet.answers import Answers
from tercet.methods.base import EstimatorParameters, Method, Paper
from tercet.methods.settings import DIMENSIONS
from tercet.progress import Progress


class SparseMethod(Method):
    family = "dimensions"
    yields = "sparse dimensions"
    is_slow = True
    max_dimensions = 200
    drops_dimensions = True

    def fit_quietly(self, answers: Answers, parameters: EstimatorParameters, progress: Progress) -> Any:
        """Nobody asks how well the dimensions of a part reproduce."""
        return super().fit_quietly(answers, parameters | {"n_init": 1}, progress)


METHOD = SparseMethod(
    name="sparse",
    title="Sparse embedding",
    full_name="a sparse positive similarity embedding",
    estimator="SPoSE",
    paper=Paper(
        "Hebart et al., 2020",
        "Hebart, M. N., Zheng, C. Y., Pereira, F. and Baker, C. I. (2020). Revealing the multidimensional mental "
        "representations of natural objects underlying human similarity judgements. "
        "Nature Human Behaviour, 4, 1173-1185.",
    ),
    settings={DIMENSIONS: 30},
    drops_ties=True,
)
