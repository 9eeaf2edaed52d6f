"""The map that averages all maps that are plausible given the answers.

`model` defines the posterior, from `prior`, `pairs` and `responses`. `sampler` draws from it, `people` allows for other
annotators, and `summary` averages the draws.
"""

from embedding._bayesian.estimator import BayesianMap

__all__ = ["BayesianMap"]
