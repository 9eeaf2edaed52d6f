"""A launched study has five places, and each of its pages is in one."""

from django.http import HttpRequest

# By the part of the address that follows the study's own. All other pages are about the design.
PLACES = {"": "collect", "payments": "collect", "results": "results", "people": "people", "export": "export"}


def find_place(request: HttpRequest) -> str:
    match request.path.split("/")[1:]:
        case ["studies", _, part, *_]:
            return PLACES.get(part, "design")
        case _:
            # A run has an address of its own.
            return "results"
