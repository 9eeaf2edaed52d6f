from typing import Any

import numpy as np

from tercet.answers import Answers
from tercet.methods.settings import AUTO, DIMENSIONS, MAPS
from tercet.methods.several_maps import SeveralMapsMethod


class MixtureMethod(SeveralMapsMethod):
    def estimate_preferences(self, model: Any, answers: Answers) -> np.ndarray:
        return model.preferences_


METHOD = MixtureMethod(
    name="mixture",
    title="Annotator mixture",
    full_name="a mixture of maps with preferences for each annotator",
    estimator="AnnotatorMixture",
    explanation="It learns from who answered what.",
    settings={DIMENSIONS: 2, MAPS: AUTO},
    is_standard=True,
    reads_annotators=True,
)
