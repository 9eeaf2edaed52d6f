"""Everything that can be computed from answers. Each analysis has typed parameters, a typed result, and a line here.

The site, the command and notebooks all read this registry, so importing it loads no numerical library but NumPy.
"""

from typing import Any

from tercet.analyses.base import Analysis

__all__ = ["ANALYSES", "Analysis"]

_ALL: list[Analysis[Any, Any]] = []
ANALYSES = {analysis.name: analysis for analysis in _ALL}
