import shutil
from types import SimpleNamespace

import pytest

from crowd.analysis.closing import close_finished_studies
from crowd.analysis.recovery import expire_all_reservations
from crowd.models import Duty, User
from crowd.upkeep.notices import send_notices
from tests.people import Volunteer, route

SMALL = {"n_queries": 4, "answers_per_query": 2}


@pytest.fixture
def read_news(mailbox, wait):
    def read(**span):
        wait(**span or {"seconds": 15})
        expire_all_reservations()
        close_finished_studies()
        mailbox.messages.clear()
        send_notices()
        return [(addresses, message["Subject"].strip()) for addresses, message in mailbox.messages]

    return read


def test_the_owner_hears_once_that_it_is_full_and_again_after_it_had_room(researcher, read_news, mailbox, settings):
    study = researcher.launch(**SMALL)
    type(study).objects.update(title="Lutes\nBcc: x@y.example")
    Volunteer(study).finish()
    last = Volunteer(study)
    assert read_news() == []
    last.finish()
    full = [(["owner@lab.example"], "Tercet: “Lutes Bcc: x@y.example” is full")]
    assert read_news() == full
    assert f"{settings.PUBLIC_URL}/studies/{study.slug}/" in mailbox.messages[0][1].get_content()
    assert read_news(days=3) == []
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    assert read_news() == []
    Volunteer(study).finish()
    assert read_news() == full


def test_the_owner_hears_that_it_closed_by_itself_but_not_that_they_closed_it(researcher, read_news):
    by_budget, by_hand = researcher.launch(answer_budget=3, **SMALL), researcher.launch(title="Other", **SMALL)
    for study in (by_budget, by_hand):
        Volunteer(study).finish()
    researcher.post(route(by_hand, "close/"))
    assert [subject for _, subject in read_news() + read_news()] == ["Tercet: “Guitars” has closed"]


@pytest.mark.parametrize(("panel", "hours"), [({}, 48), ({"panel": "prolific", "exits": {"completed": "C"}}, 2)])
def test_the_owner_hears_that_answers_have_stopped(researcher, read_news, panel, hours):
    researcher.launch(title="Never shared", **panel)
    Volunteer(researcher.launch(**SMALL, **panel), external_id="P1").answer()
    assert read_news(hours=hours, minutes=-1) == []
    assert [subject for _, subject in read_news(minutes=2)] == ["Tercet: “Guitars” has stopped getting answers"]
    assert read_news(hours=hours) == []


def test_studies_from_long_ago_send_nothing(researcher, read_news):
    Volunteer(researcher.launch(answer_budget=3, **SMALL)).finish()
    Volunteer(researcher.launch(**SMALL)).finish()
    assert read_news(days=8) == []


def test_administrators_hear_of_a_failed_backup_and_a_low_disk_even_if_mail_was_down(
    outsider, read_news, mailbox, monkeypatch
):
    User.objects.filter(pk=outsider.user.pk).update(email="admin@lab.example")
    Duty.record_failure("backup", "Input/output error.")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**11, free=10**8))
    mailbox.reply = "451 Try again later"
    assert len(read_news()) == 2
    mailbox.reply = "250 OK"
    assert read_news() == []
    news = read_news(minutes=10)
    assert [(to, subject[:25]) for (to,), subject in news] == [
        ("admin@lab.example", "Tercet: The disk is nearl"),
        ("admin@lab.example", "Tercet: The backup failed"),
    ]
    Duty.record_failure("backup", "Input/output error.")
    assert read_news(hours=1) == []
