import logging

import pytest
from django.conf import settings as live_settings
from django.db import IntegrityError, transaction
from rest_framework.test import APIClient

from crowd.api import sessions
from crowd.site.rate_limits import RateLimit
from tests.people import Volunteer, route


def join(study, address="127.0.0.1", forwarded="", **body):
    headers = {"REMOTE_ADDR": address, "HTTP_X_FORWARDED_FOR": forwarded}
    return APIClient().post(route(study, "annotators/"), {"consent": True, **body}, **headers)


def log_in(client, username, password, address="127.0.0.1"):
    return client.post("/login/", {"username": username, "password": password}, REMOTE_ADDR=address)


@pytest.mark.slow
@pytest.mark.database
def test_one_address_joins_a_thousand_times_and_those_who_are_in_go_on(researcher, wait):
    study = researcher.launch(n_queries=10, answers_per_query=1)
    first = Volunteer(study, external_id="first", join_key="k" * 16)
    assert {join(study).status_code for _ in range(999)} == {201}
    refused = join(study)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "600")
    assert join(study, external_id="first").status_code == join(study, join_key="k" * 16).status_code == 200
    assert first.answer().status_code == 200
    assert join(study, "10.0.0.2").status_code == join(researcher.launch()).status_code == 201
    wait(minutes=10, seconds=1)
    assert join(study).status_code == 201


@pytest.mark.parametrize(
    ("public_url", "first", "second", "status"),
    [
        ("https://lab.example", ("10.0.0.1", "1.1.1.1"), ("10.0.0.1", "1.1.1.2"), 201),
        ("https://lab.example", ("10.0.0.1", "9.9.9.9, 1.1.1.1"), ("10.0.0.1", "8.8.8.8, 1.1.1.1"), 429),
        ("https://lab.example", ("1.1.1.1", "9.9.9.9"), ("1.1.1.1", "8.8.8.8"), 429),
        ("https://lab.example", ("10.0.0.1", "junk"), ("10.0.0.1", "other junk"), 429),
        ("", ("10.0.0.1", "1.1.1.1"), ("10.0.0.1", "1.1.1.2"), 429),
        ("", ("2001:db8::1", ""), ("2001:db8::2", ""), 429),
        ("", ("::ffff:1.1.1.1", ""), ("::ffff:1.1.1.2", ""), 201),
    ],
)
def test_only_our_own_proxy_can_name_the_address(researcher, settings, monkeypatch, public_url, first, second, status):
    settings.PUBLIC_URL, study = public_url, researcher.launch()
    monkeypatch.setitem(sessions.JOIN_LIMITS, "new", RateLimit("new annotators", 1))
    assert (join(study, *first).status_code, join(study, *second).status_code) == (201, status)


def test_guessing_a_password_locks_out_nobody_else(client, researcher, django_user_model, wait):
    django_user_model.objects.create_user("colleague", password="another password")
    for _ in range(10):
        assert "too many" not in log_in(client, "owner", "guess").text
    refused = log_in(client, "owner", "a long password")
    assert (refused.status_code, "too many wrong passwords" in refused.text) == (429, True)
    assert log_in(client, "colleague", "another password").status_code == 302
    assert log_in(client, "owner", "a long password", "10.0.0.2").status_code == 302
    wait(minutes=10, seconds=1)
    assert {log_in(client, "owner", "a long password").status_code for _ in range(12)} == {302}


def test_reset_emails_cannot_flood_an_inbox(client, django_user_model, settings, mailoutbox):
    settings.SENDS_EMAIL = True
    django_user_model.objects.create_user("owner", "owner@lab.example", "a long password")
    statuses = [client.post("/reset/", {"email": "owner@lab.example"}).status_code for _ in range(21)]
    assert (statuses[-2:], len(mailoutbox)) == ([302, 429], 20)


def test_logs_hold_no_key_and_no_value_from_a_row(researcher, caplog):
    Volunteer(study := researcher.launch(), external_id=(panel_id := "PANELIST"))
    try:
        with transaction.atomic():
            study.annotators.create(number=2, external_id=panel_id)
    except IntegrityError:
        logging.exception("Internal Server Error: %s", "/invitations/" + "k" * 9)
    (console, *_) = logging.getLogger().handlers
    assert console.name in live_settings.LOGGING["handlers"]
    text = console.format(caplog.records[0])
    assert ("IntegrityError" in text, panel_id in text, "k" * 9 in text) == (True, False, False)


def test_pages_allow_only_the_sites_own_scripts(client, db):
    assert client.get("/login/")["Content-Security-Policy"].startswith("default-src 'self';")
