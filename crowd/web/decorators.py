from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import resolve, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from crowd.errors import Refusal
from crowd.models import Condition, Role, Study
from crowd.studies.access import get_study

View = Callable[..., HttpResponseBase]


def administrator_page(view: View) -> View:
    @never_cache
    @login_required
    @wraps(view)
    def check_rights(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied("Only an administrator can manage accounts and see the server's status.")
        return view(request, **arguments)

    return check_rights


def study_page(view: View, needs: Role | None = None) -> View:
    """Hand the view its study in place of the slug, once access is checked."""

    @login_required
    @wraps(view)
    def look_up(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        return view(request, get_study(request, slug, needs), **arguments)

    return look_up


def launched_study_page(view: View, needs: Role | None = None) -> View:
    @wraps(view)
    def skip_drafts(request: HttpRequest, study: Study, **arguments: Any) -> HttpResponseBase:
        return redirect("items", study.slug) if study.is_draft else view(request, study, **arguments)

    return study_page(skip_drafts, needs)


def collection_page(view: View, instead: View | None = None) -> View:
    """A page about collecting answers.

    Unless an imported study gets another view `instead`, no link shows it, and the address leads to its results.
    """

    @wraps(view)
    def choose_view(request: HttpRequest, study: Study, **arguments: Any) -> HttpResponseBase:
        if not study.is_imported:
            return view(request, study, **arguments)
        return instead(request, study, **arguments) if instead else redirect(study)

    page = study_page(choose_view)
    if not instead:
        # As with `csrf_exempt`, further decorators keep the mark.
        vars(page)["needs_collection"] = True
    return page


def has_page(study: Study, name: str) -> bool:
    """Whether this kind of study has the page of this name."""
    return not study.is_imported or not hasattr(resolve(reverse(name, args=[study.slug])).func, "needs_collection")


def list_versions(study: Study, template: str) -> list[str]:
    """An imported study gets the template's version in the folder `imported`, if there is one."""
    return [f"imported/{template}", template] if study.is_imported else [template]


def render_study(request: HttpRequest, study: Study, template: str, context: Mapping[str, object]) -> HttpResponse:
    return render(request, list_versions(study, template), {"study": study, **context})


def choose_shown_condition(request: HttpRequest, study: Study) -> Condition:
    """The one that the link names, or else the first."""
    conditions = {str(condition.number): condition for condition in study.conditions.all()}
    return conditions.get(request.GET.get("condition", ""), conditions["1"])


def find_sending_page(request: HttpRequest) -> str:
    """The page that sent the form, if the browser says. Only its path and query are used, so it is on this site."""
    try:
        page = urlsplit(request.headers.get("Referer", ""))
    except ValueError:
        return ""
    path = urlunsplit(("", "", page.path, page.query, ""))
    return path if page.path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None) else ""


def go_back(request: HttpRequest, study: Study, fragment: str = "") -> HttpResponse:
    page = find_sending_page(request)
    return redirect(page + fragment) if page.startswith(("/studies/", "/runs/")) else redirect(study)


@contextmanager
def show_refusal(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))
