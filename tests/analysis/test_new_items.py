import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from msgspec.structs import replace
from PIL import Image

import tercet
from crowd.analysis import new_items
from crowd.analysis.results import store_result
from crowd.errors import Refusal
from crowd.media import image
from crowd.models import NewItem, Run, Study
from tercet.analyses.base import Array
from tests.analysis.test_feature_tables import ANSWERS, NAMES, TABLE, read_live_run, upload
from tests.analysis.test_features import work
from tests.files import draw
from tests.media.uploading import launch
from tests.people import Volunteer, judge_by_id, route

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def network(monkeypatch):
    """It sees an image's mean colour."""

    class Network:
        def __init__(self, name):
            pass

        def compute(self, file):
            return np.asarray(Image.open(file).convert("RGB")).mean(axis=(0, 1))

    monkeypatch.setattr(image, "ImageNetwork", Network)
    return Network


@pytest.fixture
def with_table(researcher):
    study = researcher.import_table(ANSWERS)
    upload(researcher, study)
    return study, researcher.carry_out(study, "tste", seed=0)["id"]


@pytest.fixture
def with_images(researcher, network):
    study = researcher.launch(8, uses_features=True, answers_per_query=1, trials_per_annotator=100)
    Volunteer(study).finish(judge_by_id)
    work()
    return study, read_live_run(researcher, study)["id"]


