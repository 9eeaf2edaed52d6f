"""Maps of items from the answers to a triplet or odd-one-out experiment.

The names in `__all__` are public. The modules of this package are not, and may change in any release.
"""

from tercet.answers import Answers
from tercet.comparing import Comparison, compare
from tercet.errors import Refusal
from tercet.fitting import fit
from tercet.reading import read
from tercet.results import Result

__all__ = ["Answers", "Comparison", "Refusal", "Result", "compare", "fit", "read"]
