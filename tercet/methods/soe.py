from tercet.methods.base import Paper
from tercet.methods.single_map import MapMethod

METHOD = MapMethod(
    name="soe",
    title="SOE",
    full_name="soft ordinal embedding",
    estimator="SOE",
    explanation="Soft ordinal embedding tries to put each chosen option closer by a margin.",
    paper=Paper(
        "Terada and von Luxburg, 2014",
        "Terada, Y. and von Luxburg, U. (2014). Local ordinal embedding. "
        "Proceedings of the 31st International Conference on Machine Learning.",
    ),
    drops_ties=True,
    takes_features=True,
)
