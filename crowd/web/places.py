"""A launched study has five places, and each of its pages is in one. Design has a menu of its own."""

from django.http import HttpRequest

from crowd.models import Role, Study
from crowd.web.decorators import has_page

# By the part of the address that follows the study's own. All other pages are about the design.
PLACES = {
    **dict.fromkeys(["", "prolific", "payments", "due"], "collect"),
    **{name: name for name in ("results", "people", "export")},
}
# Each group's pages, by the names of their routes.
DESIGN_MENU = {
    "What is asked": {
        "items": "Items",
        "settings": "Task and wording",
        "conditions": "Conditions",
        "presentation": "Presentation",
        "calibration": "Calibration",
    },
    "Around the trials": {
        "consent": "Consent",
        "training": "Before the trials",
        "questionnaire": "Questionnaire",
        "texts": "Texts and language",
    },
    "Collecting": {"sessions": "Sessions", "quality": "Quality", "stopping": "When to stop", "panel": "Panel"},
    "This study": {"sharing": "Colleagues", "changes": "Changes", "manage": "Copy or delete"},
}


def find_place(request: HttpRequest) -> str:
    match request.path.split("/")[1:]:
        case ["studies", _, part, *_]:
            return PLACES.get(part, "design")
        case _:
            # A run has an address of its own.
            return "results"


def make_design_menu(study: Study) -> list[tuple[str, list[tuple[str, str]]]]:
    """The groups and pages of `DESIGN_MENU` that apply to this study and its reader."""
    labels = {"items": f"{study.noun.capitalize()}s"}
    if study.is_imported:
        labels["settings"] = "Title"
    if study.role != Role.OWNER:
        labels["manage"] = "Copy"
    menu = []
    for group, pages in DESIGN_MENU.items():
        links = [(name, labels.get(name, label)) for name, label in pages.items() if _applies(study, name)]
        if links:
            menu.append((group, links))
    return menu


def is_draft_setting(request: HttpRequest) -> bool:
    """In a draft, items and calibration are steps, and Settings holds the rest of the design."""
    name = request.resolver_match and request.resolver_match.url_name
    return name not in ("items", "calibration") and any(name in pages for pages in DESIGN_MENU.values())


def prepares_launch(request: HttpRequest) -> bool:
    return bool(request.resolver_match and request.resolver_match.url_name in ("outlook", "preregistration"))


def _applies(study: Study, name: str) -> bool:
    if not has_page(study, name):
        return False
    match name:
        case "items" | "calibration" | "changes":
            return not study.is_draft
        case "conditions":
            return study.is_draft or study.base_conditions.count() > 1
        case "sessions":
            return study.is_draft or study.has_sessions
        case "questionnaire":
            return study.is_draft or bool(study.collection.questionnaire)
        case "panel":
            return study.is_draft or bool(study.collection.panel)
        case "sharing":
            return study.role == Role.OWNER
        case "manage":
            return study.role != Role.VIEWER
        case _:
            return True
