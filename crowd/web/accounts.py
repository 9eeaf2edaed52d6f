from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from crowd.errors import TooMany
from crowd.models import Study, User
from crowd.models.users import hash_api_key
from crowd.prolific.tokens import find_account
from crowd.site.rate_limits import RateLimit
from crowd.studies.accounts import accepts_setup_key, forget_prolific_token
from crowd.studies.links import make_link
from crowd.web.reset_mail import ResetForm

MAX_TOKENS = 100
PASSWORD_HELP = "At least 8 characters, and not a common password."
# Carries a new key across the redirect, since the database must not hold it.
NEW_KEY_COOKIE = "tercet_new_key"
RESET_EMAILS = RateLimit("requests for a link", 20)


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["username"].widget.attrs["autocomplete"] = "username"
        self.fields["password2"].help_text = ""


class EmailForm(forms.Form):
    email = forms.EmailField(required=False, max_length=254, help_text="For password resets and news of your studies.")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="Token name")


class LogIn(views.LoginView):
    def form_invalid(self, form: Any) -> HttpResponse:
        status = 429 if form.has_error("__all__", "too_many") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


def simplify_password_help(form: forms.Form) -> forms.Form:
    form.fields["new_password1"].help_text = PASSWORD_HELP
    form.fields["new_password2"].help_text = ""
    return form


class PlainPasswordHelp:
    def get_form(self, form_class: Any = None) -> Any:
        return simplify_password_help(super().get_form(form_class))  # type: ignore[misc]

    def get_success_url(self) -> str:
        messages.success(self.request, "Your password has been changed.")  # type: ignore[attr-defined]
        return "/"


class ChangePassword(PlainPasswordHelp, views.PasswordChangeView):
    template_name = "registration/new_password.html"


class SetPassword(PlainPasswordHelp, views.PasswordResetConfirmView):
    template_name = "registration/new_password.html"

    def form_valid(self, form: Any) -> HttpResponse:
        if forget_prolific_token(form.user):
            messages.warning(self.request, "For safety, enter your Prolific token again under “Your account”.")
        return super().form_valid(form)


def needs_setup() -> bool:
    return not User.objects.exists()


@transaction.atomic
def make_first_account(request: HttpRequest, key: str) -> HttpResponse:
    if not accepts_setup_key(key):
        return render(request, "registration/link_used.html", status=404)
    form = NewAccountForm(request.POST or None, instance=User(is_superuser=True))
    if not form.is_valid():
        return render(request, "registration/setup.html", {"form": form})
    login(request, form.save())
    return redirect(Study.objects.filter(is_demo=True).first() or "studies")


@never_cache
@login_required
def show_account(request: HttpRequest) -> HttpResponse:
    user, action = cast(User, request.user), request.POST.get("action")
    email_form = EmailForm(request.POST if action == "email" else None, initial={"email": user.email})
    token_form = TokenForm(request.POST if action == "token" else None)
    if email_form.is_valid():
        User.objects.filter(pk=user.pk).update(email=email_form.cleaned_data["email"])
        messages.success(request, "Email address saved.")
        return redirect("account")
    if token_form.is_valid():
        if user.api_tokens.count() < MAX_TOKENS:
            return _hand_over_key(request, user.api_tokens.create(**token_form.cleaned_data).key)
        token_form.add_error("name", f"You have {MAX_TOKENS} tokens. Revoke one first.")
    if (revoked := request.POST.get("revoke", "")).isdecimal():
        if user.api_tokens.filter(pk=revoked[:18]).delete()[0]:
            messages.success(request, "The token has been revoked.")
        return redirect("account")
    key = request.COOKIES.get(NEW_KEY_COOKIE, "")
    context = {
        "email_form": settings.SENDS_EMAIL and email_form,
        "prolific_account": find_account(user),
        "token_form": token_form,
        "new_key": user.api_tokens.filter(key_hash=hash_api_key(key)).exists() and key,
        "tokens": user.api_tokens.order_by("id"),
    }
    response = render(request, "registration/account.html", context)
    if key:
        response.delete_cookie(NEW_KEY_COOKIE, request.path)
    return response


def _hand_over_key(request: HttpRequest, key: str) -> HttpResponse:
    response = redirect("account")
    response.set_cookie(
        NEW_KEY_COOKIE, key, max_age=60, path=request.path, secure=request.is_secure(), httponly=True, samesite="Strict"
    )
    return response


def ask_for_reset(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_EMAIL:
        return render(request, "registration/reset.html")
    try:
        if request.method == "POST":
            RESET_EMAILS.count(request)
    except TooMany as refusal:
        messages.error(request, str(refusal))
        return render(request, "registration/reset.html", status=429)
    view = views.PasswordResetView.as_view(
        form_class=ResetForm,
        template_name="registration/reset.html",
        email_template_name="registration/reset_email.txt",
        # The request's own host name is whatever the sender put there.
        extra_email_context={"site_url": make_link(request, "")},
        success_url="?sent",
    )
    return cast(HttpResponse, view(request))
