import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from crowd.analysis.triplets import load_triplets
from tests.browser.accessibility import list_violations

# On a line, the middle item of three is closer to the first than the last is. Every other row has it on the right.
ROWS = [(a, b, c, 0) if n % 2 else (a, c, b, 1) for n, (a, b, c) in enumerate(combinations("uvwxyz", 3))]


def write_table(header, responses):
    return "\n".join([header, *(f"{a},{b},{c},{responses[side]}" for a, b, c, side in ROWS)])


KEYS = write_table("target,left,right,response", "al")


@pytest.fixture
def study(researcher):
    return researcher.draft()


@pytest.fixture
def page(dashboard, study):
    dashboard.goto(f"/studies/{study.slug}/import/")
    return dashboard


def choose(page, text):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose").click()
    chooser.value.set_files({"name": "old.csv", "mimeType": "text/csv", "buffer": text.encode()})


def type_scale(page, left, right):
    page.get_by_label("surely left").fill(left)
    page.get_by_label("surely right").fill(right)


def expect_results(page):
    expect(page.get_by_role("link", name="Results", exact=True)).to_have_attribute("aria-current", re.compile("."))
    expect(page.get_by_role("link", name="Collect")).to_have_count(0)


def list_stored(study):
    answers, names = load_triplets(study, single=True), dict(study.items.values_list("id", "name"))
    return sorted(tuple(map(names.get, row)) for row in answers.items[answers.rows].tolist())


@pytest.mark.journey
def test_a_clean_file_is_previewed_and_then_confirmed(page, study):
    choose(page, "head,winner,loser\n<b>,b,c\nb,b,c\nc,b,<b>\n")
    expect(page.locator("#cautions")).to_contain_text("line 3")
    expect(page.get_by_text("A0001 found b closer to <b> than c.")).to_be_visible()
    expect(page.get_by_label("Task")).to_be_hidden()
    assert list_violations(page) == []
    page.get_by_role("button", name="Import 2 triplets").dblclick()
    expect_results(page)
    assert list_stored(study) == [("<b>", "b", "c"), ("c", "b", "<b>")]


def test_one_button_settles_an_ambiguous_file(page, study):
    choose(page, KEYS)
    expect(page.get_by_label("Task")).to_be_visible()
    expect(page.get_by_role("button", name="Import")).to_be_hidden()
    expect(page.locator("#cause")).not_to_contain_text("--scale")
    page.locator("#readings button").first.press("Enter")
    expect(page.get_by_role("heading", name="Is this what")).to_be_focused()
    expect(page.get_by_label("surely left")).to_have_value("a")
    page.get_by_role("button", name="Import 20 triplets").click()
    expect_results(page)
    assert list_stored(study) == list(combinations("uvwxyz", 3))


def test_the_steps_of_a_graded_response_are_typed_in_order(page, study, researcher):
    choose(page, write_table("target,left,right,response", ["d", "j"]) + "\nu,w,v,k\nv,w,x,f")
    page.get_by_label("Responses in between").fill("f, j")
    type_scale(page, "d", "k")
    expect(page.get_by_text("67% sure").first).to_be_visible()
    assert "--" not in page.locator("#import").text_content()
    page.get_by_role("button", name="Import 22 triplets").click()
    expect_results(page)
    rows = researcher.download(study, "single_answers.csv")
    assert sorted({round(float(row["confidence"]), 2) for row in rows}) == [0.67, 1]


def test_columns_and_rows_of_a_wide_file_are_chosen_on_a_phone(page, study):
    page.set_viewport_size({"width": 360, "height": 740})
    header = ",".join(["<i>one", "two", "three", "stage", *(f"extra {n}" for n in range(96))])
    rows = [",".join([*row, stage, *["long" * 50] * 96]) for *row, stage in ["uvw1", "vwx1", "xwu2", "wvu1"]]
    choose(page, "\n".join([header, *rows]))
    for heading, role in [("<i>one", "target"), ("two", "closer"), ("three", "farther")]:
        page.get_by_label(f"Role of {heading}").select_option(role)
    expect(page.get_by_role("button", name="Import 4 triplets")).to_be_enabled()
    page.get_by_label("Keep rows by").select_option(label="stage")
    page.get_by_role("checkbox", name="1").check()
    expect(page.get_by_role("button", name="Import 3 triplets")).to_be_enabled()
    expect(page.get_by_role("checkbox", name="1")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert list_violations(page) == []
    page.get_by_role("button", name="Import 3 triplets").click()
    expect_results(page)
    assert list_stored(study) == [("u", "v", "w"), ("v", "w", "x"), ("w", "v", "u")]


def test_import_waits_for_the_newest_reading_and_a_slow_reply_cannot_replace_it(page, study):
    choose(page, KEYS)
    type_scale(page, "a", "l")
    button, held = page.get_by_role("button", name="Import 20"), []
    expect(button).to_be_enabled()
    page.route("**/preview/", lambda route: held.append(route), times=1)
    with page.expect_request("**/preview/"):
        type_scale(page, "l", "a")
    expect(button).to_be_disabled()
    type_scale(page, "a", "l")
    expect(button).to_be_enabled()
    held[0].continue_()
    expect(page.get_by_text("A0001 found v closer to u than w.")).to_be_visible()
    button.click()
    expect_results(page)
    assert list_stored(study) == list(combinations("uvwxyz", 3))


def test_another_file_starts_without_the_choices_and_odd_one_out_is_imported(page, study):
    choose(page, KEYS)
    type_scale(page, "a", "l")
    choose(page, "item1,item2,item3,odd\nu,v,z,z\nz,y,u,u\n")
    expect(page.get_by_text("A0001 found z the odd one out beside u and v.")).to_be_visible()
    expect(page.get_by_label("surely left")).to_have_value("")
    page.get_by_role("button", name="Import 2 odd-one-out answers").click()
    expect_results(page)
    assert study.answers.count() == 2


def test_a_file_that_changed_after_its_preview_is_not_imported(page, study, tmp_path):
    (path := tmp_path / "old.csv").write_text("target,closer,farther\na,b,c\n")
    page.locator("#files").set_input_files(path)
    expect(page.get_by_role("button", name="Import 1 triplet")).to_be_enabled()
    path.write_text("target,closer,farther\na,c,b\nb,a,c\n")
    page.get_by_role("button", name="Import 1 triplet").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed")
    assert list_stored(study) == []
    page.locator("#files").set_input_files(path)
    expect(page.get_by_role("button", name="Import 2 triplets")).to_be_enabled()
