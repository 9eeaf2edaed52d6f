"""Prolific's API, as its reference at docs.prolific.com describes it. Nothing here repeats a request."""

import re
import ssl
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote

import httpx
import msgspec
from django.conf import settings

from crowd.errors import Refusal

T = TypeVar("T")

TIMEOUT_SECONDS = 20
PAGE_SIZE = 200
PAUSE_SECONDS = 30
MAX_PAUSE_SECONDS = 3_600
# Prolific allows 200. Each person is looked up first, and a whole batch must fit within its rate limit.
MAX_BONUSES = 50
PROLIFIC_ID = re.compile(r"\b[0-9a-f]{24}\b")


class ProlificError(Refusal):
    """Unless it is one of the kinds below, Prolific may have done what it was asked."""

    def __init__(self, message: str, pause_seconds: int = PAUSE_SECONDS) -> None:
        super().__init__(message)
        self.pause_seconds = pause_seconds


class Unavailable(ProlificError):
    """Nothing was done, and the same request may succeed later."""


class Declined(ProlificError):
    """Nothing was done, and the same request would be declined again."""


class Missing(Declined):
    pass


class Page(msgspec.Struct, Generic[T]):
    results: list[T]


class Account(msgspec.Struct):
    email: str


class Titled(msgspec.Struct):
    id: str
    title: str


class Balance(msgspec.Struct):
    currency_code: str | None = None


class Code(msgspec.Struct):
    code: str | None = None


class RemoteStudy(msgspec.Struct):
    id: str
    status: str | None = None
    internal_name: str | None = None
    total_available_places: float | None = None
    reward: float | None = None
    completion_codes: list[Code] | None = None


class Submission(msgspec.Struct):
    id: str
    participant_id: str
    status: str | None = None
    study_code: str | None = None


class SubmissionDetail(msgspec.Struct):
    status: str
    bonus_payments: list[float] | None = None


class BulkBonus(msgspec.Struct):
    id: str
    # With Prolific's fee and any tax.
    total_amount: float


class Client:
    def __init__(self, token: str) -> None:
        self._token = token
        self._http = httpx.Client(
            base_url=f"{settings.PROLIFIC_URL}/api/v1/",
            headers={"Authorization": f"Token {token}"},
            timeout=TIMEOUT_SECONDS,
            verify=_load_certificates(),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def read_account(self) -> Account:
        return self._ask("GET", "users/me/", Account)

    def list_projects(self) -> list[dict[str, str]]:
        projects = []
        for workspace in self._ask("GET", "workspaces/", Page[Titled]).results:
            path = f"workspaces/{_escape(workspace.id)}/"
            currency = self._ask("GET", f"{path}balance/", Balance).currency_code
            for project in self._ask("GET", f"{path}projects/", Page[Titled]).results if currency else []:
                title = f"{workspace.title}: {project.title}"
                projects.append({"id": project.id, "title": title, "currency": str(currency)})
        return projects

    def list_studies(self, project: str) -> Iterator[RemoteStudy]:
        return self._list(f"projects/{_escape(project)}/studies/", Page[RemoteStudy], ordering="-date_created")

    def create_study(self, fields: Mapping[str, object]) -> RemoteStudy:
        return self._ask("POST", "studies/", RemoteStudy, json=fields)

    def read_study(self, study: str) -> RemoteStudy:
        return self._ask("GET", f"studies/{_escape(study)}/", RemoteStudy)

    def update_study(self, study: str, fields: Mapping[str, object]) -> RemoteStudy:
        return self._ask("PATCH", f"studies/{_escape(study)}/", RemoteStudy, json=fields)

    def move_study(self, study: str, action: str) -> RemoteStudy:
        return self._ask("POST", f"studies/{_escape(study)}/transition/", RemoteStudy, json={"action": action})

    def list_submissions(self, study: str) -> list[Submission]:
        return list(self._list("submissions/", Page[Submission], study=study, ordering="started_at"))

    def read_submission(self, submission: str) -> SubmissionDetail:
        return self._ask("GET", f"submissions/{_escape(submission)}/", SubmissionDetail)

    def approve(self, submission: str) -> None:
        """Prolific promises to ignore a repeat of this request. It does not promise that of its bulk route."""
        self._send("POST", f"submissions/{_escape(submission)}/transition/", json={"action": "APPROVE"})

    def set_up_bonuses(self, study: str, cents: Mapping[str, int]) -> BulkBonus:
        """By submission. This pays nothing. It is the one route that takes pounds or dollars."""
        lines = "\n".join(f"{submission},{amount // 100}.{amount % 100:02}" for submission, amount in cents.items())
        return self._ask(
            "POST", "submissions/bonus-payments/", BulkBonus, json={"study_id": study, "csv_bonuses": lines}
        )

    def pay_bonuses(self, bulk_bonus: str) -> None:
        """Each call pays everyone again."""
        self._send("POST", f"bulk-bonus-payments/{_escape(bulk_bonus)}/pay/")

    def _list(self, path: str, shape: type[Page[Any]], **query: str) -> Iterator[Any]:
        """The reference names neither the largest size of a page nor the reply after the last."""
        seen = set()
        for number in count(1):
            try:
                page = self._ask("GET", path, shape, params={**query, "page": number, "page_size": PAGE_SIZE})
            except Missing:
                if number == 1:
                    raise
                return
            new = [row for row in page.results if row.id not in seen]
            if not new:
                return
            seen |= {row.id for row in new}
            yield from new

    def _ask(self, method: str, path: str, shape: type[T], **request: Any) -> T:
        try:
            return msgspec.json.decode(self._send(method, path, **request).content, type=shape)
        except msgspec.DecodeError:
            raise ProlificError("Prolific's reply could not be understood.") from None

    def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, path, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise Unavailable("Prolific cannot be reached.") from None
        except httpx.HTTPError:
            raise ProlificError("Prolific did not reply.") from None
        if reply.is_success:
            return reply
        match reply.status_code:
            case 401:
                raise Unavailable("Prolific does not accept the token. Enter a new one under “Your account”.")
            case 429:
                asked = reply.headers.get("Retry-After", "")
                pause = min(int(asked), MAX_PAUSE_SECONDS) if asked.isdecimal() else PAUSE_SECONDS
                raise Unavailable("Prolific is getting too many requests, and asks us to wait.", pause)
            case 404:
                raise Missing("Prolific cannot find this. It was deleted, or the token has no access to it.")
            case status if reply.is_client_error and status != 408:
                raise Declined(f"Prolific declined: {self._read_reason(reply)}")
            case status:
                raise ProlificError(f"Prolific had a fault of its own (status {status}).")

    def _read_reason(self, reply: httpx.Response) -> str:
        """It is stored and shown, so it must hold neither the token nor a participant id."""
        try:
            reason = _flatten(reply.json()["error"]["detail"])
        except (ValueError, KeyError, TypeError):
            reason = f"status {reply.status_code}"
        return PROLIFIC_ID.sub("[id]", reason.replace(self._token, "[token]"))[:500]


def _flatten(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name.replace('_', ' ')}: {_flatten(value)}" for name, value in detail.items())
    return " ".join(map(_flatten, detail)) if isinstance(detail, list) else str(detail)


def _escape(part: str) -> str:
    return quote(part, safe="")


@cache
def _load_certificates() -> ssl.SSLContext:
    return ssl.create_default_context()
