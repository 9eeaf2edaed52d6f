"""The methods that give a map for each attribute that people compared by."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.methods.single_map import MapMethod


class SeveralMapsMethod(MapMethod, ABC):
    family = "several-maps"
    yields = "several maps"
    is_slow = True

    @abstractmethod
    def estimate_preferences(self, model: Any, answers: Answers) -> np.ndarray:
        """Each annotator's share for each map, in the order of their ids."""
