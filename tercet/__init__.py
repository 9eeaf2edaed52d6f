"""Maps of items from the answers to a triplet or odd-one-out experiment.

The names in `__all__` are public. The modules of this package are not, and may change in any release.
"""

from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.reading import read

__all__ = ["Answers", "Refusal", "read"]
