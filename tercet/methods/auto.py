"""The default method: the mean of many plausible maps, which needs no setting."""

from typing import Any

from tercet.methods.base import EstimatorParameters, Paper
from tercet.methods.single_map import MapMethod
from tercet.tasks import Task

SAMPLER_PAPER = Paper(
    "Leimkuhler and Matthews, 2013",
    "Leimkuhler, B. and Matthews, C. (2013). Rational construction of stochastic numerical methods for molecular "
    "sampling. Applied Mathematics Research eXpress, 2013(1), 34-56.",
)
RELEVANCE_PAPER = Paper(
    "Neal, 1996",
    "Neal, R. M. (1996). Bayesian Learning for Neural Networks. Lecture Notes in Statistics 118. Springer.",
)
# Enough for a mean map, though not for its intervals.
QUICK_DRAWS = 20


def name_model(task: Task) -> str:
    return "Bayesian multidimensional scaling" if task.n_values else METHOD.full_name


class AutoMethod(MapMethod):
    yields = "plausible maps"

    def quicken(self, parameters: EstimatorParameters) -> EstimatorParameters:
        return parameters | {"n_draws": QUICK_DRAWS}

    def describe_prior(self, model: Any) -> EstimatorParameters:
        return {"feature_share": round(float(model.feature_share_), 3)}


METHOD = AutoMethod(
    name="auto",
    title="Recommended map",
    full_name="a Bayesian triplet embedding",
    estimator="BayesianMap",
    explanation="It is the average of many maps that fit the answers, in as many dimensions as they support.",
    further_papers=(SAMPLER_PAPER, RELEVANCE_PAPER),
    settings={},
    is_standard=True,
    takes_features=True,
    fits_dissimilarities=True,
)
