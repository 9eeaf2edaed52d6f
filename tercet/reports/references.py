"""The list of references under a methods text."""

from tercet.methods import METHODS


def add_references(text: str) -> str:
    known = {paper for method in METHODS.values() for paper in (method.paper, *method.further_papers) if paper}
    references = [paper.reference for paper in known if paper.citation in text]
    return "\n\n".join([text, *sorted(references, key=str.casefold)])
