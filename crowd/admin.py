from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AuthenticationForm, UserChangeForm
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest

from crowd.models import User
from crowd.studies.accounts import are_last_administrators, make_reset_path
from crowd.studies.links import make_link
from tercet.wording import count

RIGHTS = ("is_active", "is_superuser")


class AccountForm(UserChangeForm):
    is_superuser = forms.BooleanField(
        label="Administrator", required=False, help_text="Can manage accounts and see the server's status."
    )

    def clean(self) -> None:
        keeps_rights = all(self.cleaned_data.get(name) for name in RIGHTS)
        if not keeps_rights and are_last_administrators(User.objects.filter(pk=self.instance.pk)):
            raise ValidationError("This is the only administrator. Give another account these rights first.")
        super().clean()


@admin.register(User)
class AccountAdmin(UserAdmin):
    form = AccountForm
    actions = ["make_reset_links"]
    # Access is granted per study, so Django's groups and permissions are left out.
    fieldsets = [(None, {"fields": ["username", "password", "email", *RIGHTS]})]
    list_display = ["username", "email", "is_active", "is_administrator"]
    list_filter = ["is_active"]

    @admin.display(boolean=True, description="Administrator", ordering="is_superuser")
    def is_administrator(self, user: User) -> bool:
        return user.is_superuser

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, list[str]]:
        """Django would name the studies that stand in the way, which an administrator may not see."""
        deleted, counts, missing_rights, _ = super().get_deleted_objects(objs, request)
        users = User.objects.filter(pk__in=[user.pk for user in objs])
        obstacles = [
            f"{count(n_studies, 'study', 'studies')} that {user} owns. To lock the account instead, untick Active."
            for user in users
            if (n_studies := user.studies.count())
        ]
        if are_last_administrators(users):
            obstacles.append("The last administrator's rights. Give them to another account first.")
        return deleted, counts, missing_rights, obstacles

    @admin.action(description="Create a password reset link", permissions=["change"])
    def make_reset_links(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            self.message_user(
                request, f"Link for {user}, valid once for a day: {make_link(request, make_reset_path(user))}"
            )


def admits(request: HttpRequest) -> bool:
    """Django would also ask for `is_staff`, which Tercet does not use."""
    return request.user.is_active and request.user.is_superuser


admin.site.has_permission = admits  # type: ignore[method-assign]
admin.site.login_form = AuthenticationForm
admin.site.site_header = "Tercet accounts"
admin.site.unregister(Group)
