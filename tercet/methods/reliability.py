from tercet.methods.settings import DIMENSIONS
from tercet.methods.single_map import MapMethod


class ReliabilityMethod(MapMethod):
    yields = "reliability"


METHOD = ReliabilityMethod(
    name="reliability",
    title="Reliability map",
    estimator="AnnotatorReliability",
    explanation=(
        "This map is fitted to single answers. It counts reliable people more, and reads each person's confidence, "
        "if they gave one, on their own scale."
    ),
    settings={DIMENSIONS: 2},
    reads_annotators=True,
)
