from typing import Any

import numpy as np

import embedding
from tercet.answers import Answers
from tercet.methods.base import EstimatorParameters, Paper
from tercet.methods.settings import DIMENSIONS, MAPS
from tercet.methods.several_maps import SeveralMapsMethod


class MultiviewMethod(SeveralMapsMethod):
    def estimate_preferences(self, model: Any, answers: Answers) -> np.ndarray:
        triplets = answers.to_choices().to_triplets()
        assert triplets.annotators is not None
        return embedding.multiview.annotator_preferences(model.embeddings_, triplets.rows, triplets.annotators)

    def cite_variant(self, options: EstimatorParameters) -> str:
        return f"t-{self.cited_name}" if options.get("heavy_tailed", True) else self.cited_name


METHOD = MultiviewMethod(
    name="mvte",
    title="MVTE",
    estimator="MVTE",
    explanation="It learns from the answers alone.",
    paper=Paper(
        "Amid and Ukkonen, 2015",
        "Amid, E. and Ukkonen, A. (2015). Multiview triplet embedding: learning attributes in multiple maps. "
        "Proceedings of the 32nd International Conference on Machine Learning.",
    ),
    settings={DIMENSIONS: 2, MAPS: 2},
    is_standard=True,
    drops_ties=True,
)
