from typing import Any

from tercet.answers import Answers
from tercet.methods.base import Arrays, Fit, FitDescription, Paper
from tercet.methods.settings import DIMENSIONS
from tercet.methods.single_map import MapMethod


class PersonalMethod(MapMethod):
    family = "individuals"

    def extract_arrays(self, model: Any, answers: Answers) -> Arrays:
        if answers.annotators is None:
            return super().extract_arrays(model, answers)
        return super().extract_arrays(model, answers) | {"annotators": model.annotators_, "weights": model.weights_}

    def summarise(self, fit: Fit) -> dict[str, Any]:
        return super().summarise(fit) | {"personal": {"shrinkage": fit.model.shrinkage_}}

    def name_model(self, fit: FitDescription) -> str:
        shrinkage = fit.summary["personal"]["shrinkage"]
        how = f"shrunk towards the crowd's with a penalty of {shrinkage:g}" if shrinkage else "which stayed equal"
        return f"{self.cited_name}, {how}"


METHOD = PersonalMethod(
    name="personal",
    title="Personal weights",
    full_name="t-STE and weights on the axes for each annotator",
    estimator="PersonalWeights",
    paper=Paper(
        "Carroll and Chang, 1970",
        "Carroll, J. D. and Chang, J.-J. (1970). Analysis of individual differences in multidimensional scaling via an "
        "N-way generalization of “Eckart-Young” decomposition. Psychometrika, 35, 283-319.",
    ),
    settings={DIMENSIONS: 2},
    drops_ties=True,
    reads_annotators=True,
)
