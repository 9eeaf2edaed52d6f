"""The links that make the first account and that reset a password, the command's token, and who administers."""

from django.contrib.auth.tokens import default_token_generator
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import urlsafe_base64_encode

from crowd.models import User
from crowd.models.users import hash_api_key, make_api_key

COMMAND_TOKEN_NAME = "tercet token"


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


def are_last_administrators(users: QuerySet[User]) -> bool:
    """Whether nobody could manage accounts without them."""
    administrators = User.objects.filter(is_active=True, is_superuser=True)
    return administrators.exists() and not administrators.exclude(pk__in=users).exists()


def _make_setup_key() -> str:
    return salted_hmac("tercet.first-account", "", algorithm="sha256").hexdigest()[:32]
