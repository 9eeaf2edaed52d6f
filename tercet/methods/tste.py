from tercet.methods.base import Paper
from tercet.methods.single_map import MapMethod

METHOD = MapMethod(
    name="tste",
    title="t-STE",
    estimator="TSTE",
    paper=Paper(
        "van der Maaten and Weinberger, 2012",
        "van der Maaten, L. and Weinberger, K. (2012). Stochastic triplet embedding. "
        "IEEE International Workshop on Machine Learning for Signal Processing.",
    ),
    is_standard=True,
    drops_ties=True,
    takes_features=True,
)
