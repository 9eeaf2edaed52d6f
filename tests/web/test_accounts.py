import re
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.test import Client
from rest_framework.test import APIClient

from crowd.demo.study import add_demo
from crowd.exchange.backup import write_backup
from crowd.models import AccountChange, User
from crowd.studies.accounts import issue_command_token, list_administrators, make_setup_path
from crowd.studies.lab import invite_colleague
from tests.web.test_repeated_forms import fill_in

NEW_PASSWORD = dict.fromkeys(("new_password1", "new_password2"), "another long one")


def sign_up(client, path, username):
    return client.post(path, {"username": username, "password1": "a long password", "password2": "a long password"})


def test_the_setup_link_makes_one_account(db, client):
    path = make_setup_path()
    assert sign_up(client, "/setup/guess/", "guesser").status_code == 404
    assert sign_up(client, path, "first").url == "/"
    assert sign_up(client, path, "second").status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert make_setup_path() is None
    assert client.get("/accounts/new/").status_code == 200


def test_the_demo_is_added_once_and_labelled_as_simulated(researcher, outsider):
    demo = add_demo()
    assert add_demo() == demo
    assert {row["simulated"] for row in outsider.download(demo, "answers.csv")} == {"true"}
    assert researcher.get("/api/v1/studies/").json() == []


def test_token_prints_the_token_alone(researcher, capsys):
    for _ in range(2):
        call_command("token", "owner")
    first, second = capsys.readouterr().out.splitlines()
    assert (first, len(first)) == (second, 40)


def try_key(key):
    return APIClient().get("/api/v1/studies/", headers={"Authorization": f"Token {key}"}).status_code


def test_the_commands_token_survives_a_new_secret_but_not_revoking_or_locking(researcher, settings):
    user = researcher.user
    first = issue_command_token(user)
    settings.SECRET_KEY = "that of the site to which a backup was restored"
    second = issue_command_token(user)
    assert (first != second, try_key(first), try_key(second)) == (True, 200, 200)
    user.api_tokens.all().delete()
    assert (try_key(third := issue_command_token(user)), try_key(second)) == (200, 401)
    User.objects.update(is_active=False)
    assert try_key(third) == 401


