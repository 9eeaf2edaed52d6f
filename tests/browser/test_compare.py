import json
import re
from itertools import combinations

import pandas as pd
import pytest
from playwright.sync_api import expect

import tercet
from crowd.models import Run
from tests.browser.canvases import WATCH_WRITING
from tests.collection.test_questionnaire import QUESTIONS, list_replies
from tests.files import draw
from tests.tercet.test_compare import NAMES, TRUTH, answer
from tests.tercet.test_model_answers import fill_in


def test_the_questionnaire_survives_a_lost_connection_and_a_reload(researcher, open_task):
    study = researcher.launch(questionnaire=QUESTIONS, trials_per_annotator=1)
    task = open_task(study, width=360, height=640).start()
    page = task.page
    page.get_by_label("Left", exact=True).check()
    page.route("**/questionnaire/", lambda route: route.abort())
    page.get_by_role("button", name="Send").dblclick()
    task.wait_for_trial(1)
    page.reload()
    task.answer(1, 3)
    expect(page.get_by_text("We cannot reach the server")).to_be_visible()
    page.unroute("**/questionnaire/")
    page.get_by_label("How warm is it?").fill("1,000")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("input:invalid:visible")).to_have_count(1)
    page.get_by_label("How warm is it?").fill("21,5")
    page.get_by_role("button", name="Send").click()
    expect(task.thanks).to_be_visible()
    assert (list_replies(researcher, study), task.list_stored()) == ([["Left", "21.5", ""]], [3])


def test_a_researcher_writes_a_questionnaire_and_previews_it(researcher, dashboard):
    study = researcher.draft(3)
    dashboard.goto(f"/studies/{study.slug}/questionnaire/")
    for label, text in [("Question", "Which hand?"), ("Short name", "hand"), ("Options", "Left")]:
        dashboard.get_by_label(label, exact=True).fill(text)
    dashboard.get_by_label("Asked", exact=True).select_option("before")
    dashboard.get_by_role("button", name="Add a question").click()
    dashboard.get_by_role("button", name="Save").click()
    expect(dashboard.get_by_text("needs 2 to 20 options")).to_be_visible()
    dashboard.get_by_label("Options").first.fill("Left\nRight")
    dashboard.get_by_role("button", name="Save").click()
    expect(dashboard.locator("#messages")).to_contain_text("Questionnaire saved")
    study.refresh_from_db()
    assert study.collection.questionnaire == QUESTIONS[:1]
    dashboard.get_by_role("link", name="Preview the study").click()
    dashboard.get_by_role("button", name="I agree").click()
    dashboard.get_by_role("button", name="Skip these questions").click()
    expect(dashboard.get_by_role("slider")).to_be_visible()


def test_a_model_is_uploaded_and_its_figure_downloaded_in_one_column(researcher, dashboard, tmp_path):
    study = researcher.import_table(answer().to_csv(index=False))
    TRUTH.drop("n3").to_csv(tmp_path / "truth.csv")
    dashboard.goto(f"/studies/{study.slug}/results/models/")
    dashboard.get_by_label("Add a model").set_input_files(tmp_path / "truth.csv")
    expect(dashboard.get_by_text("truth has 11 items. It lacks 1: n3.")).to_be_visible()
    dashboard.get_by_role("combobox", name="truth").select_option("dot")
    TRUTH.to_csv(tmp_path / "other.csv")
    dashboard.get_by_label("Add a model").set_input_files(tmp_path / "other.csv")
    expect(dashboard.get_by_role("combobox", name="other")).to_have_value("auto")
    expect(dashboard.get_by_role("combobox", name="truth")).to_have_value("dot")
    researcher.carry_out(study, "models", models=[{"name": "truth", "similarity": "euclidean"}])
    dashboard.reload()
    dashboard.get_by_text("Download figure").first.click()
    dashboard.get_by_label("Print width").first.select_option("single")
    with dashboard.expect_download() as download:
        dashboard.get_by_role("link", name="SVG").first.click()
    assert 'width="252pt"' in download.value.path().read_text()


