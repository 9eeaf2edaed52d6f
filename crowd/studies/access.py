"""Who may see and do what. To an outsider, a study looks the same as one that does not exist."""

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from crowd.errors import WrongState
from crowd.models import Item, Role, Run, Study, User

Visitor = AbstractBaseUser | AnonymousUser

COLLECTS_NOTHING = "An imported study collects no answers."
# A key of `request.META`, which the API's request shares with Django's.
SHOWS_REHEARSAL = "tercet.shows_rehearsal"
REFUSALS = {
    Role.EDITOR: "You can view this study. Only its owner and its editors can do this.",
    Role.OWNER: "Only the study's owner can do this.",
}


def list_studies(visitor: Visitor) -> QuerySet[Study]:
    if not isinstance(visitor, User):
        return Study.objects.none()
    shared = visitor.memberships.values("study")
    own = Q(owner=visitor) | Q(pk__in=shared)
    if visitor.is_superuser:
        own |= Q(is_demo=True)
    own |= Q(pk__in=list_pilot_ids(Study.objects.filter(own)))
    # A rehearsal is closed once it is full.
    rehearsals = Q(rehearsal_of__in=Study.objects.filter(own), state=Study.State.CLOSED)
    return Study.objects.filter(own | rehearsals).select_related("collection")


def list_pilot_ids(studies: QuerySet[Study]) -> list[int]:
    """Through the API, a pilot can have pilots of its own."""
    found: list[int] = []
    while level := list(Study.objects.filter(pilot_of__in=studies).values_list("pk", flat=True)):
        found += level
        studies = Study.objects.filter(pk__in=level)
    return found


def find_main_study(study: Study) -> Study:
    """The study whose team this one has. A pilot or a rehearsal has none of its own."""
    while parent := study.pilot_of or study.rehearsal_of:
        study = parent
    return study


def find_role(study: Study, user: User) -> str:
    """Empty for an outsider."""
    main = find_main_study(study)
    if user.pk in (study.owner_id, main.owner_id) or (main.is_demo and user.is_superuser):
        return Role.OWNER
    return main.memberships.filter(user=user).values_list("role", flat=True).first() or ""


def includes_role(role: str, other: str) -> bool:
    return bool(role) and Role.values.index(role) >= Role.values.index(other)


def get_study(request: HttpRequest, slug: str, needs: Role | None = None) -> Study:
    """Unless told otherwise, reading needs a viewer and all else an editor, so a new route is safe by default."""
    study = get_object_or_404(list_studies(request.user), slug=slug)
    _require_role(request, study, needs)
    return study


def get_run(request: HttpRequest, run_id: int) -> Run:
    run = get_object_or_404(Run.objects.select_related("study"), pk=run_id, study__in=list_studies(request.user))
    _require_role(request, run.study, None)
    return run


def require_collection(study: Study, refusal: str = COLLECTS_NOTHING) -> None:
    if study.is_imported:
        raise WrongState(refusal)


def is_public(study: Study) -> bool:
    """Whether its items' keys are enough to see them, since an annotator's browser sends no token with a file."""
    return not (study.is_draft or study.is_imported or study.is_rehearsal)


def get_item(visitor: Visitor, key: str) -> Item:
    item = get_object_or_404(Item.objects.select_related("study"), key=key, study__purge_at=None)
    if not is_public(item.study):
        require_member(visitor, item.study)
    return item


def require_member(visitor: Visitor, study: Study) -> None:
    if not list_studies(visitor).filter(pk=study.pk).exists():
        raise Http404


def _require_role(request: HttpRequest, study: Study, needs: Role | None) -> None:
    user = request.user
    assert isinstance(user, User)
    study.role = find_role(study, user)
    if study.is_rehearsal:
        request.META[SHOWS_REHEARSAL] = True
    needs = needs or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR)
    if not includes_role(study.role, needs):
        raise PermissionDenied(REFUSALS[needs])
