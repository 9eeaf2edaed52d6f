"""The two kinds of token: a researcher's, and an annotator's."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from crowd.models import ApiToken
from crowd.models.users import hash_api_key


class ResearcherAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Any, Any]:
        if not (token := ApiToken.objects.select_related("user").filter(key_hash=hash_api_key(key)).first()):
            raise AuthenticationFailed("Invalid token.")
        if not token.user.is_active:
            raise AuthenticationFailed("User inactive or deleted.")
        return token.user, token


class AnnotatorAuthentication(TokenAuthentication):
    """It only reads the token. `crowd.collection` looks it up under the study's lock."""

    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[Any, Any]:
        if not (credentials := super().authenticate(request)):
            raise AuthenticationFailed("Send the annotator's token as `Authorization: Bearer TOKEN`.")
        return credentials

    def authenticate_credentials(self, key: str) -> tuple[AnonymousUser, str]:
        return AnonymousUser(), key
