"""The section of the manual that explains each of a study's pages."""

from django.http import HttpRequest

# For each section, the names of its pages' routes.
SECTIONS = {
    "items": ["items"],
    "study#the-task": ["settings"],
    "study#calibration": ["calibration"],
    "study#attention-checks-and-repeats": ["quality", "training"],
    "study#conditions": ["conditions", "assignment"],
    "study#colleagues": ["sharing", "changes", "manage"],
    "sessions#sessions": ["sessions", "due"],
    "presentation": ["presentation"],
    "presentation#consent": ["consent"],
    "presentation#questionnaire": ["questionnaire"],
    "presentation#texts-and-language": ["texts"],
    "launch": ["launch", "budget"],
    "planning#accuracy-and-cost": ["outlook"],
    "planning#preregister": ["preregistration"],
    "planning#the-study-file": ["from-file"],
    "importing": ["import"],
    "collecting": ["study"],
    "collecting#when-to-stop": ["stopping"],
    "prolific": ["panel", "prolific"],
    "payment": ["payments", "pay"],
    "people": ["annotators"],
    "people#measures": ["annotator"],
    "results": ["results"],
    "results#distances": ["distances", "direct-distances"],
    "results#dimensions": ["dimensions", "sparse-dimensions"],
    "results#labels": ["labels"],
    "results#advanced": ["advanced", "runs", "run", "run-state"],
    "adaptive#placing-new-items": ["new-items"],
    "individuals": ["own-results"],
    "questions#can-the-map-be-trusted": ["trust"],
    "questions#does-confidence-help": ["confidence"],
    "questions#do-people-compare-in-several-ways": ["several-maps", "mvte", "individuals"],
    "questions#do-groups-differ": ["groups"],
    "comparing": ["models"],
    "export": ["export"],
}


def find_help_section(request: HttpRequest) -> str:
    """Empty for a page that only asks for a confirmation."""
    name = request.resolver_match and request.resolver_match.url_name
    return next((section for section, names in SECTIONS.items() if name in names), "")
