"""The list of references under a methods text."""

from tercet.methods import METHODS
from tercet.methods.base import Paper

MLDS_PAPER = Paper(
    "Maloney and Yang, 2003",
    "Maloney, L. T. and Yang, J. N. (2003). Maximum likelihood difference scaling. Journal of Vision, 3(8), 573-585.",
)
FIRTH_PAPER = Paper(
    "Firth, 1993", "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80(1), 27-38."
)


def add_references(text: str) -> str:
    known = {paper for method in METHODS.values() for paper in (method.paper, *method.further_papers) if paper}
    known |= {MLDS_PAPER, FIRTH_PAPER}
    references = [paper.reference for paper in known if paper.citation in text]
    return "\n\n".join([text, *sorted(references, key=str.casefold)])
