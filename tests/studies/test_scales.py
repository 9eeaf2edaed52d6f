import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from crowd.exchange.backup import list_images
from crowd.media.image import convert_image
from crowd.studies.copies import copy_study
from crowd.studies.items import add_item
from tests.files import draw, encode_tiff
from tests.people import route

pytestmark = pytest.mark.django_db(transaction=True)


def draw_level(level):
    return encode_tiff(np.full((4, 4), level, "f4" if isinstance(level, float) else "u2"))


def upload(researcher, study, *levels):
    return researcher.upload(study, {f"{level}.tif": draw_level(level) for level in levels}).json()


def read_shades(researcher, study):
    """In the order of uploading, which a thumbnail must share with its image."""
    images, thumbnails = (
        [Image.open(io.BytesIO(researcher.get(url).getvalue())).getpixel((0, 0))[0] for url in urls]
        for urls in zip(*((item.url, item.thumbnail_url) for item in study.items.order_by("id")), strict=True)
    )
    assert images == thumbnails
    return images


def list_stored(settings):
    return {str(path.relative_to(settings.MEDIA_ROOT)) for path in settings.MEDIA_ROOT.rglob("*.*")}


def test_the_scale_follows_uploads_and_removals(researcher, site, settings):
    study = researcher.draft(n_items=2)
    (dark,) = upload(researcher, study, 900)["items"]
    assert read_shades(researcher, study) == [0, 47, 224]
    assert researcher.get(dark["url"]).headers["Cache-Control"] == "private, no-cache"

    notes = upload(researcher, study, 3000)["notes"]
    assert read_shades(researcher, study) == [0, 47, 56, 187]
    assert [(note["name"], note["reason"][-16:]) for note in notes] == [
        ("900.tif", "from 0 to 4,095."),
        ("3000.tif", "from 0 to 4,095."),
    ]
    assert "one brightness scale from 0 to 4,095" in site.get(f"/studies/{study.slug}/images/").text

    (bright,) = upload(researcher, study, 60_000)["items"]
    assert read_shades(researcher, study) == [0, 47, 4, 12, 233]
    researcher.delete(route(study, f"items/{bright['id']}/"))
    assert read_shades(researcher, study) == [0, 47, 56, 187]
    assert list_stored(settings) == list_images()
    researcher.delete(route(study))
    assert list_stored(settings) == set()


@pytest.mark.parametrize(
    ("levels", "shades"),
    [([0.9, 1.2], [115, 153]), ([0.2, 3000], [51, 187]), ([100.0, 900, 3000.0], [6, 56, 187])],
)
def test_floats_share_the_scale_unless_they_are_all_fractions_of_white(researcher, levels, shades):
    study = researcher.draft()
    for level in levels:
        upload(researcher, study, level)
    assert read_shades(researcher, study) == shades


def test_a_copy_has_its_own_scale_and_a_launched_study_never_changes(researcher):
    study = researcher.draft()
    upload(researcher, study, 100, 900, 3000)
    researcher.post(route(study, "launch/"))
    study.refresh_from_db()
    copy = copy_study(study=study, owner=researcher.user)
    assert read_shades(researcher, copy) == [6, 56, 187]
    upload(researcher, copy, 60_000)
    assert read_shades(researcher, copy) == [0, 4, 12, 233]
    assert read_shades(researcher, study) == [6, 56, 187]
    assert "immutable" in researcher.get(study.items.first().url).headers["Cache-Control"]
    archive = zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue()))
    assert not [name for name in archive.namelist() if name.endswith(".npz")]


@pytest.mark.parametrize("step", ["launch", "import"])
def test_an_upload_that_was_cut_short_is_scaled_before_the_images_are_fixed(researcher, step):
    study = researcher.draft()
    for level in (100, 900, 3000):
        add_item(study=study, name=str(level), prepared=convert_image(io.BytesIO(draw_level(level)), 1))
    if step == "launch":
        assert researcher.post(route(study, "launch/")).status_code == 200
    else:
        assert researcher.send_table(study, "import/", "target,closer,farther\n100,900,3000").status_code == 201
    assert read_shades(researcher, study) == [6, 56, 187]


def test_a_lost_master_is_named_and_stops_the_launch(researcher):
    study = researcher.draft()
    researcher.upload(study, {"plain.png": draw(1), "dark.tif": draw_level(900)})
    master = study.items.get(name="dark.tif").master
    master.storage.delete(master.name)
    upload(researcher, study, 3000)
    assert "A file of dark.tif is missing" in researcher.post(route(study, "launch/")).json()["detail"]
