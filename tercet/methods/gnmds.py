from tercet.methods.base import Paper
from tercet.methods.single_map import MapMethod

METHOD = MapMethod(
    name="gnmds",
    title="GNMDS",
    full_name="generalised non-metric multidimensional scaling",
    estimator="GNMDS",
    explanation="GNMDS looks for a compact map that puts each chosen option closer by a margin.",
    paper=Paper(
        "Agarwal et al., 2007",
        "Agarwal, S., Wills, J., Cayton, L., Lanckriet, G., Kriegman, D. and Belongie, S. (2007). Generalized "
        "non-metric multidimensional scaling. "
        "Proceedings of the 11th International Conference on Artificial Intelligence and Statistics.",
    ),
    drops_ties=True,
    takes_features=True,
)
