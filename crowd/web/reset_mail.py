from typing import Any

from django.contrib.auth.forms import PasswordResetForm
from django.template.loader import render_to_string

from crowd.upkeep import mail


class ResetForm(PasswordResetForm):
    def send_mail(
        self,
        subject_template_name: str,
        email_template_name: str,
        context: dict[str, Any],
        from_email: str | None,
        to_email: str,
        html_email_template_name: str | None = None,
    ) -> None:
        """Django's own method hides the error from the administrator too."""
        mail.send("Reset your Tercet password", render_to_string(email_template_name, context), to_email)
