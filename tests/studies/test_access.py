"""Every route of a study, by every method, as each kind of visitor."""

import re

import pytest
from django.db import transaction
from django.test import Client
from rest_framework.test import APIClient

from crowd.api import urls as api_urls
from crowd.web import urls as web_urls
from tests.people import Volunteer, judge_by_id, route
from tests.web.test_export import refresh

METHODS = ("get", "post", "put", "patch", "delete")
OWNER_ONLY = ("/sharing/", "/delete/")
WITH_IDS = ("/payments/", "/prolific/", "/payments.csv", "/approvals.txt", "/bonuses.txt")
HIDDEN_FROM_VIEWERS = (*OWNER_ONLY, *WITH_IDS, "/manage/")


@pytest.fixture
def study(researcher):
    study = researcher.launch(4)
    Volunteer(study, external_id="secret-id").answer()
    return study


@pytest.fixture
def visitors(researcher, outsider, study):
    colleagues = {role: researcher.share(study, role) for role in ("editor", "viewer")}
    return {"owner": researcher, **colleagues, "outsider": outsider}


@pytest.fixture
def fill(researcher, study):
    run = researcher.post(route(study, "runs/"), {"method": "tspte"}).json()
    values = {"slug": study.slug, "run_id": run["id"], "item_id": study.items.first().pk, "number": 1, "kind": "png"}
    values |= {"name": "strips", "model_id": study.model_tables.create(name="m", n_items=0, content=b"").pk}
    values["new_item_id"] = study.new_items.create(name="new.png", thumbnail_extension="png").pk

    def fill_routes(module, prefix):
        patterns = [one for url in module.urlpatterns for one in getattr(url, "url_patterns", [url])]
        routes = [str(url.pattern).replace("export/<slug:name>", "export/map") for url in patterns]
        routes = [pattern.replace("<path:name>", "map.csv") for pattern in routes]
        owned = [pattern for pattern in routes if pattern.startswith(("studies/<", "runs/<"))]
        assert len(owned) > 30
        return [prefix + re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), pattern) for pattern in owned]

    return fill_routes


def visit(client, method, url):
    """Leave the study as it was for the next visitor."""
    with transaction.atomic():
        reply = getattr(client, method)(url)
        content = reply.getvalue()
        transaction.set_rollback(True)
    return reply.status_code, content


def check_roles(clients, method, url, is_owners):
    replies = {role: visit(client, method, url) for role, client in clients.items()}
    status = {role: code for role, (code, _) in replies.items()}
    if status["owner"] == 405:
        assert set(status.values()) == {405}, (method, url)
        return False
    is_readable = method == "get" and not url.endswith(HIDDEN_FROM_VIEWERS)
    expected = {"editor": 403 if is_owners else status["owner"], "viewer": status["owner"] if is_readable else 403}
    if is_readable and url.endswith("/results/advanced/"):
        # A viewer cannot start runs, and is led on to their history.
        expected["viewer"] = 302
    assert status == {"owner": status["owner"], **expected, "outsider": 404}, (method, url)
    assert status["owner"] in (200, 201, 202, 204, 302, 400, 409, 415), (method, url)
    assert b"secret-id" not in replies["viewer"][1], url
    return True


def test_every_route_and_download_obeys_the_roles(visitors, study, fill):
    for url in fill(api_urls, "/api/v1/"):
        methods = [method for method in METHODS if not (method == "post" and url.endswith("/annotators/"))]
        assert {visit(APIClient(), method, url)[0] for method in methods} == {401}, url
        assert sum(
            check_roles(visitors, method, url, (method, url) == ("delete", route(study))) for method in methods
        ), url
    assert [len(visitor.get("/api/v1/studies/").json()) for visitor in visitors.values()] == [1, 1, 1, 0]


@pytest.mark.django_db(transaction=True)
def test_every_page_obeys_the_roles(visitors, study, fill):
    Volunteer(study).finish(judge_by_id)
    refresh(study)
    clients = {role: Client() for role in visitors}
    for role, client in clients.items():
        client.force_login(visitors[role].user)
    for url in fill(web_urls, "/"):
        for reply in (Client().get(url), Client().post(url)):
            assert reply.status_code == 405 or reply.url.startswith("/login/"), url
        assert sum(check_roles(clients, method, url, url.endswith(OWNER_ONLY)) for method in METHODS[:2]), url
    assert ["Guitars" in client.get("/").text for client in clients.values()] == [True, True, True, False]


def test_images_open_to_everyone_only_at_launch(researcher, outsider, client):
    study = researcher.draft(3)
    item = study.items.first()
    visitors = [researcher, researcher.share(study, "editor"), researcher.share(study, "viewer"), outsider, client]
    for url in (item.url, item.thumbnail_url):
        assert [visitor.get(url).status_code for visitor in visitors] == [200, 200, 200, 404, 404]
    researcher.post(route(study, "launch/"))
    reply = client.get(item.url, headers={"Accept": "image/*"})
    assert reply["Content-Type"] == "image/png"
    assert f'"{item.name}"' not in str(reply.headers)


def test_the_two_kinds_of_token_do_not_mix(researcher):
    study = researcher.launch()
    assert Volunteer(study).get(route(study, "answers.csv")).status_code == 401
    assert researcher.post("/api/v1/answers/", {"answers": []}).status_code == 401
