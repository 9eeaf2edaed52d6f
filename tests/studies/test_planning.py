import pytest

from crowd.models import Study
from tests.people import Volunteer, judge_by_id, name_queries, route


def test_the_plan_follows_from_design_exclusions_and_pay(researcher):
    study = researcher.draft(20, n_queries=800, hourly_pay="12.00", expected_exclusions=50)
    plan = researcher.get(route(study, "plan/")).json()
    assert (plan["n_people"], plan["minutes"], plan["pay_per_person"], plan["cost"]) == (80, 10, 2, 160)
    assert not plan["is_thin"]
    # The rule of Mojsilovic and Ukkonen (2019), from the binomial distribution.
    assert [row["kept"] for row in plan["rule"][1:]] == pytest.approx([0.617, 0.033], abs=0.001)

    researcher.patch(route(study), {"screens_out": True, "n_queries": 200, "contact": "lab@example.org"})
    cheaper = researcher.get(route(study, "plan/")).json()
    assert (cheaper["cost"], cheaper["is_thin"]) == (pytest.approx(10 * 2 + 10 * 100 / 300), True)
    assert len(cheaper["missing"]) == len(plan["missing"]) - 1


@pytest.mark.parametrize(("n_items", "n_random", "n_adaptive"), [(6, 60, 60), (20, 800, 680)])
def test_adaptive_queries_save_nothing_in_a_tiny_study(researcher, site, n_items, n_random, n_adaptive):
    savings = site.get(f"/studies/{researcher.draft(n_items).slug}/launch/").context["savings"]
    assert (savings["n_random"], savings["choices"][0]) == (n_random, ("Adaptive queries", n_adaptive))


def test_a_pilot_proposes_calibration_and_stays_out_of_the_results(researcher):
    study = researcher.draft(10)
    pilot = Study.objects.get(slug=researcher.post(route(study, "pilot/")).json()["slug"])
    assert researcher.post(route(study, "calibration/from-pilot/")).status_code == 400
    researcher.post(route(pilot, "launch/"))
    dissent = pilot.items.order_by("id")[4].pk
    for _ in range(3):
        Volunteer(pilot).calibrate().finish(judge_by_id)
    Volunteer(pilot).calibrate().finish(
        lambda trial: judge_by_id(trial) * (-1 if trial["target"]["id"] == dissent else 1)
    )
    Volunteer(pilot).calibrate(11).finish(lambda trial: -judge_by_id(trial))

    known = researcher.post(route(study, "calibration/from-pilot/")).json()
    assert len(known) == 11
    assert all(abs(row["target"] - row["closer"]) < abs(row["target"] - row["farther"]) for row in known)
    assert study.items.order_by("id")[4].pk not in {row["target"] for row in known}
    assert researcher.get(route(study, "plan/")).json()["seconds_per_trial"] == 1.2
    researcher.post(route(study, "launch/"))
    assert researcher.download(study, "answers.csv") == []


def test_a_copy_has_the_settings_and_its_own_files_but_no_answers_or_codes(researcher, transactional_db):
    study = researcher.launch(4, calibrated=True, n_repeats=2, texts={"confirm": "OK"}, exits={"completed": "A"})
    Volunteer(study).finish()
    editor = researcher.share(study, "editor")
    fields = editor.post(route(study, "copy/")).json()
    assert [fields[name] for name in ("state", "n_repeats", "texts", "exits")] == ["draft", 2, {"confirm": "OK"}, {}]
    copy = Study.objects.get(slug=fields["slug"], owner=editor.user)
    assert name_queries(copy) == name_queries(study, kind="calibration")
    original = study.items.get(name="2.png").image.read()
    researcher.delete(route(study, f"?confirm={study.slug}"))
    assert (copy.items.get(name="2.png").image.read(), copy.annotators.count()) == (original, 0)


