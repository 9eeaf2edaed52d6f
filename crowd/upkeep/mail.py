"""Sending mail. Whoever caused a message may never learn that it failed, so Status does."""

import logging

from django.core.mail import get_connection, send_mail

from crowd.models import Duty

logger = logging.getLogger(__name__)

# SMTP's and TLS's errors are among these.
MAIL_ERRORS = (OSError, ValueError)


def send(subject: str, text: str, address: str) -> bool:
    try:
        # A study's title may be in the subject.
        send_mail(" ".join(subject.split()), text, None, [address])
    except MAIL_ERRORS as error:
        logger.warning("Could not send an email (%s).", _describe(error))
        Duty.record_failure(Duty.Name.MAIL, _describe(error))
        return False
    Duty.record_success(Duty.Name.MAIL)
    return True


def find_login_fault() -> str:
    """Say why the mail server cannot be reached, or does not accept our password. Nothing is sent."""
    try:
        with get_connection():
            return ""
    except MAIL_ERRORS as error:
        return _describe(error)


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
