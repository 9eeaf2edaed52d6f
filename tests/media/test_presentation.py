import io

import numpy as np
import pytest
from PIL import Image

from tests.files import draw, encode
from tests.media.uploading import fetch, launch, upload
from tests.people import Volunteer, make_answer, route

IMAGES = {f"{number}.png": draw(number) for number in range(4)}


def read_methods(researcher, study):
    Volunteer(study).finish()
    return researcher.get(route(study, "methods.txt")).getvalue().decode()


def test_each_choice_is_in_the_methods_text_and_fixed_at_launch(researcher):
    choices = {"background": "Gray", "max_item_size": 211, "viewing_ms": 750, "pause_ms": 320, "min_screen_width": 987}
    study = launch(researcher, IMAGES, lossless=True, **choices)
    chosen, plain = (read_methods(researcher, one) for one in (study, launch(researcher, IMAGES)))
    for words in ("#808080", "211 CSS", "750 ms", "320 ms", "987 CSS", "lossless"):
        assert (words in chosen, words in plain) == (True, False)
    changes = {name: "black" if name == "background" else 500 for name in choices} | {"lossless": False}
    assert {researcher.patch(route(study), {name: value}).status_code for name, value in changes.items()} == {409}


@pytest.mark.parametrize("colour", ["red; display: none", "#12", "rgba(0, 0, 0, 5)", "rgb(300, 0, 0)"])
def test_a_background_must_be_an_opaque_colour(researcher, colour):
    assert list(researcher.patch(route(researcher.draft()), {"background": colour}).json()) == ["background"]


def test_a_lossless_image_has_its_pixels_and_replaces_a_reduced_copy(researcher):
    noises = np.random.default_rng(0).integers(0, 255, (3, 300, 1_300, 3), "u1")
    files = {f"{number}.png": encode(Image.fromarray(noise)) for number, noise in enumerate(noises)}
    study, _ = upload(researcher, files)
    researcher.patch(route(study), {"lossless": True})
    assert "Upload the same files again" in researcher.post(route(study, "launch/")).json()["detail"]
    study, skipped = upload(researcher, files, study)
    shown = [np.asarray(Image.open(io.BytesIO(fetch(researcher, item)))) for item in study.items.order_by("name")]
    assert (skipped, np.array_equal(shown, noises)) == ({}, True)
    assert researcher.post(route(study, "launch/")).status_code == 200


def test_the_time_shown_is_stored_and_exported(researcher):
    person = Volunteer(study := launch(researcher, IMAGES, viewing_ms=500))
    person.send(make_answer(person.trials[0]) | {"shown_ms": 499.6}, make_answer(person.trials[1]))
    assert [row["shown_ms"] for row in researcher.download(study, "answers.csv")] == ["500", ""]


@pytest.mark.parametrize("extra", [{"shown_ms": -1}, {"plays": [1, 2]}, {"plays": [1, 2, True]}, {"plays": "111"}])
def test_an_answer_with_an_impossible_detail_is_rejected_with_the_reason(researcher, extra):
    person = Volunteer(launch(researcher, IMAGES))
    (rejected,) = person.send(make_answer(person.trials[0]) | extra).json()["rejected"]
    assert rejected["reason"].startswith(*extra)
