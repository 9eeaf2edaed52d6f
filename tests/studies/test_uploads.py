import resource
import struct
import unicodedata
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from crowd.errors import Refusal
from crowd.studies import items
from tercet.files.archives import open_zip, read_file
from tests.files import draw, pack
from tests.people import Volunteer, route
from tests.requirements import require_data


def list_names(reply):
    assert reply.status_code == 201
    return [item["name"] for item in reply.json()["items"]]


def list_reasons(reply):
    return {entry["name"]: entry["reason"] for entry in reply.json()["skipped"]}


def test_more_files_at_once_than_can_be_open_are_all_taken(researcher):
    study = researcher.draft()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        reply = researcher.upload(study, {f"{number}.png": draw(number) for number in reversed(range(301))})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert list_names(reply) == [f"{number}.png" for number in range(301)]


def test_a_mac_zip_gives_six_items_in_natural_order_that_exports_tell_apart(researcher):
    names = ["2.png", "10.png", "a/x.png", "b/x.png", "café #1.png", "cat.png"]
    files = {name: draw(number) for number, name in enumerate(reversed(names))}
    litter = {"__MACOSX/": b"", "__MACOSX/._2.png": b"x", ".DS_Store": b"x", "a/Thumbs.db": b"x"}
    study = researcher.draft(n_queries=6)
    reply = researcher.upload(study, {"photos.zip": pack(files | litter)})
    assert list_names(reply) == names
    assert list_reasons(reply) == {}

    researcher.post(route(study, "launch/"))
    Volunteer(study).calibrate().finish()
    assert [row["target"] for row in researcher.download(study, "triplets.csv")] == names


@pytest.mark.parametrize(
    "stored", [unicodedata.normalize("NFD", "café.png").encode(), "café.png".encode(), "café.png".encode("cp437")]
)
def test_zip_names_without_the_utf8_flag_are_read_as_written(researcher, stored):
    placeholder = "x" * len(stored)
    content = pack({placeholder: draw(1)}).replace(placeholder.encode(), stored)
    assert list_names(researcher.upload(researcher.draft(), {"a.zip": content})) == ["café.png"]


def test_a_zipped_folder_loses_the_folder_and_paths_never_leave_the_study(researcher, settings):
    content = pack({"../set\\1.png": draw(1), "/set/sub/2.png": draw(2)})
    assert list_names(researcher.upload(researcher.draft(), {"A.ZIP": content})) == ["1.png", "sub/2.png"]
    assert len(list(settings.MEDIA_ROOT.glob("*/*.png"))) == 4


def test_the_real_mac_zip_is_taken_whole(researcher):
    reply = researcher.upload(researcher.draft(), {"eggs.zip": require_data("alien-eggs/images.zip").read_bytes()})
    assert (len(list_names(reply)), list_reasons(reply)) == (30, {})


def test_bad_files_are_listed_and_the_rest_are_taken(researcher):
    files = {
        "a.png": draw(1),
        "copy.png": draw(1),
        "cut.png": draw(2, (900, 900))[:200],
        "empty.png": b"",
        "notes.txt": b"hello",
        "cut.zip": pack({"b.png": draw(3)})[:50],
        "nothing.zip": pack({}),
        "outer.zip": pack({"inner.zip": pack({"c.png": draw(4)}), "d.png": draw(5)}),
        "odd.zip": pack({"e.png": draw(6)}, zipfile.ZIP_BZIP2),
    }
    reply = researcher.upload(researcher.draft(), files)
    assert list_names(reply) == ["a.png", "d.png"]
    assert {name: reason[:24] for name, reason in list_reasons(reply).items()} == {
        "copy.png": "It is a duplicate of a.p",
        "cut.png": "The image is damaged or ",
        "empty.png": "The file is empty.",
        "notes.txt": "It is not a JPEG, PNG, G",
        "cut.zip": "The ZIP is damaged or in",
        "nothing.zip": "The ZIP holds no files.",
        "inner.zip": "It is a ZIP inside a ZIP",
        "e.png": "It uses an unsupported c",
    }


@pytest.mark.parametrize(("n_files", "cause"), [(1, "100 times its size"), (11, "more than 20 GB")])
def test_a_zip_that_unpacks_to_too_much_is_refused_from_its_index(researcher, n_files, cause):
    content = pack({f"{number}.png": bytes(12_345) for number in range(n_files)})
    content = content.replace(struct.pack("<I", 12_345), struct.pack("<I", 2 * 10**9))
    assert cause in list_reasons(researcher.upload(researcher.draft(), {"big.zip": content}))["big.zip"]


def test_different_images_with_one_name_both_stay(researcher):
    study = researcher.draft()
    researcher.upload(study, {"x.png": draw(1)})
    assert list_names(researcher.upload(study, {"x.png": draw(2)})) == ["x (2).png"]
    assert list_names(researcher.upload(study, {"x.png": draw(3)}, names=["b/x.png"])) == ["b/x.png"]


def test_images_past_the_limit_are_skipped(researcher, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEMS", 3)
    reply = researcher.upload(researcher.draft(2), {"a.png": draw(7), "b.png": draw(8)})
    assert (list_names(reply), list_reasons(reply)) == (["a.png"], {"b.png": "A study holds at most 3 items."})


def test_oversized_requests_are_refused_unread(researcher):
    study = researcher.draft()
    upload = researcher.post(route(study, "items/"), {}, format="multipart", CONTENT_LENGTH=str(10**10 + 1))
    assert upload.status_code == researcher.post("/api/v1/studies/", {"title": "x" * 2_000_000}).status_code == 413


def test_removing_an_image_removes_its_files_and_calibration(researcher, settings, django_capture_on_commit_callbacks):
    study = researcher.draft(4)
    a, b, c, d = study.items.values_list("id", flat=True)
    kept = {"target": b, "closer": c, "farther": d}
    researcher.put(route(study, "calibration/"), [{"target": a, "closer": b, "farther": c}, kept])
    with django_capture_on_commit_callbacks(execute=True):
        assert researcher.delete(route(study, f"items/{a}/")).status_code == 204
    assert researcher.get(route(study, "calibration/")).json() == [kept]
    assert researcher.get(route(study)).json()["n_calibration"] == 1
    assert len(list(settings.MEDIA_ROOT.glob("*/*"))) == 6


@given(share=st.floats(0, 1), junk=st.binary(min_size=1, max_size=6), is_cut=st.booleans())
@hypothesis_settings(max_examples=300)
def test_a_damaged_zip_gives_its_files_or_a_refusal(tmp_path_factory, share, junk, is_cut):
    files = {"a/1.png": draw(1), "é.png": draw(2)}
    whole = pack(files)
    place, path = int(share * len(whole)), tmp_path_factory.getbasetemp() / "damaged.zip"
    path.write_bytes(whole[:place] + junk + (b"" if is_cut else whole[place + len(junk) :]))
    with suppress(Refusal), open_zip(path) as found:
        assert all(read_file(file) in files.values() for file in found)
