"""Maps of items from the answers to a triplet or odd-one-out experiment.

The names in `__all__` are public. The modules of this package are not, and may change in any release.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tercet.answers import Answers
    from tercet.checking import AnnotatorCheck, check_annotators
    from tercet.comparing import Comparison, compare, list_queries
    from tercet.errors import Refusal
    from tercet.fitting import fit, trust
    from tercet.matrices import save_rdms
    from tercet.reading import read
    from tercet.results import Result, load
    from tercet.separate_results import SeparateResults

__all__ = [
    "AnnotatorCheck",
    "Answers",
    "Comparison",
    "Refusal",
    "Result",
    "SeparateResults",
    "check_annotators",
    "compare",
    "fit",
    "list_queries",
    "load",
    "read",
    "save_rdms",
    "trust",
]

_HOMES = {
    "AnnotatorCheck": "checking",
    "Answers": "answers",
    "Comparison": "comparing",
    "Refusal": "errors",
    "Result": "results",
    "SeparateResults": "separate_results",
    "check_annotators": "checking",
    "compare": "comparing",
    "fit": "fitting",
    "list_queries": "comparing",
    "load": "results",
    "read": "reading",
    "save_rdms": "matrices",
    "trust": "fitting",
}


def __getattr__(name: str) -> Any:
    # Each name loads when it is first used, so that the command and the site wait only for what they need.
    if name not in _HOMES:
        raise AttributeError(f"module 'tercet' has no attribute {name!r}")
    return getattr(_import_module(f"tercet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
