"""Sharing a study with colleagues."""

from datetime import timedelta

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from crowd.models import Invitation, Membership, Study, User
from crowd.studies.access import find_role, includes_role
from crowd.studies.history import log_change
from crowd.studies.locking import lock_study

INVITATION_LIFE = timedelta(days=7)


def invite_colleague(*, study: Study, role: str) -> Invitation:
    return study.invitations.create(role=role, expires_at=timezone.now() + INVITATION_LIFE)


def list_open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).order_by("id")


def adds_rights(invitation: Invitation, user: User) -> bool:
    return not includes_role(find_role(invitation.study, user), invitation.role)


def accept_invitation(*, invitation: Invitation, user: User) -> None:
    """If the user already has its rights, the link stays unused for the colleague it was meant for."""
    with lock_study(invitation.study_id) as study:
        if adds_rights(invitation, user):
            get_object_or_404(list_open_invitations(), pk=invitation.pk).delete()
            study.memberships.update_or_create(user=user, defaults={"role": invitation.role})
            log_change(study, user.username, f"Joined as {invitation.role}.")


def change_member(*, membership: Membership, role: str, by: str = "") -> None:
    """An empty role removes the member."""
    with lock_study(membership.study_id) as study:
        log_change(study, by, f"{membership.user.username} is now {role or 'no member'}.")
        if role:
            membership.role = role
            membership.save()
        else:
            membership.delete()