def test_the_queries_are_downloaded_answered_and_added_as_a_model(researcher, dashboard, tmp_path):
    study = researcher.import_table(answer().to_csv(index=False))
    dashboard.goto(f"/studies/{study.slug}/results/models/")
    with dashboard.expect_download() as download:
        dashboard.get_by_role("link", name="queries.csv").click()
    fill_in(pd.read_csv(download.value.path()))[:50].to_csv(tmp_path / "said.csv", index=False)
    dashboard.get_by_label("Add a model").set_input_files(tmp_path / "said.csv")
    expect(dashboard.get_by_text("said answers 50 queries, of which this study has 50.")).to_be_visible()
    expect(dashboard.get_by_role("combobox", name="said").get_by_role("option")).to_have_count(2)


@pytest.mark.parametrize("width", [360, 1440])
def test_figures_follow_each_new_table_of_labels(researcher, dashboard, tmp_path, width):
    study = researcher.import_table(answer().to_csv(index=False))
    Run.objects.filter(pk=researcher.carry_out(study, "tste")["id"]).update(is_automatic=True)
    dashboard.set_viewport_size({"width": width, "height": 800})
    dashboard.goto(f"/studies/{study.slug}/results/labels/")
    # Otherwise the earlier figure may still be on its way.
    load_images = "Promise.all([...document.images].map((image) => image.decode()))"
    dashboard.evaluate(load_images)
    for label in ("warmth", "weight"):
        TRUTH.a.rename(label).to_csv(tmp_path / "labels.csv")
        with dashboard.expect_response(re.compile(r"strips\.svg")) as figure:
            dashboard.locator("input[type=file]").set_input_files(tmp_path / "labels.csv")
        assert label in figure.value.text()
        expect(dashboard.get_by_text(f"labelled with: {label}")).to_be_visible()
        dashboard.evaluate(load_images)


@pytest.mark.parametrize("has_images", [False, True])
def test_the_report_works_offline_and_keeps_names_as_text(open_page, tmp_path, has_images):
    name = "</script><b>n0"
    for number, other in enumerate(NAMES[1:]):
        (tmp_path / f"{other}.png").write_bytes(draw(number))
    comparison = tercet.compare(answer().replace({"n0": name}), labels=TRUTH.rename({"n0": name}))
    comparison.save(tmp_path / "out", images=tmp_path if has_images else None)
    page = open_page(offline=True)
    page.goto((tmp_path / "out/report.html").as_uri())
    page.get_by_label("Find").fill("</script>")
    page.get_by_label("Find").press("Enter")
    expect(page.get_by_role("status")).to_have_text(f"Nearest to {name}:")
    expect(page.locator(".neighbours img")).to_have_count(6 if has_images else 0)
    nearest = page.locator(".neighbours button").first
    nearest_name = nearest.inner_text().splitlines()[0]
    nearest.click()
    expect(page.get_by_role("status")).to_have_text(f"Nearest to {nearest_name}:")
    expect(page.locator(".neighbours")).to_contain_text(name)
    assert page.locator("img.figure").evaluate_all("(all) => all.map((one) => one.naturalWidth > 0)") == [True, True]


def test_names_in_the_reports_map_do_not_cover_each_other(open_page, tmp_path):
    names = {name: f"a rather long name, {name}" for name in NAMES}
    tercet.fit(answer().replace(names), method="tste", seed=0).save(tmp_path)
    (page := open_page(width=360)).add_init_script(WATCH_WRITING)
    page.goto((tmp_path / "report.html").as_uri())
    written = json.loads(page.locator("canvas[data-written]").get_attribute("data-written"))
    shown = [one for one in written if one["text"] in names.values()]
    assert len(shown) > 1
    for one, other in combinations(shown, 2):
        assert abs(one["y"] - other["y"]) > 12 or abs(one["x"] - other["x"]) > (one["width"] + other["width"]) / 2
