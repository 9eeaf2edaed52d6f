"""The manual, served as Help. It needs no login, so that an ethics board or a reviewer can be sent a link."""

from functools import cache
from itertools import pairwise

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_safe

from crowd.formats.manual import CONTENTS, Manual


@cache
def open_manual() -> Manual:
    return Manual(settings.MANUAL_ROOT, reverse("help"))


@require_safe
def show_help(request: HttpRequest, address: str = "") -> HttpResponseBase:
    manual = open_manual()
    if f"{address}/" in manual.paths:
        return redirect("help", f"{address}/")
    path = manual.paths.get(address)
    if path is None:
        raise Http404
    if path == CONTENTS:
        return render(request, "help/contents.html", {"parts": manual.parts})
    if not path.endswith(".md"):
        return FileResponse((manual.root / path).open("rb"))
    links = [link for part in manual.parts for link in part.pages]
    following = {link.url: after for link, after in pairwise(links)}
    context = {"page": manual.get_page(path), "parts": manual.parts, "next_page": following.get(request.path)}
    return render(request, "help/page.html", context)


def render_help_link(section: str, words: str = "") -> str:
    """A quiet link to `page#anchor`, or with `words`, an ordinary one for use in a sentence."""
    page, mark, anchor = section.partition("#")
    url = reverse("help", args=[f"{page}/"]) + mark + anchor
    if words:
        return format_html('<a href="{}">{}</a>', url, words)
    return format_html('<a class="help-link" href="{}">How this works</a>', url)
