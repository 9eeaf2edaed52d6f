import numpy as np

from tercet.files.result_tables import ResultTable, tabulate
from tercet.methods.base import Fit, FitDescription
from tercet.methods.settings import DIMENSIONS
from tercet.methods.single_map import MapMethod


class ReliabilityMethod(MapMethod):
    def list_further_tables(self, fit: Fit) -> dict[str, ResultTable]:
        if fit.answers.annotators is None:
            return {}
        people = [fit.answers.annotator_names[index] for index in fit.model.annotators_]
        values = np.column_stack([fit.model.reliability_, fit.model.boldness_])
        return {"annotators": tabulate("annotator", people, ["reliability", "boldness"], values)}

    def name_model(self, fit: FitDescription) -> str:
        if fit.has_confidence:
            return "an ordered logit model of confidence, with a reliability and a boldness for each annotator"
        return "a logit model of the choices, with a reliability for each annotator"


METHOD = ReliabilityMethod(
    name="reliability",
    title="Reliability map",
    estimator="AnnotatorReliability",
    explanation=(
        "This map is fitted to single answers. It counts reliable people more, and reads each person's confidence, "
        "if they gave one, on their own scale."
    ),
    settings={DIMENSIONS: 2},
    is_standard=True,
    reads_annotators=True,
)
