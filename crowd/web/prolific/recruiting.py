"""Collect → Prolific: first the draft, and then both sides together."""

from collections import Counter
from dataclasses import asdict, dataclass
from decimal import Decimal
from functools import cached_property
from typing import cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowd.errors import Refusal
from crowd.models import Collection, ProlificReport, Recruitment, Role, Study, User
from crowd.prolific import drafts, following, mismatches, places
from crowd.prolific.tokens import find_account
from crowd.studies.planning import spell_cents
from crowd.web.decorators import collection_page, launched_study_page, show_refusal
from crowd.web.prolific.waiting import wait_for_prolific
from crowd.web.readiness import list_checks

PAGE_SIZE = 10
STUDY_PAGE = "https://app.prolific.com/researcher/studies/"
HEADLINES = {
    following.DRAFT: "The draft is on Prolific",
    following.RECRUITING: "Prolific is recruiting",
    following.PAUSED: "Recruiting is paused",
    following.AWAITING: "Prolific has stopped recruiting",
    "COMPLETED": "Prolific has stopped recruiting",
}


class OfferForm(forms.Form):
    n_places = forms.IntegerField(
        label="Places",
        min_value=1,
        max_value=places.MAX_PLACES,
        help_text="Enough if nobody is excluded. You can add more later.",
    )
    minutes = forms.IntegerField(min_value=1, max_value=600)
    reward = forms.DecimalField(min_value=Decimal("0.02"), max_value=1_000, decimal_places=2)
    description = forms.CharField(
        max_length=5_000, widget=forms.Textarea({"rows": 3}), help_text="People read this before they take a place."
    )


class PlacesForm(forms.Form):
    seen = forms.IntegerField(min_value=0)
    n_more = forms.IntegerField(min_value=1, max_value=places.MAX_PLACES)


@dataclass(frozen=True)
class ShownRecruitment:
    """What pages show of a recruitment."""

    study: Study
    recruitment: Recruitment
    report: ProlificReport

    @property
    def headline(self) -> str:
        return HEADLINES.get(self.report.status, "Waiting for Prolific")

    @property
    def address(self) -> str:
        return STUDY_PAGE + self.recruitment.remote_id

    @property
    def n_taken(self) -> int:
        return places.count_places_taken(self.report)

    @cached_property
    def reason_to_pause(self) -> str:
        return following.find_reason_to_pause(self.study)

    @cached_property
    def mismatches(self) -> list[mismatches.Mismatch]:
        return mismatches.list_mismatches(self.study, self.report)


def describe_recruitment(study: Study) -> ShownRecruitment | None:
    if not (counterpart := drafts.find_counterpart(study)):
        return None
    recruitment, report = counterpart
    following.watch(report)
    return ShownRecruitment(study, recruitment, report)


def offers_codes(request: HttpRequest, study: Study) -> bool:
    collection = study.collection
    lacks_codes = not collection.panel or (collection.panel == Collection.Panel.PROLIFIC and not collection.exits)
    return lacks_codes and not study.pilot_of_id and _may_recruit(request, study)


def offers_draft(request: HttpRequest, study: Study) -> bool:
    """Not once people have come, since the study is then on Prolific by hand."""
    is_new = study.is_open and not study.annotators.exists()
    return study.collection.panel == Collection.Panel.PROLIFIC and is_new and _may_recruit(request, study)


def _may_recruit(request: HttpRequest, study: Study) -> bool:
    return study.role != Role.VIEWER and find_account(request.user) is not None


@require_POST
@collection_page
def use_prolific(request: HttpRequest, study: Study) -> HttpResponse:
    with show_refusal(request):
        drafts.use_prolific(study=study, by=str(request.user))
        messages.success(request, "The study has its completion codes. After the launch, create its draft on Prolific.")
    return redirect("launch", study.slug)


def _show_recruiting(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_imported or study.collection.panel != Collection.Panel.PROLIFIC:
        return redirect(study)
    if not (shown := describe_recruitment(study)):
        return _offer_draft(request, study)
    if request.method == "POST":
        with show_refusal(request), wait_for_prolific():
            _act(request, shown.recruitment)
        return redirect("prolific", study.slug)
    report, currency = shown.report, shown.recruitment.currency
    may_recruit = report.fetched_at and report.status != following.DRAFT and not shown.reason_to_pause
    n_missing = places.count_missing_places(study, report) if may_recruit else 0
    statuses = mismatches.count_statuses(report)
    context = {
        "study": study,
        "shown_recruitment": shown,
        "there": [(mismatches.spell_status(status), n) for status, n in sorted(statuses.items())],
        "here": _count_sessions(study),
        "is_payer": request.user == shown.recruitment.payer,
        "may_resume": may_recruit and report.status == following.PAUSED,
        "n_missing": n_missing,
        "reward": spell_cents(report.reward, currency),
        "cost": spell_cents(n_missing * report.reward, currency),
        "unknown_codes": mismatches.list_unknown_codes(study, report),
        "page": Paginator(shown.mismatches, PAGE_SIZE).get_page(request.GET.get("page")),
    }
    return render(request, "prolific/recruiting.html", context)


show_recruiting = launched_study_page(_show_recruiting, needs=Role.EDITOR)


def _count_sessions(study: Study) -> list[tuple[str, int]]:
    return sorted(Counter(annotator.session_label for annotator in study.annotators.all()).items())


def _act(request: HttpRequest, recruitment: Recruitment) -> None:
    user = cast(User, request.user)
    if "resume" in request.POST:
        places.resume_recruiting(recruitment=recruitment, by=user)
    elif "n_more" in request.POST:
        if not (form := PlacesForm(request.POST)).is_valid():
            raise Refusal("Enter a whole number of places.")
        places.add_places(recruitment=recruitment, by=user, **form.cleaned_data)


def _offer_draft(request: HttpRequest, study: Study) -> HttpResponse:
    if not (account := find_account(request.user)):
        return render(request, "prolific/no_token.html", {"study": study})
    project = account.projects[0]
    form = OfferForm(request.POST or None, initial=asdict(drafts.propose_offer(study, project["currency"])))
    form.fields["reward"].label = f"Pay per person ({project['currency']})"
    if form.is_valid():
        with show_refusal(request), wait_for_prolific():
            offer, user = drafts.Offer(**form.cleaned_data), cast(User, request.user)
            drafts.create_draft(study=study, by=user, offer=offer, project=request.POST.get("project", ""))
            return redirect("prolific", study.slug)
    context = {"study": study, "form": form, "project": project, "obstacle": drafts.find_obstacle(study)}
    return render(request, "prolific/draft.html", context | list_checks(study))
