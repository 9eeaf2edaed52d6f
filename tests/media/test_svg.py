import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.files import encode
from tests.media.uploading import fetch, upload
from tests.svg_drawings import REFUSED

RED_PNG = encode(Image.new("RGB", (4, 4), "red"))


def wrap(body, size='viewBox="0 0 20 10"'):
    names = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    ground = '<rect width="100%" height="100%" fill="blue"/>'
    return f'<?xml version="1.0"?>\n<svg {names} {size}>{ground}{body}</svg>'.encode()


def show(researcher, content):
    study, skipped = upload(researcher, {"a.svg": content})
    assert skipped == {}
    return np.asarray(Image.open(io.BytesIO(fetch(researcher, study.items.get()))).convert("RGB"))


@pytest.mark.parametrize("size", ['viewBox="0 0 20 10"', 'width="40mm" height="20mm"', 'width="8000" height="4000"'])
def test_an_svg_becomes_pixels_in_its_own_shape(researcher, size):
    pixels = show(researcher, wrap("<script>alert(1)</script>", size))
    assert (pixels.shape[:2], pixels[100, 100].tolist()) == (pytest.approx((512, 1024), abs=4), [0, 0, 255])


@pytest.mark.parametrize("element", ['<image href="{}" {}/>', '<image xlink:href="{}" {}/>'])
def test_an_embedded_picture_is_drawn_and_a_linked_one_is_not_opened(researcher, tmp_path, element):
    (path := tmp_path / "private.png").write_bytes(RED_PNG)
    addresses = [f"data:image/png;base64,{base64.b64encode(RED_PNG).decode()}", path, path.as_uri()]
    reds = [show(researcher, wrap(element.format(one, 'width="10" height="10"')))[100, 100, 0] for one in addresses]
    assert reds == [255, 0, 0]


def test_damaged_and_exploding_svgs_are_refused_by_name(researcher):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    bomb = f'<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]><svg xmlns="http://www.w3.org/2000/svg">&e10;</svg>'
    study, skipped = upload(researcher, {"bomb.svg": bomb.encode(), "cut.svg": wrap("")[:-9], "good.svg": wrap("")})
    assert ([item.name for item in study.items.all()], list(skipped)) == (["good.svg"], ["bomb.svg", "cut.svg"])


def test_colours_of_todays_css_are_drawn(researcher):
    reds = ["rgb(255 0 0 / 100%)", "hsl(0deg 100% 50%)", "oklch(62.8% 0.258 29.23)", "color(display-p3 1 0 0)"]
    for colour in [*reds, "var(--red)"]:
        body = f'<style>:root {{ --red: #f00 }}</style><rect width="10" height="10" fill="{colour}"/>'
        assert show(researcher, wrap(body))[100, 100].tolist() == [255, 0, 0], colour


def test_what_only_a_browser_can_draw_is_refused_with_its_cause(researcher):
    files = {f"{number}.svg": content for number, content in enumerate(REFUSED.values())}
    _, skipped = upload(researcher, files)
    assert [cause for cause, name in zip(REFUSED, files, strict=True) if cause not in skipped.get(name, "")] == []


def test_an_animation_gets_a_note(researcher):
    files = {"a.svg": wrap('<circle r="2"><animate attributeName="r" to="9" dur="1s"/></circle>')}
    assert "animation" in researcher.upload(researcher.draft(), files).json()["notes"][0]["reason"]