def test_changes_are_logged_from_launch_on_with_their_authors(researcher):
    study = researcher.launch(title="Before")
    editor = researcher.share(study, "editor")
    Volunteer(study)
    editor.patch(route(study), {"title": "Before", "answers_per_query": 7, "texts": {"confirm": "OK"}})
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    researcher.post(route(study, "pause/"))
    assert [
        (change["author"], change["description"]) for change in researcher.get(route(study, "changes/")).json()
    ] == [
        ("owner", "Launched."),
        ("editor", "Answers per query: 5 → 7"),
        ("editor", "Texts, confirm: none → “OK”"),
        ("owner", "Excluded A0001."),
        ("owner", "State: “open” → “paused”"),
    ]


@pytest.mark.parametrize(
    ("page", "form", "expected"),
    [
        (
            "training",
            {"comprehension_question": "Q", "comprehension_options": "A\r\n\r\n B "},
            {"comprehension_options": ["A", "B"]},
        ),
        ("panel", {"panel": "connect", "exits-completed": "AB1"}, {"panel": "connect", "exits": {"completed": "AB1"}}),
        ("texts", {"language": "de", "texts-stop": "Halt", "texts-confirm": "Confirm"}, {"texts": {"stop": "Halt"}}),
    ],
)
def test_the_settings_pages_store_what_the_api_shows(researcher, site, page, form, expected):
    study = researcher.draft()
    assert site.post(f"/studies/{study.slug}/{page}/", form).status_code == 302
    assert researcher.get(route(study)).json().items() >= expected.items()


def test_a_comprehension_question_without_options_is_refused(researcher, site):
    page = site.post(f"/studies/{researcher.draft().slug}/training/", {"comprehension_question": "Q"})
    assert "at least two options" in page.text


def test_a_budget_limits_the_people_and_the_cost(researcher, site):
    study = researcher.draft(20, n_queries=800, hourly_pay="12.00", expected_exclusions=50, answer_budget=4 * 111)
    plan = researcher.get(route(study, "plan/")).json()
    assert (plan["n_people"], plan["cost"], plan["n_affordable"], plan["is_thin"]) == (4, 8, 200, True)
    assert "after about 200 of the 4,000 planned answers" in site.get(f"/studies/{study.slug}/launch/").text


def test_a_spanning_tree_that_is_too_large_blocks_the_launch(researcher, site, monkeypatch):
    monkeypatch.setattr("crowd.studies.design.MAX_QUERIES", 10)
    study = researcher.draft(6, design="tree")
    (blocker,) = site.get(f"/studies/{study.slug}/launch/").context["blockers"]
    assert "has 14 queries" in blocker.text
    assert researcher.post(route(study, "launch/")).json()["detail"] == blocker.text


@pytest.fixture
def piloted(researcher):
    study = researcher.draft(10)
    pilot = Study.objects.get(slug=researcher.post(route(study, "pilot/")).json()["slug"])
    researcher.post(route(pilot, "launch/"))
    for _ in range(3):
        Volunteer(pilot).calibrate().finish(judge_by_id)
    return study


def test_annotators_are_told_the_planned_minutes(researcher, site, piloted):
    assert round(researcher.get(route(piloted, "plan/")).json()["minutes"]) == 3
    assert " 3 min" in site.get(f"/studies/{piloted.slug}/preview/").context["duration"]
    researcher.post(route(piloted, "launch/"))
    assert " 3 min" in site.get(f"/s/{piloted.slug}/").context["duration"]


def test_a_pilots_queries_can_replace_the_obvious_ones_of_a_full_calibration(researcher, site, piloted):
    first, second, *_, last = sorted(piloted.items.values_list("id", flat=True))
    researcher.put(route(piloted, "calibration/"), [own := {"target": first, "closer": last, "farther": second}])
    researcher.post(route(piloted, "calibration/obvious/"))
    assert len(site.get(f"/studies/{piloted.slug}/calibration/").context["proposed"]) == 11
    site.post(f"/studies/{piloted.slug}/calibration/change/", {"change": "replace"})
    known = researcher.get(route(piloted, "calibration/")).json()
    assert (len(known), known[0]) == (11, own)
    assert all(row["target"] != row["closer"] for row in known)
