from tercet.methods.base import Paper
from tercet.methods.single_map import MapMethod

METHOD = MapMethod(
    name="ckl",
    title="CKL",
    full_name="crowd kernel learning",
    estimator="CKL",
    explanation="Crowd kernel learning assumes that people go by the ratio of the two distances.",
    paper=Paper(
        "Tamuz et al., 2011",
        "Tamuz, O., Liu, C., Belongie, S., Shamir, O. and Kalai, A. T. (2011). Adaptively learning the crowd kernel. "
        "Proceedings of the 28th International Conference on Machine Learning.",
    ),
    drops_ties=True,
    takes_features=True,
)
