from tercet.methods.base import Paper
from tercet.methods.single_map import MapMethod

SLIDER_PAPER = Paper(
    "Mojsilovic and Ukkonen, 2019",
    "Mojsilovic, S. and Ukkonen, A. (2019). Relative distance comparisons with confidence judgements.",
)

METHOD = MapMethod(
    name="tspte",
    title="t-SPTE",
    estimator="TSPTE",
    paper=SLIDER_PAPER,
    is_standard=True,
    needs_confidence=True,
    takes_features=True,
)
