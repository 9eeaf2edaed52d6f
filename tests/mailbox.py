"""A real mail server on loopback."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from crowd.site.environment import read_email
from tests.system.server import find_free_port


class Mailbox:
    def __init__(self):
        self.messages, self.reply = [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return self.reply


@pytest.fixture
def mail_port(settings, monkeypatch, site):
    port = find_free_port()
    monkeypatch.setenv("TERCET_EMAIL_URL", f"smtp://127.0.0.1:{port}")
    # Status asks the public address, and nothing listens at this one.
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://localhost:1"
    for name, value in read_email(settings.PUBLIC_URL).items():
        setattr(settings, name, value)
    site.post("/account/", {"action": "email", "email": "owner@lab.example"})
    return port


@pytest.fixture
def mailbox(mail_port):
    server = Controller(mailbox := Mailbox(), "127.0.0.1", mail_port, server_hostname="localhost", ready_timeout=60)
    server.start()
    yield mailbox
    server.stop()
