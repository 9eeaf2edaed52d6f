"""What an administrator does to accounts, the links that make the first one or reset a password, and tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.tokens import default_token_generator
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode

from crowd.errors import Refusal
from crowd.models import AccountChange, ProlificAccount, User
from crowd.models.users import hash_api_key, make_api_key
from tercet.wording import count

COMMAND_TOKEN_NAME = "tercet token"
ONLY_ADMINISTRATOR = "This is the only administrator. Give another account these rights first."


def make_setup_path() -> str | None:
    return None if User.objects.exists() else reverse("setup", args=[_make_setup_key()])


def accepts_setup_key(key: str) -> bool:
    return constant_time_compare(key, _make_setup_key()) and not User.objects.exists()


def make_reset_path(user: User) -> str:
    encoded_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password_reset_confirm", args=[encoded_id, default_token_generator.make_token(user)])


def issue_command_token(user: User) -> str:
    """Return the same key each time. After a move to a site with another secret it is a new one, and both work."""
    for token in user.api_tokens.exclude(seed="").order_by("id"):
        if hash_api_key(key := token.derive_key()) == token.key_hash:
            return key
    return user.api_tokens.create(name=COMMAND_TOKEN_NAME, seed=make_api_key()).key


def list_administrators() -> QuerySet[User]:
    return User.objects.filter(is_active=True, is_superuser=True)


def log_account_change(by: str, description: str) -> None:
    AccountChange.objects.create(author=by, description=description)


def add_account(*, by: str, **fields: Any) -> User:
    """It has no password until someone sets one."""
    with _change_accounts():
        account = User.objects.create_user(**fields)
        log_account_change(by, f"Added the account {account}{' as an administrator' if account.is_superuser else ''}.")
    return account


def update_account(*, account: User, by: str, **changes: Any) -> None:
    with _change_accounts():
        loses_rights = not all(changes.get(right, True) for right in ("is_active", "is_superuser"))
        if loses_rights and _is_only_administrator(account):
            raise Refusal(ONLY_ADMINISTRATOR)
        User.objects.filter(pk=account.pk).update(**changes)
        for name, value in changes.items():
            log_account_change(by, _describe_change(account, name, value))
    account.refresh_from_db()


def set_password(*, account: User, password: str, by: str) -> None:
    account.set_password(password)
    with transaction.atomic():
        account.save(update_fields=["password"])
        log_account_change(by, f"Set the password of {account}.")
        if by != account.username:
            forget_prolific_token(account)


def forget_prolific_token(account: User) -> bool:
    """Also when a password is set without the old one, or an administrator could log in and spend.

    Return whether there was a token.
    """
    return bool(ProlificAccount.objects.filter(user=account).delete()[0])


def find_deletion_obstacle(account: User) -> str:
    if n_studies := account.studies.count():
        owned = count(n_studies, "study", "studies")
        return f"This account cannot be deleted, because it owns {owned}. To lock it instead, untick Active."
    return ONLY_ADMINISTRATOR if _is_only_administrator(account) else ""


def delete_account(*, account: User, by: str) -> None:
    with _change_accounts():
        if obstacle := find_deletion_obstacle(account):
            raise Refusal(obstacle)
        account.delete()
        log_account_change(by, f"Deleted the account {account}.")


@contextmanager
def _change_accounts() -> Iterator[None]:
    """One change at a time, so that two administrators cannot each remove the other."""
    try:
        with transaction.atomic():
            list(list_administrators().order_by("id").select_for_update())
            yield
    except IntegrityError as error:
        raise Refusal("Something else was using this account or its name, so nothing was saved. Try again.") from error


def _is_only_administrator(account: User) -> bool:
    return list(list_administrators()[:2]) == [account]


def _describe_change(account: User, name: str, value: Any) -> str:
    match name:
        case "username":
            return f"Renamed {account} to {value}."
        case "is_active":
            return f"Reactivated {account}." if value else f"Deactivated {account}."
        case "is_superuser":
            return f"Made {account} an administrator." if value else f"{account} is no longer an administrator."
        case _:
            return f"Changed the {name} of {account}."


def _make_setup_key() -> str:
    return salted_hmac("tercet.first-account", "", algorithm="sha256").hexdigest()[:32]
