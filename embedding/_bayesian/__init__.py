"""The map that averages all maps that are plausible given the answers.

`model` defines the posterior, from `prior`, `pairs` and `responses`. `sampling` draws from it with the `sampler`.
`repeats` and `people` allow for answers that are not independent. `posterior` holds the draws, from which `summary`
counts the dimensions and `consensus` gives the one map.
"""

from embedding._bayesian.estimator import BayesianMap

__all__ = ["BayesianMap"]