@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_no_researchers_key(researcher, tmp_path):
    user, invitation = researcher.user, invite_colleague(study=researcher.draft(), role="editor")
    keys = [user.api_tokens.create(name="Laptop").key, issue_command_token(user), invitation.key]
    write_backup(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as backup:
        content = b"".join(map(backup.read, backup.namelist())).decode()
    assert ("Laptop" in content, [key for key in keys if key in content]) == (True, [])
    assert {try_key(value) for row in user.api_tokens.values_list("key_hash", "seed") for value in row} == {401}


@pytest.fixture
def administrator(client, outsider):
    client.force_login(outsider.user)
    return client


def edit(client, user, action="save", **fields):
    return client.post(f"/accounts/{user.pk}/", {"action": action, "username": user.username} | fields, follow=True)


def delete(client, user):
    return client.post(f"/accounts/{user.pk}/delete/", follow=True)


def read_log():
    return list(AccountChange.objects.order_by("id").values_list("description", flat=True))


def test_an_added_colleague_chooses_a_password_through_a_link_that_is_shown_once(administrator):
    page = administrator.post("/accounts/new/", {"username": "ada"}, follow=True)
    assert ("no-store" in page["Cache-Control"], "/reset/" in administrator.get(page.request["PATH_INFO"]).text) == (
        True,
        False,
    )
    assert "No password yet" in administrator.get("/accounts/?q=AD").text
    colleague = Client()
    form = colleague.get(re.search(r"/reset/[\w-]+/[\w-]+/", page.text)[0], follow=True)
    assert "Your username is <strong>ada" in form.text
    colleague.post(form.request["PATH_INFO"], NEW_PASSWORD)
    assert colleague.login(username="ada", password="another long one")
    assert "Another account has this username" in administrator.post("/accounts/new/", {"username": "Ada"}).text
    assert "Added the account ada." in administrator.get("/accounts/changes/").text


def test_an_administrator_sets_passwords_and_stays_logged_in(administrator, researcher, outsider):
    assert (
        "too common" in edit(administrator, researcher.user, "password", **dict.fromkeys(NEW_PASSWORD, "password")).text
    )
    for user in (researcher.user, outsider.user):
        assert f"Set a new password for {user}" in edit(administrator, user, "password", **NEW_PASSWORD).text
        assert Client().login(username=user.username, password="another long one")
    assert administrator.get("/accounts/").status_code == 200


def test_a_deactivated_account_is_locked_out_and_each_change_is_logged(administrator, researcher):
    browser = Client()
    browser.force_login(researcher.user)
    assert "Deactivated" in edit(administrator, researcher.user, username="former").text
    assert (browser.get("/").status_code, try_key(issue_command_token(researcher.user))) == (302, 401)
    assert read_log() == ["Renamed owner to former.", "Deactivated owner."]


@pytest.mark.parametrize("kept", ["is_active", "is_superuser"])
def test_the_last_administrator_keeps_their_rights(administrator, outsider, kept):
    assert "Saved" not in edit(administrator, outsider.user, **{kept: "on"}).text
    assert (list(list_administrators()), read_log()) == ([outsider.user], [])
    assert "Saved" in edit(administrator, outsider.user, is_active="on", is_superuser="on").text
    successor = User.objects.create_superuser("successor")
    assert edit(administrator, outsider.user, **{kept: "on"}).status_code == 200
    assert list(list_administrators()) == [successor]


def test_one_switch_makes_an_administrator(administrator, researcher, outsider):
    def try_pages():
        browser = Client()
        browser.force_login(researcher.user)
        pages = ["/accounts/", "/accounts/new/", "/accounts/changes/", f"/accounts/{outsider.user.pk}/", "/status/"]
        return {browser.get(page).status_code for page in pages} | {delete(browser, spare).status_code}

    spare = User.objects.create_user("spare")
    # As an earlier release let one store it.
    User.objects.filter(pk=researcher.user.pk).update(is_staff=True)
    assert try_pages() == {403}
    User.objects.update(is_staff=False)
    edit(administrator, researcher.user, is_active="on", is_superuser="on")
    assert try_pages() == {200}
    assert read_log() == ["Made owner an administrator.", "Deleted the account spare."]


@pytest.mark.parametrize(("is_logged_in", "status"), [(True, 403), (False, 302)])
def test_only_an_administrator_changes_accounts(client, researcher, outsider, is_logged_in, status):
    if is_logged_in:
        client.force_login(researcher.user)
    before = list(User.objects.order_by("id").values())
    own, other = (f"/accounts/{person.user.pk}/" for person in (researcher, outsider))
    forms = [
        ("/accounts/new/", {"username": "ada", "is_superuser": "on"}),
        (own, {"action": "save", "username": "owner", "is_active": "on", "is_superuser": "on"}),
        (other, {"action": "password"} | NEW_PASSWORD),
        (other, {"action": "link"}),
        (f"{other}delete/", {}),
    ]
    assert {client.post(address, fields).status_code for address, fields in forms} == {status}
    assert (list(User.objects.order_by("id").values()), read_log()) == (before, [])


@pytest.mark.parametrize(
    ("tail", "fields", "words", "logged"),
    [
        ("new/", {"username": "ada"}, "Password link for ada", "Added the account ada."),
        ("{}/", {"action": "link"}, "Password link for spare", "Created a password link for spare."),
        ("{}/", {"action": "save", "username": "spare"}, "Saved the account", "Deactivated spare."),
        ("{}/delete/", {}, "Deleted the account", "Deleted the account spare."),
    ],
)
def test_pressing_twice_changes_an_account_once(administrator, tail, fields, words, logged):
    address = "/accounts/" + tail.format(User.objects.create_user("spare").pk)
    send = fill_in(administrator, address, **fields)
    # The browser drops the first reply, and so does not follow it.
    send(follow=False)
    assert (words in send().text, read_log()) == (True, [logged])


def test_the_last_administrator_cannot_be_deleted(administrator, outsider):
    delete(administrator, User.objects.create_superuser("second"))
    assert "only administrator" in delete(administrator, outsider.user).text
    assert User.objects.get() == outsider.user


def test_a_refusal_to_delete_an_owner_names_no_study(administrator, researcher):
    researcher.draft()
    page = delete(administrator, researcher.user).text
    assert ("it owns 1 study" in page, "guitars" in page.lower()) == (True, False)


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