def send(researcher, study, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return researcher.post(route(study, "new-items/"), {"file": uploads}, format="multipart")


def send_rows(researcher, study, table):
    return send(researcher, study, {"new.csv": table.to_csv().encode()})


def download(researcher, run, name="new-items.csv"):
    return pd.read_csv(io.BytesIO(researcher.get(f"/api/v1/runs/{run}/{name}").getvalue()), index_col="item")


def test_new_rows_get_the_places_that_python_gives_and_change_nothing_else(researcher, site, with_table):
    study, run = with_table
    before = download(researcher, run, "map.csv")
    for _ in range(2):
        reply = send_rows(researcher, study, TABLE.iloc[14:, ::-1]).json()
    assert reply["added"] == NAMES[16:]
    assert [remark["name"] for remark in reply["skipped"]] == NAMES[14:16]

    expected = tercet.fit(pd.read_csv(io.StringIO(ANSWERS)), "tste", features=TABLE).table("map")[16:]
    pd.testing.assert_frame_equal(download(researcher, run), expected)
    pd.testing.assert_frame_equal(download(researcher, run, "map.csv"), before)
    assert (study.items.count(), researcher.get(f"/api/v1/runs/{run}/").json()["out_of_date"]) == (16, False)
    assert f"new-items/?run={run}" in site.get(f"/runs/{run}/").text
    page = site.get(f"/studies/{study.slug}/results/new-items/?run={run}").text
    assert "4 new items are on the map" in page
    assert "has not been measured" in page

    later = researcher.carry_out(study, "tste")
    accuracy = later["summary"]["features"]["new_items"]["accuracy"]
    assert accuracy > 0.65
    for shown in (later["id"], run):
        page = site.get(f"/studies/{study.slug}/results/new-items/?run={shown}").text
        assert f"an accuracy of {accuracy:.1%}" in page
        assert ("another run" in page) == (shown == run)


def test_new_items_are_removed_one_by_one_all_at_once_or_with_their_table(researcher, site, with_table):
    study, run = with_table
    send_rows(researcher, study, TABLE[16:])
    first, second, *_ = researcher.get(route(study, "new-items/")).json()
    assert researcher.delete(route(study, f"new-items/{first['id']}/")).status_code == 204
    for _ in range(2):
        assert site.post(f"/studies/{study.slug}/results/new-items/", {"remove": second["id"]}).status_code == 302
    assert download(researcher, run).index.tolist() == NAMES[18:]
    site.post(f"/studies/{study.slug}/results/new-items/", {"remove": "all"})
    assert download(researcher, run).empty

    send_rows(researcher, study, TABLE[16:])
    upload(researcher, study, TABLE**2)
    assert not NewItem.objects.exists()
    assert researcher.get(f"/api/v1/runs/{run}/new-items.csv").status_code == 409
    assert send_rows(researcher, study, TABLE[16:]).status_code == 409
    assert "only on a finished map" in site.get(f"/studies/{study.slug}/results/new-items/?run={run}").text


def test_rows_that_do_not_fit_are_refused(researcher, with_table, monkeypatch):
    study, _ = with_table
    monkeypatch.setattr(new_items, "MAX_ITEMS", 3)
    for table, message in [
        (TABLE[16:].drop(columns="size"), "lacks 1 column"),
        (TABLE * 10, "other features than the map was fitted with"),
        (TABLE, "at most 3 new items"),
    ]:
        assert message in send_rows(researcher, study, table).json()["detail"]
    assert send(researcher, study, {"a.png": draw(1)}).status_code == 400
    assert not NewItem.objects.exists()


def test_a_worker_places_uploaded_images_without_a_new_fit(researcher, site, with_images, network):
    study, run = with_images
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("b.png", draw(21))
        archive.writestr("broken.png", b"no image")
    files = {"a.png": draw(20), "more.zip": zipped.getvalue(), "twin.png": draw(1), "2.png": draw(22)}
    reply = send(researcher, study, files).json()
    assert reply["added"] == ["a.png", "b.png"]
    assert [remark["name"] for remark in reply["skipped"]] == ["2.png", "broken.png", "twin.png"]
    assert "Computing the features of 2 images" in site.get(f"/studies/{study.slug}/results/new-items/").text
    assert download(researcher, run).empty

    work()
    assert read_live_run(researcher, study)["id"] == run
    assert [item["is_placed"] for item in researcher.get(route(study, "new-items/")).json()] == [True, True]
    assert not any(NewItem.objects.values_list("image_content", flat=True))
    picture = researcher.get(f"/api/v1/runs/{run}/new-items/picture/").json()
    assert picture["predicted"] == [False] * 8 + [True] * 2
    thumbnail = researcher.get(picture["items"][-1]["thumbnail_url"])
    assert thumbnail["Content-Type"] == Image.open(io.BytesIO(thumbnail.content)).get_format_mimetype()
    assert len(researcher.get(f"/api/v1/runs/{run}/maps/").json()["items"]) == study.items.count() == 8


def test_new_items_turn_with_the_picture_of_their_map(researcher, with_table):
    study, run = with_table
    send_rows(researcher, study, TABLE[16:])
    stored, turn = Run.objects.get(pk=run), np.array([[0.6, 0.8], [-0.8, 0.6]])
    store_result(stored, replace(stored.result, turn=Array(turn)))
    Study.objects.update(state=Study.State.OPEN)
    drawn = np.array(researcher.get(f"/api/v1/runs/{run}/new-items/picture/").json()["maps"][0])
    points = pd.concat([download(researcher, run, "map.csv"), download(researcher, run)])[["x1", "x2"]].to_numpy()
    assert drawn == pytest.approx(points @ turn / np.abs(points @ turn).max(), abs=1e-3)


def test_a_failure_is_shown_and_the_next_upload_tries_again(researcher, site, with_images, network, monkeypatch):
    study, run = with_images

    def fail(*_):
        raise Refusal("The network broke.")

    with monkeypatch.context() as patch:
        patch.setattr(network, "compute", fail)
        send(researcher, study, {"a.png": draw(20)})
        work()
        work()
    assert "The network broke." in site.get(f"/studies/{study.slug}/results/new-items/").text
    send(researcher, study, {"b.png": draw(21)})
    work()
    assert download(researcher, run).index.tolist() == ["a.png", "b.png"]


def test_new_images_never_go_through_another_network(researcher, with_images):
    study, _ = with_images
    type(study).objects.update(feature_model="retired")
    assert "from retired, which this server no longer" in send(researcher, study, {"a.png": draw(20)}).json()["detail"]


def test_a_study_of_texts_places_new_texts(researcher, monkeypatch):
    monkeypatch.setattr("crowd.media.text.embed_texts", lambda _, texts: [np.array([len(one), 1]) for one in texts])
    study = launch(researcher, {"a.txt": b"a\nbb\nccc\ndddd\neeeee"}, uses_features=True)
    Volunteer(study).finish(judge_by_id)
    run = researcher.carry_out(study, "tste")["id"]
    assert send(researcher, study, {"new.txt": b"zz\nyyyy\nbb"}).json()["added"] == ["zz", "yyyy"]
    work()
    assert download(researcher, run).index.tolist() == ["yyyy", "zz"]
