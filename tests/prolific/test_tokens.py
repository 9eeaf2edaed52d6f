import logging
import zipfile

import pytest
from django.test import Client

from crowd.models import Payout, ProlificAccount
from crowd.studies.accounts import make_reset_path
from crowd.upkeep.backups import back_up_now
from tests.people import route
from tests.prolific.stand_in import TOKEN

PASSWORD = {"new_password1": "another long password", "new_password2": "another long password"}


def log_in(user):
    (client := Client()).force_login(user)
    return client


@pytest.mark.parametrize("typed", ["a wrong token", "wrong-but-well-formed", "naïve-token-with-an-accent", ""])
def test_a_token_that_prolific_does_not_accept_is_not_kept(site, prolific, typed):
    assert "does not accept" in site.post("/account/prolific/", {"token": typed}, follow=True).text
    assert not ProlificAccount.objects.exists()


@pytest.mark.parametrize("typed", [f" {TOKEN}\n", f"Token {TOKEN}"])
def test_a_token_can_be_pasted_with_what_surrounds_it(site, prolific, typed):
    page = site.post("/account/prolific/", {"token": typed}, follow=True).text
    assert ("lab@example.org" in page, "Grant: Maps (USD)" in page) == (True, True)


@pytest.mark.django_db(transaction=True)
def test_the_token_is_in_no_page_log_table_or_download(lab, caplog):
    caplog.set_level(logging.DEBUG)
    lab.take_part()
    # The stand-in quotes the token in its refusal.
    lab.prolific.fail("move_submission", "refuse")
    lab.pay()
    assert "[token]" in Payout.objects.get().fault
    texts = [lab.site.get("/account/").text, *(lab.get(tail) for tail in ("", "prolific/", "payments/", "changes/"))]
    texts += [caplog.text, str(list(ProlificAccount.objects.values())), lab.researcher.get(route(lab.study)).text]
    with zipfile.ZipFile(back_up_now()) as backup:
        assert [name for name in backup.namelist() if "prolific" in name] == []
        texts += [backup.read(name).decode() for name in backup.namelist() if name.startswith("tables")]
    assert TOKEN not in "".join(texts)


def test_a_colleague_can_look_and_pause_but_not_spend(lab):
    editor = log_in(lab.researcher.share(lab.study, "editor").user)
    editor.post("/account/prolific/", {"token": TOKEN})
    lab.take_part()
    _, confirm = lab.review(per_person=1)
    lab.prolific.move_study(lab.prolific.study["id"], "PAUSE")
    lab.pass_time()
    assert "Review the payment" not in lab.get("payments/", editor)
    pages = [
        confirm(editor),
        lab.get("payments/prolific/", editor),
        lab.post("prolific/", editor, resume=""),
        lab.post("prolific/", editor, seen=4, n_more=2),
        lab.post("payments/prolific/", editor, give_up="", confirmed=""),
    ]
    assert ["Only owner can spend" in page for page in pages] == [True] * 5
    lab.pass_time()
    study = lab.prolific.study
    assert (study["status"], study["total_available_places"], lab.prolific.rewards) == ("PAUSED", 4, {})


def test_a_viewer_sees_no_ids(lab):
    viewer = log_in(lab.researcher.share(lab.study, "viewer").user)
    stranger, _ = lab.prolific.send()
    lab.prolific.submit(stranger, "DONE")
    lab.pass_time()
    page = lab.get("", viewer)
    assert ("disagree about 1 person" in page, stranger in page) == (True, False)
    assert viewer.get(f"/studies/{lab.study.slug}/prolific/").status_code == 403


@pytest.mark.parametrize("way", ["sets it", "makes a link"])
def test_an_administrator_who_takes_over_the_account_gets_no_token(connected, researcher, outsider, way):
    administrator = log_in(outsider.user)
    if way == "sets it":
        administrator.post(f"/accounts/{researcher.user.pk}/", {"action": "password", **PASSWORD})
    else:
        researcher.user.refresh_from_db()
        administrator.post(administrator.get(make_reset_path(researcher.user)).url, PASSWORD)
    assert not ProlificAccount.objects.exists()


def test_a_token_from_another_site_or_a_removed_one_is_asked_for_again(lab, settings):
    settings.SECRET_KEY = "that of another site"
    lab.site.force_login(lab.researcher.user)
    lab.pass_time()
    assert "owner has to enter their Prolific token" in lab.get("prolific/")
    lab.site.post("/account/prolific/", {"token": TOKEN})
    lab.pass_time()
    assert "has to enter" not in lab.get("prolific/")
    lab.site.post("/account/prolific/", {"remove": ""})
    lab.pass_time()
    assert "has to enter" in lab.get("")


def test_the_token_of_a_deactivated_account_is_not_used(lab):
    lab.take_part()
    lab.review()[1]()
    type(lab.researcher.user).objects.update(is_active=False)
    lab.prolific.calls.clear()
    lab.pass_time()
    assert not lab.prolific.calls
