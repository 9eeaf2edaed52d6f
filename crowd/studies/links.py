from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from crowd.models import Study
from crowd.studies.panels import name_id_parameter, write_link_query


def make_study_link(request: HttpRequest, study: Study) -> str:
    return make_link(request, reverse("task", args=[study.slug]))


def make_panel_link(request: HttpRequest, study: Study, condition: str = "", session: int = 1) -> str:
    return make_study_link(request, study) + _write_query(study, condition, session)


def make_public_panel_link(study: Study) -> str:
    return settings.PUBLIC_URL + reverse("task", args=[study.slug]) + _write_query(study, "", 1)


def make_session_path(study: Study, session: int, external_id: str) -> str:
    """One person's own way into a session."""
    query = {"session": study.collection.name_session(session), name_id_parameter(study.collection): external_id}
    return f"{reverse('task', args=[study.slug])}?{urlencode(query)}"


def list_lab_links(request: HttpRequest, study: Study) -> list[tuple[str, str]]:
    """With each session's name. The first page asks for an id where one is needed."""
    link, collection = make_study_link(request, study), study.collection
    names = [collection.name_session(number) for number in range(1, collection.n_sessions + 1)]
    return [(name, f"{link}?{urlencode({'lab': 1} | ({'session': name} if name else {}))}") for name in names]


def _write_query(study: Study, condition: str, session: int) -> str:
    query = write_link_query(study.collection)
    given = {"condition": condition, "session": study.collection.name_session(session)}
    if further := urlencode({name: value for name, value in given.items() if value}):
        query += f"{'&' if query else '?'}{further}"
    return query


def make_link(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
