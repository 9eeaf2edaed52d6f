import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class User(AbstractUser):
    """A researcher. Annotators have no account."""


class AccountChange(models.Model):
    """What an administrator did to an account."""

    # A username, so that the log outlives the account.
    author = models.CharField(max_length=150)
    description = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.description


def make_api_key() -> str:
    return secrets.token_hex(20)


def hash_api_key(key: str) -> str:
    """A key is too long to guess, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(key.encode()).hexdigest()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    key_hash = models.CharField(max_length=64, unique=True)
    # Only for `tercet token`, which derives the key from this and the site's secret. No backup holds that secret.
    seed = models.CharField(max_length=40, blank=True, default="")
    created_at = models.DateTimeField(auto_now_add=True)

    # Known only to the object that made the token.
    key = ""

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        if not self.key_hash:
            self.key = self.derive_key() if self.seed else make_api_key()
            self.key_hash = hash_api_key(self.key)
        super().save(*args, **options)

    def derive_key(self) -> str:
        return salted_hmac("tercet.api-token", self.seed, algorithm="sha256").hexdigest()[:40]
