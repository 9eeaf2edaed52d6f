"""Annotators' tokens. The database holds only their hashes, and backups lack the site's key that makes them."""

import hashlib
from contextlib import suppress

from django.core.signing import BadSignature, Signer
from django.utils.crypto import salted_hmac

from crowd.models import Annotator

SALT = "annotator token"


def derive_token(receipt_hash: str) -> str:
    """Resuming must return the same token, so it is derived and not drawn."""
    return salted_hmac(SALT, receipt_hash, algorithm="sha256").hexdigest()


def issue_token(annotator: Annotator) -> str:
    token = derive_token(annotator.receipt_hash)
    if hash_token(token) == annotator.token_hash:
        return token
    # The first token predates the site's key, as after a restore. It stays valid beside this one.
    return Signer(salt=SALT).sign(annotator.token_hash)


def hash_token(token: str) -> str:
    """Return the `token_hash` of the annotator whom the token stands for."""
    if ":" in token:
        with suppress(BadSignature):
            return Signer(salt=SALT).unsign(token)
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
