"""A researcher's Prolific token. It has every right to their funds, so it leaves this module only inside a client."""

import re
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from crowd.errors import Refusal
from crowd.models import ProlificAccount, Recruitment, Role, User
from crowd.prolific.client import Client, Missing, Unavailable
from crowd.studies.access import find_role, includes_role

TOKEN = re.compile(r"(?:Token )?([!-~]{10,500})")
NOT_ACCEPTED = "Prolific does not accept this token. Copy it again from the API tokens in your Prolific settings."


def find_account(user: object) -> ProlificAccount | None:
    return ProlificAccount.objects.filter(user=user).first() if isinstance(user, User) else None


def save_token(*, user: User, token: str) -> None:
    if not (found := TOKEN.fullmatch(token.strip())):
        raise Refusal(NOT_ACCEPTED)
    account = find_account(user)
    with Client(found[1]) as client:
        try:
            email = client.read_account().email
        except Missing:
            raise Refusal(NOT_ACCEPTED) from None
        projects = _list_projects(client, account.projects[0]["id"] if account else "")
    encrypted = _make_cipher().encrypt(found[1].encode()).decode()
    fields = {"encrypted_token": encrypted, "email": email[:254], "projects": projects}
    ProlificAccount.objects.update_or_create(user=user, defaults=fields)


def choose_project(*, user: User, project: str) -> None:
    """This also brings the list of projects up to date."""
    with connect_as(user) as client:
        ProlificAccount.objects.filter(user=user).update(projects=_list_projects(client, project))


def connect_as(user: User) -> Client:
    missing = Unavailable(f"{user} has to enter their Prolific token under “Your account”.")
    if not (account := find_account(user)):
        raise missing
    try:
        return Client(_make_cipher().decrypt(account.encrypted_token).decode())
    except InvalidToken:
        # The database has moved to a site with another secret.
        raise missing from None


def connect(recruitment: Recruitment) -> Client:
    payer = recruitment.payer
    if not (payer and payer.is_active and includes_role(find_role(recruitment.study, payer), Role.EDITOR)):
        raise Unavailable("Whoever put this study on Prolific no longer has access to it. Go on by hand on Prolific.")
    return connect_as(payer)


def require_payer(recruitment: Recruitment, user: object) -> None:
    if user != recruitment.payer:
        raise Refusal(f"Only {recruitment.payer or 'its owner'} can spend through this Prolific account.")


def _list_projects(client: Client, first: str) -> list[dict[str, str]]:
    if not (projects := client.list_projects()):
        raise Refusal("This Prolific account has no project yet. Create one on Prolific, and try again.")
    return sorted(projects, key=lambda project: project["id"] != first)


def _make_cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("tercet.prolific-token", "", algorithm="sha256").digest()))
