from tercet.methods.base import Paper
from tercet.methods.settings import DIMENSIONS
from tercet.methods.single_map import MapMethod


class PersonalMethod(MapMethod):
    family = "individuals"
    yields = "personal weights"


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
