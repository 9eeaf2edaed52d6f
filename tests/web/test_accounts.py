from zipfile import ZipFile

import pytest
from django.core.management import call_command
from rest_framework.test import APIClient

from crowd.demo.study import add_demo
from crowd.exchange.backup import write_backup
from crowd.models import User
from crowd.studies.accounts import issue_command_token, make_setup_path
from crowd.studies.lab import invite_colleague


def sign_up(client, path, username):
    return client.post(path, {"username": username, "password1": "a long password", "password2": "a long password"})


def test_the_setup_link_makes_one_account(db, client):
    path = make_setup_path()
    assert sign_up(client, "/setup/guess/", "guesser").status_code == 404
    assert sign_up(client, path, "first").url == "/"
    assert sign_up(client, path, "second").status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert make_setup_path() is None
    assert client.get("/admin/crowd/user/add/").status_code == 200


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


@pytest.mark.parametrize("right", ["is_active", "is_superuser"])
def test_the_last_administrator_keeps_their_rights(client, outsider, right):
    client.force_login(outsider.user)
    url, rights = f"/admin/crowd/user/{outsider.user.pk}/change/", {"is_active", "is_superuser"}
    form = {"username": "outsider"} | dict.fromkeys(rights - {right}, "on")
    assert "only administrator" in client.post(url, form).text
    assert client.post(url, form | {right: "on"}).status_code == 302
    User.objects.create_superuser("successor")
    assert client.post(url, form).status_code == 302


def test_one_switch_makes_an_administrator(client, researcher, outsider):
    def try_pages():
        client.force_login(researcher.user)
        return [client.get(page).status_code for page in ("/admin/crowd/user/", "/status/")]

    # As an earlier release let one store it.
    User.objects.filter(pk=researcher.user.pk).update(is_staff=True)
    assert try_pages() == [302, 403]
    User.objects.update(is_staff=False)
    client.force_login(outsider.user)
    url = f"/admin/crowd/user/{researcher.user.pk}/change/"
    assert "is_staff" not in client.get(url).text
    client.post(url, {"username": "owner", "is_active": "on", "is_superuser": "on"})
    assert try_pages() == [200, 200]


def delete_users(client, *users):
    action = {"action": "delete_selected", "_selected_action": [user.pk for user in users], "post": "yes"}
    return client.post("/admin/crowd/user/", action)


def test_the_last_administrators_cannot_be_deleted(client, outsider):
    client.force_login(outsider.user)
    second = User.objects.create_superuser("second")
    assert "last administrator" in delete_users(client, outsider.user, second).text
    assert delete_users(client, second).status_code == 302
    assert "last administrator" in client.post(f"/admin/crowd/user/{outsider.user.pk}/delete/", {"post": "yes"}).text
    assert User.objects.get() == outsider.user


def test_a_refusal_to_delete_an_owner_names_no_study(client, researcher, outsider):
    client.force_login(outsider.user)
    researcher.draft()
    alone = client.post(f"/admin/crowd/user/{researcher.user.pk}/delete/", {"post": "yes"})
    for page in (alone, delete_users(client, researcher.user)):
        assert ("1 study that owner owns" in page.text, "guitars" in page.text.lower()) == (True, False)


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out
