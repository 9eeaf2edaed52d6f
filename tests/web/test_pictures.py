import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image
from rest_framework.test import APIRequestFactory, force_authenticate

from crowd.api.pictures import pictures as api_view
from crowd.errors import Refusal
from crowd.studies import pictures
from tests.files import draw
from tests.people import route


def upload(site, study, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return site.post(f"/studies/{study.slug}/pictures/", {"file": uploads}).text


def test_a_picture_is_encoded_anew_and_a_bad_file_is_named(researcher, site):
    study = researcher.draft()
    Image.new("RGB", (2_048, 100)).save(wide := io.BytesIO(), "PNG")
    page = upload(site, study, {"wide (1).png": wide.getvalue() + b"appended", "notes.png": b"<html>"})
    assert "![what it shows](wide (1).png)" in page
    assert "notes.png cannot be used as a picture" in page
    content = bytes(study.pictures.get().content)
    assert (Image.open(io.BytesIO(content)).size, b"appended" in content) == ((1_024, 50), False)
    site.post(f"/studies/{study.slug}/pictures/", {"remove": "wide (1).png"})
    assert not study.pictures.exists()


@pytest.mark.parametrize("name", ["", "..", "a/b.png", "a].png", "a\0.png", "x" * 201])
@pytest.mark.database
def test_a_name_that_no_line_or_address_could_hold_is_refused(researcher, name):
    with pytest.raises(Refusal, match="name needs"):
        pictures.store_picture(researcher.draft(), name, draw(1))


def test_a_full_study_takes_only_replacements(researcher):
    study = researcher.draft()
    for number in [*range(pictures.MAX_PICTURES), 0]:
        pictures.store_picture(study, f"{number}.png", draw(number))
    with pytest.raises(Refusal, match="at most 20"):
        pictures.store_picture(study, "more.png", draw(1))


def test_pictures_are_public_and_fixed_once_launched(researcher, site):
    study = researcher.draft(4, instructions="Look:\r\n![a lute](lute.png)\r\nThanks.")
    upload(site, study, {"lute.png": draw(1)})
    url = f"/s/{study.slug}/pictures/lute.png"
    assert [visitor.get(url).status_code for visitor in (site, Client())] == [200, 404]
    assert researcher.post(route(study, "launch/")).status_code == 200
    assert Client().get(url)["Content-Type"] == "image/png"
    assert "cannot change after launch" in upload(site, study, {"lute.png": draw(2)})
    assert "cannot change" in site.post(f"/studies/{study.slug}/pictures/", {"remove": "lute.png"}).text


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("![a](oboe.png)", "of “b” show the picture “oboe.png”, which is not uploaded"),
        ("![a](https://example.org/lute.png)", "not uploaded"),
        ("See ![a](lute.png) here", "on a line of its own"),
    ],
)
def test_a_line_that_would_show_no_picture_stops_the_launch(researcher, line, fault):
    study = researcher.draft(4, conditions=[{"name": "a"}, {"name": "b", "instructions": line}])
    pictures.store_picture(study, "lute.png", draw(1))
    assert fault in researcher.post(route(study, "launch/")).json()["detail"]


def test_the_api_adds_lists_and_removes(researcher, site):
    study, factory = researcher.draft(), APIRequestFactory()

    def send(request):
        force_authenticate(request, researcher.user)
        return api_view(request, slug=study.slug)

    added = send(factory.post("/", {"file": SimpleUploadedFile("a b.png", draw(1))}, format="multipart"))
    assert (added.status_code, added.data[0]["name"]) == (201, "a b.png")
    assert site.get(added.data[0]["url"]).status_code == 200
    assert send(factory.delete("/?name=a+b.png")).status_code == 204
    assert send(factory.get("/")).data == []


def test_the_launch_page_shows_a_picture_where_annotators_will_see_it(researcher, site):
    study = researcher.draft(4, instructions='Look:\r\n![a "lute"](lute 1.png)\r\n![an oboe](oboe.png)\r\nThanks.')
    pictures.store_picture(study, "lute 1.png", draw(1))
    page = " ".join(site.get(f"/studies/{study.slug}/launch/").text.split())
    picture = f'<img src="/s/{study.slug}/pictures/lute%201.png" alt="a &quot;lute&quot;">'
    assert f"<p>Look:</p> {picture} <p>![an oboe](oboe.png)<br>Thanks.</p>" in page
