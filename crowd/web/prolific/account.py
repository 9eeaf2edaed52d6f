from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from crowd.models import User
from crowd.prolific.tokens import choose_project, save_token
from crowd.studies.accounts import forget_prolific_token
from crowd.web.decorators import show_refusal
from crowd.web.prolific.waiting import wait_for_prolific


@require_POST
@login_required
def change_account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if "remove" in request.POST:
        forget_prolific_token(user)
        messages.success(request, "The token is removed. Tercet can no longer pause your studies on Prolific.")
        return redirect("account")
    with show_refusal(request), wait_for_prolific():
        if "project" in request.POST:
            choose_project(user=user, project=request.POST["project"])
            messages.success(request, "Project saved.")
        else:
            save_token(user=user, token=request.POST.get("token", ""))
            messages.success(request, "Prolific is connected.")
    return redirect("account")
