"""The OpenAPI schema and its page."""

from typing import Any, Required, TypedDict

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.views import SpectacularAPIView

from crowd.site.middleware import CONTENT_POLICY

OBJECT = OpenApiTypes.OBJECT
# Without these the page would send "string" for every field, which is refused, or worse, stored.
EXAMPLES = {
    "StudyRequest": {"title": "Guitars", "question": "Which guitar looks more like the one above?"},
    "PatchedStudyRequest": {"contact": "lab@example.org"},
    "JoinRequest": {"consent": True},
    "AnswersRequest": {"answers": []},
    "NewRunRequest": {"method": "tste", "dimensions": 2},
}

show_schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer])


class AnnotatorToken(OpenApiAuthenticationExtension):
    target_class = "crowd.api.authentication.AnnotatorAuthentication"
    name = "annotatorToken"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Property(TypedDict, total=False):
    """A field of a request, as OpenAPI describes it."""

    type: Required[str]
    format: str
    items: "Property"
    description: str
    example: list[str] | str


def describe_upload(**fields: Property) -> dict[str, Any]:
    """The first field is the one that is required. The page leaves the others empty, instead of sending "string"."""
    for name, field in list(fields.items())[1:]:
        fields[name] = field | {"example": [] if field["type"] == "array" else ""}
    return {"multipart/form-data": {"type": "object", "properties": fields, "required": list(fields)[:1]}}


def describe_file(*content_types: str) -> dict[Any, Any]:
    return {(200, content_type): OpenApiTypes.BINARY for content_type in content_types}


def add_examples(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for name, example in EXAMPLES.items():
        result["components"]["schemas"][name]["example"] = example
    return result


@ensure_csrf_cookie
def show_docs(request: HttpRequest) -> HttpResponse:
    response = render(request, "api.html", {"csrf_cookie": settings.CSRF_COOKIE_NAME})
    # Swagger UI draws its icons from data addresses, and sets styles on its elements.
    response["Content-Security-Policy"] = f"{CONTENT_POLICY}; img-src 'self' data:; style-src 'self' 'unsafe-inline'"
    return response
