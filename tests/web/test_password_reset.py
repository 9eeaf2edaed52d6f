"""From the request for a link to logging in, through a real mail server on loopback."""

import re

from django.core.management import call_command
from django.test import Client

PASSWORD = "another long password"


def log_in(password):
    return Client().post("/login/", {"username": "owner", "password": password}).status_code


def lock_out():
    assert [log_in("a guess") for _ in range(11)][-2:] == [200, 429]


def ask_for_link(address="owner@lab.example"):
    assert "on its way" in Client().post("/reset/", {"email": address}, follow=True).text


def read_status(outsider):
    (administrator := Client()).force_login(outsider.user)
    return administrator.get("/status/").text


def test_a_mailed_link_sets_the_password_once_and_lifts_the_lockout(mailbox, outsider):
    lock_out()
    ask_for_link("nobody@lab.example")
    ask_for_link()
    ((recipients, message),) = mailbox.messages
    assert (recipients, message["From"]) == (["owner@lab.example"], "tercet@localhost")
    link, browser = re.search(r"https://localhost:1(/reset/\S+)", message.get_content())[1], Client()
    assert log_in("a long password") == 429
    browser.post(browser.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert (log_in("a long password"), log_in(PASSWORD)) == (200, 302)
    assert "no longer works" in Client().get(link).text
    assert "could not be sent" not in read_status(outsider)


def test_the_command_lifts_the_lockout_too(researcher, monkeypatch):
    lock_out()
    monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
    call_command("changepassword", "owner")
    assert log_in(PASSWORD) == 302


def test_status_shows_a_refused_message_for_a_week(mailbox, outsider, wait):
    mailbox.reply = "554 Relaying is not allowed"
    ask_for_link()
    assert "Relaying is not allowed" in read_status(outsider)
    wait(days=8)
    assert "could not be sent" not in read_status(outsider)


def test_status_shows_that_the_mail_server_is_down(mail_port, outsider):
    ask_for_link()
    assert "ConnectionRefusedError" in read_status(outsider)
