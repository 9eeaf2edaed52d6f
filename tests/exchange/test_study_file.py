import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from crowd.models import Study, Trial
from crowd.studies.calibration import list_known_answers
from crowd.studies.copies import read_files
from crowd.studies.feature_tables import read_whole_table
from crowd.studies.pictures import store_picture
from tercet.designs import BALANCED
from tests.collection.test_questionnaire import QUESTIONS
from tests.files import draw, encode, pack
from tests.media.examples import each_medium, make_files
from tests.people import Volunteer, route

RECORDED = Path(__file__).parent / "study_files"
SETTINGS = {
    "conditions": [{"name": "shape", "question": "Which shape?"}, {"name": "colour"}],
    "assignment": "within",
    "sessions": [{"name": "before"}, {"name": "after", "min_gap_hours": 2}],
    "questionnaire": QUESTIONS,
    "n_queries": 20,
    "n_shared_queries": 4,
    "max_calibration_errors": 1,
    "hourly_pay": "9.50",
    "instructions": "Look.\n\n![an example](example.png)",
}


def download(researcher, study, name="study.zip"):
    reply = researcher.get(route(study, name))
    assert reply.status_code == 200, reply.json()
    return reply.getvalue()


def send(researcher, content):
    file = SimpleUploadedFile("study.zip", content)
    return researcher.post("/api/v1/studies/from-file/", {"file": file}, format="multipart")


def open_file(researcher, content):
    reply = send(researcher, content)
    assert (reply.status_code, reply.json().get("notes")) == (201, []), reply.json()
    return Study.objects.get(slug=reply.json()["slug"])


