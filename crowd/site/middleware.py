from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

MAX_UPLOAD_BYTES = 10 * 10**9
MAX_REQUEST_BYTES = 2 * 10**6
UPLOAD_ROUTES = (
    "/items/",
    "/new-items/",
    "/labels/",
    "/features/",
    "/models/",
    "/queries/",
    "/shared-queries/",
    "/import/",
    "/import/preview/",
    "/from-file/",
)
# The task page plays clips from memory.
CONTENT_POLICY = (
    "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def limit_request_size(get_response: View) -> View:
    def check_size(request: HttpRequest) -> HttpResponse:
        is_upload = (
            request.path.startswith("/api/")
            and request.path.endswith(UPLOAD_ROUTES)
            and request.content_type == "multipart/form-data"
        )
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_REQUEST_BYTES
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            return JsonResponse({"detail": f"The request is larger than {limit // 10**6:,} MB."}, status=413)
        return get_response(request)

    return check_size


def set_content_policy(get_response: View) -> View:
    def add_header(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_POLICY)
        return response

    return add_header


def assume_https(get_response: View) -> View:
    """Behind a proxy that does not say how it was reached, the redirect to HTTPS would never end."""

    def add_header(request: HttpRequest) -> HttpResponse:
        request.META.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return get_response(request)

    return add_header
