"""The list of references under a methods text."""

from tercet.methods import METHODS


def add_references(text: str) -> str:
    papers = {method.paper for method in METHODS.values() if method.paper and method.paper.citation in text}
    return "\n\n".join([text, *sorted((paper.reference for paper in papers), key=str.casefold)])