def unpack(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def launch(researcher, study):
    """Return all that it then asks, by name and in order."""
    reply = researcher.post(route(study, "launch/"))
    assert reply.status_code == 200, reply.json()
    return list_asked(study)


def list_asked(study):
    names = dict(study.items.values_list("id", "name"))
    queries = study.queries.order_by("condition__number", "kind", "id")
    return [(query.condition.name, query.kind, [names[pk] for pk in query.item_ids]) for query in queries]


def make_rich_draft(researcher):
    study = researcher.draft(**SETTINGS, panel="prolific", exits={"completed": "C0DE"})
    # Not in the order of their names.
    for number in (5, 2, 7, 0, 1, 6, 3, 4):
        researcher.upload(study, {f"{number}.png": draw(number)})
    table = "name,x,y\n" + "".join(f"{number}.png,{number},{number % 3}\n" for number in range(8))
    for tail in ("labels/", "features/"):
        assert researcher.send_table(study, tail, table).status_code < 300
    store_picture(study, "example.png", draw(9))
    return Study.objects.get(pk=study.pk)


def test_a_draft_and_its_file_ask_the_same(researcher, outsider):
    study = make_rich_draft(researcher)
    content, foreseen = download(researcher, study), download(researcher, study, "queries.csv")
    twin = open_file(outsider, content)
    assert download(outsider, twin) == content
    old, new = researcher.get(route(study)).json(), outsider.get(route(twin)).json()
    assert {name for name in old if old[name] != new[name]} == {"slug", "link", "panel_link", "exits"}
    assert (twin.feature_checksum, twin.collection.exits) == (study.feature_checksum, {})

    outsider.patch(route(twin), {"exits": {"completed": "0THER"}})
    assert launch(outsider, twin) == launch(researcher, study)
    assert download(researcher, study, "queries.csv") == foreseen

    Volunteer(study, external_id="secret-id").answer()
    later = download(researcher, study)
    assert not any(word in part for part in unpack(later).values() for word in (b"secret-id", b"C0DE"))
    again = open_file(outsider, later)
    outsider.patch(route(again), {"exits": {"completed": "0THER"}})
    assert launch(outsider, again) == list_asked(study)


@pytest.mark.parametrize(
    "fields",
    [{"task": task} for task in ("odd_one_out", "rank", "rating", "arrangement")]
    + [{"design": "adaptive"}, {"design": "tree"}],
    ids=str,
)
def test_each_task_and_design_is_repeated(researcher, fields):
    study = researcher.draft(10, **fields)
    of_draft, foreseen = download(researcher, study), download(researcher, study, "queries.csv")
    asked = launch(researcher, study)
    assert download(researcher, study, "queries.csv") == foreseen
    for content in (of_draft, download(researcher, study)):
        assert launch(researcher, open_file(researcher, content)) == asked


def test_a_rating_study_calibrates_with_the_same_pairs_whatever_the_ids_of_its_queries(researcher):
    def calibrate(study):
        launch(researcher, study)
        names, person, shown = dict(study.items.values_list("id", "name")), Volunteer(study), set()
        while (trial := Trial.objects.get(pk=person.trials[0]["id"])).kind == "calibration":
            shown.add((trial.correct, *sorted(names[pk] for pk in trial.item_ids)))
            person.send({"trial": trial.pk, "rating": 1})
        return study.queries.filter(kind="calibration").earliest("id").pk % 2, shown

    study = researcher.draft(10, task="rating", n_queries=10)
    twin = open_file(researcher, download(researcher, study))
    (parity, shown), (other_parity, shown_by_twin) = calibrate(study), calibrate(twin)
    assert parity != other_parity
    assert shown == shown_by_twin


def test_a_whole_list_is_held_once(researcher):
    study = researcher.draft(5, n_passes=3)
    researcher.send_table(study, "queries/", "target,a,b\n0.png,1.png,2.png\n3.png,1.png,4.png")
    researcher.send_table(study, "shared-queries/", "target,a,b\n4.png,1.png,2.png")
    asked = launch(researcher, study)
    assert [kind for _, kind, _ in asked].count("ordinary") == 6
    assert launch(researcher, open_file(researcher, download(researcher, study))) == asked
    copy = Study.objects.get(slug=researcher.post(route(study, "copy/")).json()["slug"])
    assert launch(researcher, copy) == asked


def test_copies_keep_pictures_and_pilots_have_one_session(researcher):
    study = make_rich_draft(researcher)
    copy, pilot = (
        Study.objects.get(slug=researcher.post(route(study, to)).json()["slug"]) for to in ("copy/", "pilot/")
    )
    assert [one.pictures.get().content for one in (copy, pilot)] == [study.pictures.get().content] * 2
    assert (copy.has_sessions, pilot.has_sessions) == (True, False)


def check_items_arrive_unchanged(researcher, files):
    researcher.upload(study := researcher.draft(), files)
    twin = open_file(researcher, download(researcher, study))
    old, new = (
        [(item.name, item.text, item.sketch, item.seconds, item.loudness, read_files(item)) for item in items]
        for items in (study.items.order_by("id"), twin.items.order_by("id"))
    )
    assert old
    assert new == old
    return old


@each_medium
def test_items_of_each_medium_arrive_unchanged(researcher, medium):
    check_items_arrive_unchanged(researcher, make_files(medium))


def test_a_photograph_is_not_compressed_again(researcher):
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), dtype=np.uint8)
    items = check_items_arrive_unchanged(researcher, {"a.jpg": encode(Image.fromarray(noise), "JPEG"), "b": draw(1)})
    assert items[0][-1]["image"].extension == "jpg"


def test_queries_that_the_seed_no_longer_gives_become_a_list(researcher, monkeypatch):
    study = researcher.draft(8, n_queries=20, n_shared_queries=3)
    content, asked = download(researcher, study), launch(researcher, study)
    draw_queries = BALANCED.draw_queries
    monkeypatch.setattr(BALANCED, "draw_queries", lambda pool, n, seed: draw_queries(pool, n, seed + 1))
    reply = send(researcher, content).json()
    assert (reply["design"], len(reply["notes"])) == ("own", 1)
    assert sorted(launch(researcher, Study.objects.get(slug=reply["slug"]))) == sorted(asked)


def test_a_file_of_version_1_opens(researcher):
    reply = send(researcher, (RECORDED / "version-1.zip").read_bytes())
    study = Study.objects.get(slug=reply.json()["slug"])
    researcher.patch(route(study), {"exits": {"completed": "C0DE"}})
    assert sorted(map(list, launch(researcher, study))) == json.loads((RECORDED / "version-1.json").read_text())
    assert (len(list_known_answers(study)), study.collection.sessions[1]["min_gap_hours"]) == (11, 2)
    assert (read_whole_table(study).columns, study.items.get(name="5.png").labels["y"]) == (("x", "y"), "2")
    assert study.pictures.get().name == "example.png"


