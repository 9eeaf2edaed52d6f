"""Maps of items from triplets: arrays in, arrays out.

A triplet is a row (target, closer, farther) of item numbers counted from 0.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embedding import designs, metrics, multiview, observations, selection, simulation, uncertainty
    from embedding._bayesian import BayesianMap
    from embedding._ckl import CKL
    from embedding._distances import DistanceEstimator
    from embedding._gnmds import GNMDS
    from embedding._mixture import AnnotatorMixture
    from embedding._mlds import MLDS
    from embedding._mvte import MVTE
    from embedding._personal import PersonalWeights
    from embedding._reliability import AnnotatorReliability
    from embedding._soe import SOE
    from embedding._sparse import SPoSE
    from embedding._tste import TSPTE, TSTE

__all__ = [
    "CKL",
    "GNMDS",
    "MLDS",
    "MVTE",
    "SOE",
    "TSPTE",
    "TSTE",
    "AnnotatorMixture",
    "AnnotatorReliability",
    "BayesianMap",
    "DistanceEstimator",
    "PersonalWeights",
    "SPoSE",
    "designs",
    "metrics",
    "multiview",
    "observations",
    "selection",
    "simulation",
    "uncertainty",
]

_HOMES = {
    "BayesianMap": "_bayesian",
    "TSPTE": "_tste",
    "TSTE": "_tste",
    "SOE": "_soe",
    "GNMDS": "_gnmds",
    "SPoSE": "_sparse",
    "CKL": "_ckl",
    "MLDS": "_mlds",
    "MVTE": "_mvte",
    "AnnotatorMixture": "_mixture",
    "AnnotatorReliability": "_reliability",
    "PersonalWeights": "_personal",
    "DistanceEstimator": "_distances",
}


def __getattr__(name: str) -> Any:
    # numba and SciPy are slow to import, and a web server needs neither.
    if name in _HOMES:
        return getattr(_import_module(f"embedding.{_HOMES[name]}"), name)
    if name in __all__:
        return _import_module(f"embedding.{name}")
    raise AttributeError(f"module 'embedding' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
