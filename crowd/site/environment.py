"""Settings that come from the environment. A bad value is refused with the variable's name."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import dj_email_url

from crowd.errors import Refusal

# `serve` tells its web server where it listens, so that this address is an allowed host.
BOUND_HOST = "_TERCET_BOUND_HOST"
# A child's own temporary folder. TMPDIR alone could name one that is not safe to empty.
SCRATCH_FOLDER = "_TERCET_SCRATCH_FOLDER"
EVERY_ADDRESS = ("0.0.0.0", "::")
# For pages and the researchers' API. No annotator's request holds one while it waits.
WEB_THREADS = 16
# On PostgreSQL, so many studies can be locked at once before another one's annotators wait.
COLLECTION_THREADS = 12
POOL = {
    "min_size": 2,
    # No thread takes two connections, so none waits for another's.
    "max_size": WEB_THREADS + COLLECTION_THREADS,
    "max_idle": 60,
    "timeout": 5,
    # The pool doubles its pause after each failure. Giving up early leaves the next try to the next request.
    "reconnect_timeout": 2,
}


def read_public_url() -> str:
    url = os.environ.get("TERCET_PUBLIC_URL", "").strip().rstrip("/")
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query):
        raise Refusal(f"TERCET_PUBLIC_URL must look like https://tercet.example.org, not {url}")
    return url and f"{parts.scheme}://{parts.netloc.lower()}"


def list_allowed_hosts(public_url: str) -> list[str]:
    bound = os.environ.get(BOUND_HOST)
    if bound in EVERY_ADDRESS and not public_url:
        return ["*"]
    hosts = ["localhost", "127.0.0.1", "::1", bound, urlsplit(public_url).hostname]
    return [bracket_ipv6(host) for host in hosts if host]


def bracket_ipv6(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def read_database(folder: Path) -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "tercet.sqlite3"}
    if url := os.environ.get("TERCET_DATABASE_URL"):
        if urlsplit(url).scheme not in ("sqlite", "postgres", "postgresql"):
            raise Refusal("TERCET_DATABASE_URL must start with postgresql:// or sqlite://")
        try:
            database = dict(dj_database_url.parse(url))
        except ValueError as error:
            raise Refusal("TERCET_DATABASE_URL is not a valid URL. Percent-encode its password.") from error
    if database["ENGINE"].endswith("sqlite3"):
        database["OPTIONS"] = {
            # A deferred transaction that starts to write fails at once instead of waiting its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # FULL syncs the log at every commit, so an acknowledged answer survives a power cut.
            # Without secure_delete, withdrawn answers and erased ids would linger in the file's free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        }
    else:
        if not (find_spec("psycopg") and find_spec("psycopg_pool")):
            raise Refusal('PostgreSQL needs more packages. Install them with: pip install ".[postgres]"')
        # Django turns prepared statements off. Only those of `crowd.models.sql` use them.
        database["OPTIONS"] = {"prepare_threshold": 5, "connect_timeout": 5} | database.get("OPTIONS", {})
        # Only the web server's threads come and go. Other processes hold locks that last as long as a connection.
        if os.environ.get(BOUND_HOST):
            database["OPTIONS"]["pool"] = POOL
            return database | {"ENGINE": "crowd.site.pooled_postgresql"}
    return database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def read_email(public_url: str) -> dict[str, Any]:
    if not (url := os.environ.get("TERCET_EMAIL_URL")):
        return {}
    if urlsplit(url).scheme not in ("smtp", "submission", "submit"):
        raise Refusal("TERCET_EMAIL_URL must look like submission://user:password@mail.example.org")
    if not public_url:
        raise Refusal("TERCET_EMAIL_URL needs TERCET_PUBLIC_URL, for the links in its messages.")
    email = {name: value for name, value in dj_email_url.parse(url).items() if value is not None}
    return {"DEFAULT_FROM_EMAIL": f"tercet@{urlsplit(public_url).hostname}", "EMAIL_TIMEOUT": 10} | email


def read_offsite() -> tuple[str, str]:
    repository, password = (os.environ.get(f"TERCET_OFFSITE_{name}", "") for name in ("REPOSITORY", "PASSWORD"))
    if repository and not password:
        raise Refusal("TERCET_OFFSITE_REPOSITORY needs TERCET_OFFSITE_PASSWORD, which encrypts the copies.")
    return repository, password


def read_integer(name: str, *, default: int, lowest: int, highest: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or not lowest <= int(text) <= highest:
        raise Refusal(f"{name} must be a whole number from {lowest} to {highest}, not {text}")
    return int(text)
