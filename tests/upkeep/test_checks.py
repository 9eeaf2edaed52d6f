import io
import shutil
import ssl
import threading
from contextlib import ExitStack
from types import SimpleNamespace
from wsgiref.simple_server import WSGIRequestHandler, make_server

import pytest
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

from crowd.analysis.workers import report_worker
from crowd.site import machine
from crowd.upkeep.checks import check_address, run_checks
from tests.certificates import write_certificate
from tests.system.server import find_free_port


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def serve(settings, tmp_path, monkeypatch):
    """Put an application at the public address, under HTTPS."""
    with ExitStack() as stack:

        def start(application=None, is_trusted=True, **certificate):
            path = write_certificate(tmp_path / "certificate.pem", **certificate)
            if is_trusted:
                monkeypatch.setenv("SSL_CERT_FILE", str(path))
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
            server = make_server("127.0.0.1", 0, application or get_wsgi_application(), handler_class=QuietHandler)
            server.socket = context.wrap_socket(stack.enter_context(server).socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            settings.PUBLIC_URL = f"https://127.0.0.1:{server.server_port}"

        yield start


def reply_with(status):
    def application(environment, start_response):
        start_response(status, [])
        return [environment["PATH_INFO"].rpartition("/")[2].encode()]

    return application


def run_doctor():
    output = io.StringIO()
    try:
        call_command("doctor", stdout=output)
    except SystemExit as stop:
        return stop.code, output.getvalue()
    return 0, output.getvalue()


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ({"is_trusted": False}, "no valid certificate (self-signed certificate)"),
        ({"days_left": -1}, "no valid certificate (certificate has expired)"),
        ({"address": "127.0.0.2"}, "no valid certificate (IP address mismatch"),
        ({"days_left": 5}, "expires soon"),
        ({"application": reply_with("200 OK")}, "leads to another site"),
        ({"application": reply_with("404 Not Found")}, "leads to another site"),
        ({"application": reply_with("502 Bad Gateway")}, "answers with error 502"),
    ],
)
def test_an_address_that_is_not_right_fails(serve, setup, words, settings):
    serve(**setup)
    check = check_address()
    assert (check.has_failed, words in check.finding) == (True, True), check
    assert list(settings.DATA_DIR.glob("challenge-*")) == []


@pytest.mark.parametrize(("url", "words"), [("", "no public"), ("http://a", "no public"), ("https://{}", "not answer")])
def test_no_address_or_a_silent_one_fails(settings, url, words):
    settings.PUBLIC_URL = url.format(f"127.0.0.1:{find_free_port()}")
    assert words in check_address().finding


def test_the_doctor_passes_a_sound_site_and_fails_each_fault(transactional_db, serve, monkeypatch, wait):
    serve()
    monkeypatch.setattr(machine, "_find_file_system", lambda folder: "ext4")
    for queue in ("short", "long"):
        report_worker(queue, queue)
    status, output = run_doctor()
    verdicts = [line.split()[:2] for line in output.splitlines() if line[:1].isupper()]
    assert (status, [" ".join(words) for words in verdicts]) == (
        0,
        ["OK HTTPS", "OK Database", "OK Workers", "OK Disk", "OK Backup", "OFF Off-site", "OFF Mail", "Make the"],
    )
    wait(minutes=1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**11, free=10**8))
    monkeypatch.setattr(machine, "_find_file_system", lambda folder: "overlay")
    status, output = run_doctor()
    assert (status, [line.split()[1] for line in output.splitlines() if line.startswith("FAILED")]) == (
        1,
        ["Database", "Workers", "Disk"],
    )
    assert ("Mount a volume" in output, "Enlarge the disk" in output) == (True, True)


def test_mail_needs_a_server_and_someone_to_write_to(mailbox, site, outsider, settings):
    settings.PUBLIC_URL = ""
    assert run_checks()[-1].finding == "No administrator has an email address."
    site.force_login(outsider.user)
    site.post("/account/", {"action": "email", "email": "admin@lab.example"})
    mailbox.reply = "550 This sender is not allowed"
    assert "This sender is not allowed" in site.post("/status/", {"action": "mail"}, follow=True).text
    mailbox.reply = "250 OK"
    site.post("/status/", {"action": "mail"})
    assert (run_checks()[-1].verdict, mailbox.messages[-1][0]) == ("OK", ["admin@lab.example"])


def test_only_a_paid_launch_shows_the_list_and_it_keeps_the_servers_details_back(site, researcher):
    def read_launch(**settings):
        return site.get(f"/studies/{researcher.draft(6, **settings).slug}/launch/").text

    assert "The server is" not in read_launch()
    page = read_launch(panel="prolific")
    assert [words in page for words in ("is not ready", "no public HTTPS", "Ask your administrator")] == [True] * 3
    assert "TERCET_" not in page
