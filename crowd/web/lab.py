from typing import cast

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from crowd.models import Role, Study, User
from crowd.models.lab import SHARED_ROLES
from crowd.studies import lab
from crowd.studies.access import find_main_study
from crowd.studies.links import make_link
from crowd.web.accounts import NewAccountForm
from crowd.web.decorators import study_page


class SharingForm(forms.Form):
    role = forms.ChoiceField(choices=SHARED_ROLES, required=False)
    member = forms.IntegerField(required=False)
    invitation = forms.IntegerField(required=False)


def _share_study(request: HttpRequest, study: Study) -> HttpResponse:
    if study.pilot_of_id or study.rehearsal_of_id:
        return render(request, "settings/sharing.html", {"study": study, "main_study": find_main_study(study)})
    if (form := SharingForm(request.POST or None)).is_valid():
        role, member, invitation = (form.cleaned_data[name] for name in ("role", "member", "invitation"))
        if invitation:
            study.invitations.filter(pk=invitation).delete()
        elif membership := study.memberships.filter(pk=member).first():
            lab.change_member(membership=membership, role=role, by=str(request.user))
        elif role and not member:
            lab.invite_colleague(study=study, role=role)
        return redirect("sharing", study.slug)
    invitations = [
        (invitation, make_link(request, reverse("invitation", args=[invitation.key])))
        for invitation in lab.list_open_invitations().filter(study=study)
    ]
    members = study.memberships.select_related("user").order_by("id")
    return render(request, "settings/sharing.html", {"study": study, "invitations": invitations, "members": members})


share_study = study_page(_share_study, needs=Role.OWNER)


def accept_invitation(request: HttpRequest, key: str) -> HttpResponse:
    if not (invitation := lab.list_open_invitations().filter(key=key).first()):
        return render(request, "registration/link_used.html", status=404)
    if isinstance(request.user, User) and not lab.adds_rights(invitation, request.user):
        messages.info(request, "You are already on this study's team. Your role is unchanged, and the link is unused.")
        return redirect(invitation.study)
    form = None if request.user.is_authenticated else NewAccountForm(request.POST or None)
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "registration/invitation.html", {"invitation": invitation, "form": form})
    # Hashing the password is slow, and must not happen while answers wait for the database.
    user = form.save(commit=False) if form else cast(User, request.user)
    with transaction.atomic():
        if form:
            user.save()
        lab.accept_invitation(invitation=invitation, user=user)
    if form:
        login(request, user)
    return redirect(invitation.study)
