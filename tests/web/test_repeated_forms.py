"""A form that reaches the server twice acts once."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test import Client

from crowd.models import ApiToken, Invitation, Run, Study
from tests.people import Volunteer


def fill_in(site, url, **fields):
    """Return what sends the form. Its reply is dropped with its cookies, as a browser does at a second press."""
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', site.get("/account/").text)[1]
    body = urlencode({"csrfmiddlewaretoken": token} | fields)

    def send(follow=True):
        (browser := Client(enforce_csrf_checks=True)).cookies = deepcopy(site.cookies)
        return browser.post(url, body, "application/x-www-form-urlencoded", follow=follow)

    return send


@pytest.mark.parametrize(
    ("tail", "fields", "model", "n_more", "words"),
    [
        ("copy/", {}, Study, 1, "This is the copy"),
        ("pilot/", {}, Study, 1, "This is a pilot"),
        ("delete/", {}, Study, -1, "Deleted “Guitars”"),
        ("sharing/", {"role": "editor"}, Invitation, 1, "Link for one editor"),
        ("/account/", {"action": "token", "name": "Laptop"}, ApiToken, 1, "Copy your new token"),
    ],
)
def test_both_presses_end_on_the_same_page(researcher, site, tail, fields, model, n_more, words):
    study = researcher.draft(4)
    send = fill_in(site, tail if tail.startswith("/") else f"/studies/{study.slug}/{tail}", **fields)
    before, first, second = model.objects.count(), send(), send()
    assert (model.objects.count() - before, second.redirect_chain) == (n_more, first.redirect_chain)
    assert words in second.text


def test_all_analyses_are_queued_once(researcher, site):
    Volunteer(study := researcher.launch()).finish()
    send = fill_in(site, f"/studies/{study.slug}/results/renew/")
    assert len({(send(), Run.objects.count())[1] for _ in range(2)} - {0}) == 1


@pytest.mark.django_db(transaction=True)
def test_a_press_waits_for_the_one_that_is_under_way(researcher, site):
    send = fill_in(site, f"/studies/{researcher.draft(20).slug}/copy/")

    def press(_):
        try:
            return send().redirect_chain[0]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert (len(set(pool.map(press, range(4)))), Study.objects.count()) == (1, 2)


def test_a_form_that_is_meant_again_acts_again(researcher, site, wait):
    study = researcher.launch()
    pause, reopen = (fill_in(site, f"/studies/{study.slug}/state/", state=state) for state in ("paused", "open"))
    for send in (pause, reopen, pause):
        send()
    assert Study.objects.get().state == "paused"
    from_one_page, from_another = (fill_in(site, f"/studies/{study.slug}/sharing/", role="viewer") for _ in range(2))
    from_one_page()
    from_another()
    wait(minutes=1)
    from_another()
    assert Invitation.objects.count() == 3
