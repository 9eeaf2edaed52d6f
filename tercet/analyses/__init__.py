"""Everything that can be computed from answers. Each analysis has typed parameters, a typed result, and a line here.

The site, the command and notebooks all read this registry, so importing it loads no numerical library but NumPy.
"""

from typing import Any

from tercet.analyses.annotators import ANNOTATORS
from tercet.analyses.auto import AutoAnalysis, AutoMap
from tercet.analyses.base import Analysis
from tercet.analyses.distances import DistanceAnalysis, Distances
from tercet.analyses.fits import Fit, FitAnalysis
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.analyses.several_maps import SeveralMaps, SeveralMapsAnalysis
from tercet.analyses.single_maps import (
    MapAnalysis,
    PersonalAnalysis,
    PersonalMap,
    ReliabilityAnalysis,
    ReliabilityMap,
    SingleMap,
)
from tercet.analyses.sparse import SparseAnalysis, SparseFit
from tercet.analyses.trust import TRUST
from tercet.methods import METHODS, Method

__all__ = ["ANALYSES", "FITS", "Analysis"]

# By what a method yields.
_FIT_TYPES: dict[str, tuple[type[FitAnalysis[Any]], type[Fit]]] = {
    "plausible maps": (AutoAnalysis, AutoMap),
    "map": (MapAnalysis, SingleMap),
    "reliability": (ReliabilityAnalysis, ReliabilityMap),
    "personal weights": (PersonalAnalysis, PersonalMap),
    "several maps": (SeveralMapsAnalysis, SeveralMaps),
    "sparse dimensions": (SparseAnalysis, SparseFit),
    "distances": (DistanceAnalysis, Distances),
}


def _make_fit(method: Method) -> FitAnalysis[Any]:
    analysis_type, result_type = _FIT_TYPES[method.yields]
    return analysis_type.of_method(method, result_type)


FITS = {name: _make_fit(method) for name, method in METHODS.items()}

# In the order in which a study runs and reports them: what is quick comes first.
_ALL: list[Analysis[Any, Any]] = [
    *(fit for fit in FITS.values() if not fit.is_slow),
    ANNOTATORS,
    TRUST,
    *(fit for fit in FITS.values() if fit.is_slow),
    MODELS,
    GROUPS,
    INDIVIDUALS,
]
ANALYSES = {analysis.name: analysis for analysis in _ALL}
