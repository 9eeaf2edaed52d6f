"""The map that averages all maps that are plausible given the answers.

`model` defines the posterior, from `pairs` and `responses`. `sampling` draws from it with the `sampler`, and `clusters`
allows for repeated queries and for other people. `summary` counts the dimensions, and `consensus` gives the one map.
"""

from embedding._bayesian.estimator import BayesianMap

__all__ = ["BayesianMap"]
