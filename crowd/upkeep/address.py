"""Whether the public address leads, under HTTPS, to this very installation.

It must return a random text that was just put into the data folder. A key would not do, since a copied folder has it.
"""

import secrets
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
from django.conf import settings
from django.urls import reverse

TIMEOUT_SECONDS = 5
# Certificates are renewed with a third of their life left.
LEAST_LIFE_LEFT = 0.1


class Fault(NamedTuple):
    finding: str
    advice: str


def find_address_fault() -> Fault | None:
    url = settings.PUBLIC_URL
    if not url.startswith("https:"):
        return Fault(
            "The site has no public HTTPS address, so annotators on the internet cannot reach it safely.",
            "Install Tercet on a server with a domain, or set TERCET_PUBLIC_URL to the address of your HTTPS proxy.",
        )
    try:
        with _pose_challenge() as (path, expected):
            return _ask(url, path, expected)
    except httpx.HTTPError as error:
        if cause := _find_certificate_error(error):
            return Fault(
                f"{url} has no valid certificate ({cause}).",
                "Check that the domain points to this server, and that ports 80 and 443 are open. "
                "The proxy's log says why it got no certificate.",
            )
        return Fault(
            f"{url} does not answer ({str(error) or 'timed out'}).",
            "Point the domain to this server, open ports 80 and 443 in its firewall, and check that the proxy runs.",
        )
    except OSError as error:
        return Fault(f"The address could not be tested ({error.strerror}).", "Make room in the data folder.")


def read_challenge(key: str) -> str:
    with suppress(OSError):
        return _locate_challenge(key).read_text()
    return ""


def _ask(url: str, path: str, expected: str) -> Fault | None:
    client = httpx.Client(verify=ssl.create_default_context(), timeout=TIMEOUT_SECONDS, trust_env=False)
    with client, client.stream("GET", url + path) as reply:
        certificate = reply.extensions["network_stream"].get_extra_info("ssl_object").getpeercert()
        if reply.is_server_error:
            return Fault(
                f"{url} answers with error {reply.status_code}.", "Start Tercet, and check the proxy's settings."
            )
        if next(reply.iter_text(len(expected)), "") != expected:
            return Fault(
                f"{url} leads to another site, or to another installation of Tercet.",
                "Point the domain to this server, or correct TERCET_PUBLIC_URL.",
            )
    start, end = (ssl.cert_time_to_seconds(certificate[name]) for name in ("notBefore", "notAfter"))
    if end - time.time() < LEAST_LIFE_LEFT * (end - start):
        return Fault(
            f"The certificate of {url} expires soon, on {certificate['notAfter']}.",
            "Renew it. If the proxy does that by itself, its log says why it could not.",
        )
    return None


def _find_certificate_error(error: BaseException | None) -> str:
    while error:
        if isinstance(error, ssl.SSLError):
            return getattr(error, "verify_message", "") or str(error.reason).replace("_", " ").lower()
        error = error.__cause__ or error.__context__
    return ""


@contextmanager
def _pose_challenge() -> Iterator[tuple[str, str]]:
    key, text = secrets.token_hex(16), secrets.token_hex(16)
    try:
        _locate_challenge(key).write_text(text)
        yield reverse("challenge", args=[key]), text
    finally:
        _locate_challenge(key).unlink(missing_ok=True)


def _locate_challenge(key: str) -> Path:
    return settings.DATA_DIR / f"challenge-{key}"