def save_array(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def edit_item(**changes):
    return lambda manifest, _: manifest["items"][-1].update(changes)


def edit(**changes):
    return lambda manifest, _: manifest.update(changes)


def edit_settings(**changes):
    return lambda manifest, _: manifest["settings"].update(changes)


def swap(path, content):
    return lambda _, files: files.update({path: content})


DAMAGE = [
    (edit(version=2, more=1), "newer version"),
    (edit(format="other"), "not a study file"),
    (edit(seed=-1), "damaged"),
    (edit(medium="smell"), "smell"),
    (edit(calibration=[[0, 0, 8]]), "does not have"),
    (edit(calibration=[[0, 1]]), "needs 3 items"),
    (edit(calibration=[[0, 1, 1]]), "must differ"),
    (edit(shared_list=[[0, 0, 1]]), "different items"),
    (edit(pictures={"../a.png": "pictures/1.png"}), "without slashes"),
    (edit_settings(answers_per_query=0), "answers_per_query"),
    (edit_settings(conditions=[{"name": "a"}, {"name": 5 * [1]}]), "conditions"),
    (edit_settings(sessions=[{"name": ""}]), "needs a name"),
    (edit_settings(title="a\0"), "title"),
    (edit_settings(exits={"completed": "X"}), "exits"),
    (edit_settings(is_demo=True), "is_demo"),
    (edit_item(name="5.png"), "same name"),
    (edit_item(name="a\0"), "damaged"),
    (edit_item(files={}), "does not have the files"),
    (edit_item(files={"image": "../../outside.png", "thumbnail": "items/7-thumbnail.png"}), "is missing"),
    (edit_item(files={"image": "items/0-image.png", "thumbnail": "items/7-thumbnail.png"}), "is missing"),
    (swap("items/7-image.png", b"<script>alert(1)</script>"), "not a JPEG"),
    (swap("pictures/1.png", b"text"), "cannot be used as a picture"),
    (swap("pictures/1.png", bytes(21 * 10**6)), "larger than 20 MB"),
    (swap("queries.npy", save_array(np.array([[0, 1, 2]] * 2))), "repeats a query"),
    (swap("queries.npy", save_array(np.array([[0, 1, -1]]))), "does not have"),
    (swap("queries.npy", save_array(np.array([[0, 1, None]]))), "not a table"),
    (swap("queries.npy", save_array(np.array([[0, 1, 2]])).replace(b"(1, 3), }   ", b"(9999, 3), }")), "not a table"),
    (swap("features.npy", save_array(np.full((8, 2), np.nan))), "not a table"),
]


def test_a_bad_file_is_refused_and_leaves_nothing(researcher, settings, django_capture_on_commit_callbacks):
    good = (RECORDED / "version-1.zip").read_bytes()
    cases = [(b"text", "not a study file"), (pack({"a.png": draw(0)}), "not a study file"), (good[:-99], "damaged")]
    cases += [(pack({"study.json": text}), "not a study file") for text in (b"[" * 10**5, b"\xff", b"[]")]
    for damage, reason in DAMAGE:
        files = unpack(good)
        damage(manifest := json.loads(files["study.json"]), files)
        cases.append((pack(files | {"study.json": json.dumps(manifest)}), reason))
    for content, reason in cases:
        with django_capture_on_commit_callbacks(execute=True):
            reply = send(researcher, content)
        assert reply.status_code == 400, reason
        assert reason in reply.json()["detail"]
        assert not Study.with_hidden.exists(), reason
        assert not list(Path(settings.MEDIA_ROOT).rglob("*.*")), reason


def test_a_clip_must_be_one_that_tercet_stores(researcher):
    researcher.upload(study := researcher.draft(), {"1.wav": (wav := make_files("audio")["1.wav"])})
    files = unpack(download(researcher, study))
    for content, reason in ((wav, "not a clip as Tercet stores it"), (b"#EXTM3U\nother.mp3", "damaged")):
        assert reason in send(researcher, pack(files | {"items/0-image.mp3": content})).json()["detail"]
