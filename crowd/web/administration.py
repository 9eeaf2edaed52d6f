"""The pages on which an administrator manages everyone's accounts. They name no study, which only its team may see."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm, UsernameField
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowd.models import AccountChange, User
from crowd.studies import accounts
from crowd.studies.links import make_link
from crowd.web.accounts import simplify_password_help
from crowd.web.decorators import administrator_page, show_refusal
from crowd.web.search import read_search

ROWS_PER_PAGE = 20
# The session's key for the account whose link the next page shows.
LINK_KEY = "password_link_for"


class AccountForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "email", "is_superuser", "is_active"]
        field_classes = {"username": UsernameField}
        labels = {"is_superuser": "Administrator", "is_active": "Active"}
        help_texts = {
            "username": "",
            "email": "Optional. Used only to reset the password.",
            "is_superuser": "Can manage accounts and see the server's status, but not other people's studies.",
            "is_active": "Without this, the account cannot log in or use its API tokens. Its studies stay.",
        }

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if "username" in self.changed_data and User.objects.filter(username__iexact=name).exclude(pk=self.instance.pk):
            raise forms.ValidationError("Another account has this username.")
        return name


class InvitationForm(AccountForm):
    class Meta(AccountForm.Meta):
        fields = ["username", "email", "is_superuser"]


@administrator_page
def show_accounts(request: HttpRequest) -> HttpResponse:
    users = User.objects.annotate(n_studies=Count("studies")).order_by("-is_active", Lower("username"))
    if wanted := read_search(request):
        users = users.filter(Q(username__icontains=wanted) | Q(email__icontains=wanted))
    page = Paginator(users, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/list.html", {"page": page})


@administrator_page
def show_account_changes(request: HttpRequest) -> HttpResponse:
    page = Paginator(AccountChange.objects.order_by("-id"), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/changes.html", {"page": page})


@administrator_page
def add_account(request: HttpRequest) -> HttpResponse:
    if (form := InvitationForm(request.POST or None)).is_valid():
        with show_refusal(request):
            account = accounts.add_account(by=str(request.user), **form.cleaned_data)
            request.session[LINK_KEY] = account.pk
            messages.success(request, f"Added {account}. Send them the link below.")
            return redirect("edit-account", account.pk)
    return render(request, "accounts/new.html", {"form": form})


@administrator_page
def edit_account(request: HttpRequest, account_id: int) -> HttpResponse:
    account, action = get_object_or_404(User, pk=account_id), request.POST.get("action")
    # The form changes its instance even when it is refused, so it gets one of its own.
    form = AccountForm(request.POST if action == "save" else None, instance=User.objects.get(pk=account_id))
    password_form = SetPasswordForm(account, request.POST if action == "password" else None)
    if form.is_valid():
        with show_refusal(request):
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            accounts.update_account(account=account, by=str(request.user), **changes)
            messages.success(request, f"Saved the account {account}.")
            return _leave(request)
    if password_form.is_valid():
        password = password_form.cleaned_data["new_password1"]
        accounts.set_password(account=account, password=password, by=str(request.user))
        if account == request.user:
            update_session_auth_hash(request, account)
        messages.success(request, f"Set a new password for {account}.")
        return redirect("edit-account", account.pk)
    if action == "link":
        accounts.log_account_change(str(request.user), f"Created a password link for {account}.")
        request.session[LINK_KEY] = account.pk
        return redirect("edit-account", account.pk)
    context = {
        "account": account,
        "form": form,
        "password_form": simplify_password_help(password_form),
        "obstacle": accounts.find_deletion_obstacle(account),
    }
    if request.session.pop(LINK_KEY, None) == account.pk:
        context["link"] = make_link(request, accounts.make_reset_path(account))
    return render(request, "accounts/edit.html", context)


@require_POST
@administrator_page
def delete_account(request: HttpRequest, account_id: int) -> HttpResponse:
    account = get_object_or_404(User, pk=account_id)
    with show_refusal(request):
        accounts.delete_account(account=account, by=str(request.user))
        messages.success(request, f"Deleted the account {account}.")
        return _leave(request)
    return redirect("edit-account", account_id)


def _leave(request: HttpRequest) -> HttpResponse:
    """An administrator may just have given up their own rights."""
    is_administrator = request.user in accounts.list_administrators()
    return redirect("accounts" if is_administrator else "studies")
