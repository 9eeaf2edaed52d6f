from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from crowd.models import Study
from crowd.studies.panels import write_link_query


def make_study_link(request: HttpRequest, study: Study) -> str:
    return make_link(request, reverse("task", args=[study.slug]))


def make_panel_link(request: HttpRequest, study: Study, condition: str = "") -> str:
    query = write_link_query(study.collection)
    if condition:
        query += f"{'&' if query else '?'}{urlencode({'condition': condition})}"
    return make_study_link(request, study) + query


def make_public_panel_link(study: Study) -> str:
    return settings.PUBLIC_URL + reverse("task", args=[study.slug]) + write_link_query(study.collection)


def make_link(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
