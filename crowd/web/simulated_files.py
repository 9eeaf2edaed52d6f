"""Every file of a rehearsal has a name that says that it is simulated, whichever view sends it."""

import re

from django.http import HttpRequest, HttpResponse

from crowd.site.middleware import View
from crowd.studies.access import SHOWS_REHEARSAL

NAME_START = re.compile(r"""(filename="|filename\*=utf-8'')""")


def mark_names(get_response: View) -> View:
    def rename(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if request.META.get(SHOWS_REHEARSAL) and (header := response.get("Content-Disposition")):
            response["Content-Disposition"] = NAME_START.sub(r"\1simulated-", header, count=1)
        return response

    return rename
