import re

from django.test import Client
from rest_framework.test import APIClient

from crowd.models import User
from tests.people import route

PASSWORD = "another long password"
NEW_ACCOUNT = {"password1": PASSWORD, "password2": PASSWORD}
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def invite(site, study, role):
    page = site.post(f"/studies/{study.slug}/sharing/", {"role": role}, follow=True)
    return re.findall(r"/invitations/[\w-]+/", page.text)[-1]


def test_an_invitation_makes_one_ordinary_account_and_member(researcher, site):
    study = researcher.draft()
    link = invite(site, study, "viewer")
    assert site.post(link).status_code == 302
    assert Client().post(link, {"username": "first", **NEW_ACCOUNT}).url == study.get_absolute_url()
    assert Client().post(link, {"username": "second", **NEW_ACCOUNT}).status_code == 404
    assert list(study.memberships.values_list("user__username", "user__is_staff", "role")) == [
        ("first", False, "viewer")
    ]
    assert not User.objects.filter(username="second").exists()


def test_an_invitation_expires_and_can_be_revoked(researcher, site, wait):
    study = researcher.draft()
    old, revoked = invite(site, study, "editor"), invite(site, study, "editor")
    site.post(f"/studies/{study.slug}/sharing/", {"invitation": study.invitations.latest("id").pk})
    assert [Client().get(link).status_code for link in (old, revoked)] == [200, 404]
    wait(days=8)
    assert Client().get(old).status_code == 404


def test_a_colleague_with_an_account_joins_is_promoted_and_removed(researcher, outsider, site):
    study = researcher.draft()
    (colleague := Client()).force_login(outsider.user)
    colleague.post(invite(site, study, "viewer"))
    statuses = [outsider.patch(route(study), {"title": "Lutes"}).status_code]
    for role in ("editor", ""):
        site.post(f"/studies/{study.slug}/sharing/", {"member": study.memberships.get().pk, "role": role})
        statuses.append(outsider.patch(route(study), {"title": "Lutes"}).status_code)
    assert statuses == [403, 200, 404]


def test_an_invitation_never_lowers_a_role_and_then_stays_unused(researcher, site):
    study = researcher.draft()
    (colleague := Client()).force_login(researcher.share(study, "viewer").user)
    colleague.post(invite(site, study, "editor"))
    link = invite(site, study, "viewer")
    for visit in (colleague.get, colleague.post):
        assert "Your role is unchanged" in visit(link, follow=True).text
    assert (study.memberships.get().role, Client().get(link).status_code) == ("editor", 200)


def test_a_token_is_shown_once_and_revoked_only_by_its_owner(researcher, outsider, site):
    made = site.post("/account/", {"action": "token", "name": "Laptop"}, follow=True)
    key = re.search(r'readonly value="(\w{40})"', made.text)[1]
    assert made.redirect_chain == [("/account/", 302)]
    assert key not in site.get("/account/").text
    token = researcher.user.api_tokens.get(name="Laptop")
    (script := APIClient()).credentials(HTTP_AUTHORIZATION=f"Token {key}")
    (stranger := Client()).force_login(outsider.user)
    for revoker, status in ((stranger, 200), (site, 401)):
        revoker.post("/account/", {"revoke": token.pk})
        assert script.get("/api/v1/studies/").status_code == status


def test_changing_the_password_needs_the_old_one(site):
    assert site.post("/account/password/", {"old_password": "a guess", **NEW_PASSWORD}).status_code == 200
    assert site.post("/account/password/", {"old_password": "a long password", **NEW_PASSWORD}).status_code == 302
    assert Client().login(username="owner", password=PASSWORD)


def use_reset_link(text):
    link, browser = re.search(r"/reset/[\w-]+/[\w-]+/", text)[0], Client()
    browser.post(browser.get(link).url, NEW_PASSWORD)
    assert Client().login(username="owner", password=PASSWORD)
    assert "no longer works" in Client().get(link).text


def test_without_email_an_administrator_makes_the_reset_link(researcher, outsider, client):
    assert "Send me a link" not in client.get("/reset/").text
    client.force_login(outsider.user)
    use_reset_link(client.post(f"/accounts/{researcher.user.pk}/", {"action": "link"}, follow=True).text)


def test_with_email_the_link_goes_to_the_account_and_names_the_public_address(site, settings, mailoutbox):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://lab.example"
    site.post("/account/", {"action": "email", "email": "owner@example.org"})
    for address in ("nobody@example.org", "owner@example.org"):
        assert "on its way" in Client().post("/reset/", {"email": address}, follow=True).text
    (message,) = mailoutbox
    assert (message.to, "https://lab.example/reset/" in message.body) == (["owner@example.org"], True)
    use_reset_link(message.body)
