import io
import re
import zipfile

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

import tercet
from crowd.models import Study
from tests.files import parse_csv
from tests.media.examples import each_medium, make_files
from tests.media.uploading import launch, upload
from tests.people import Volunteer, judge_by_id, make_answer, route

pytestmark = pytest.mark.slow

DRAFT_PAGES = ["items", "calibration", "launch", "import", "settings", "presentation", "training", "quality", "texts"]
DRAFT_PAGES += ["preview", "conditions", "consent"]
RESULT_PAGES = ["study", "results", "several-maps", "dimensions", "distances", "trust", "annotators", "export", "runs"]
RESULT_PAGES += ["models", "advanced", "labels", "items", "calibration"]
# A file's address, a key of the page's texts, a media type, and the place where savings were measured.
NOT_WORDING = r"/images/|\w+_images?\b|image/\w+|images of cars.*?per image\."
# Any study's instructions can have pictures.
NOT_WORDING += r'|(?s:<details id="pictures".*?</details>)'


def find_images(text):
    return re.findall(r".{0,40}\b(?:image|picture|circle)s?\b.{0,20}", re.sub(NOT_WORDING, "", text), re.IGNORECASE)


def read_pages(site, study, names):
    pages = {name: site.get(reverse(name, args=[study.slug])) for name in names}
    assert {page.status_code for page in pages.values()} == {200}
    return {name: page.content.decode() for name, page in pages.items()}


@each_medium
@pytest.mark.django_db(transaction=True)
def test_a_study_runs_to_its_archive_and_nothing_speaks_of_images(researcher, site, medium, tmp_path):
    draft = researcher.draft(has_practice=True, n_attention_checks=1, answers_per_query=2)
    study, _ = upload(researcher, make_files(medium), draft)
    texts = read_pages(site, study, DRAFT_PAGES)
    assert researcher.post(route(study, "launch/")).status_code == 200
    for _ in range(2):
        Volunteer(study).calibrate().finish(judge_by_id)
    run = researcher.carry_out(study)
    texts |= read_pages(site, study, RESULT_PAGES)
    archive = zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
    files = {name: archive.read(name) for name in archive.namelist()}
    texts |= {name: content.decode() for name, content in files.items() if name.endswith((".txt", ".md"))}
    found = {
        name: find_images(re.sub(r"<picture>|</picture>|<circle |\"circles\"|circle-", "", text))
        for name, text in texts.items()
    }
    if medium == "video":
        found = {name: [one for one in places if "circle" not in one] for name, places in found.items()}
    assert {name: places for name, places in found.items() if places} == {}
    assert "<b>dog" not in "".join(texts[name] for name in DRAFT_PAGES + RESULT_PAGES)
    assert strip_tags(texts["items"]).count(f"5 {study.noun}s") == 1

    listed = [row[medium] for row in parse_csv(files["items.csv"])]
    assert len(set(listed)) == 5
    assert all(path in files for path in listed if study.medium_spec.plays)
    (path := tmp_path / "answers.csv").write_bytes(files["answers.csv"])
    assert sorted(tercet.read(path).items) == sorted(item.name for item in study.items.all())
    assert researcher.get(f"/api/v1/runs/{run['id']}/figure.png").status_code == 200


@each_medium
def test_a_copy_has_the_same_items(researcher, site, medium):
    study = launch(researcher, make_files(medium), equalises_loudness=True)
    site.post(reverse("copy-study", args=[study.slug]))
    copy = Study.objects.exclude(pk=study.pk).get()

    def describe(one):
        rows = one.items.order_by("name")
        return one.medium, [(item.name, item.text, item.seconds, researcher.get(item.url).getvalue()) for item in rows]

    assert describe(copy) == describe(study)


def test_plays_are_exported_in_the_order_shown(researcher):
    person = Volunteer(study := launch(researcher, make_files("video")))
    person.send(make_answer(person.trials[0]) | {"plays": [3, 1, 2]}, make_answer(person.trials[1]))
    rows = researcher.download(study, "answers.csv")
    assert [[row[f"{place}_plays"] for place in ("target", "left", "right")] for row in rows] == [[*"312"], [""] * 3]
