import pytest

from crowd.models import Answer
from tests.people import Volunteer, list_places, route


@pytest.fixture
def study(researcher):
    return researcher.launch(calibrated=True, n_queries=10, trials_per_annotator=10)


@pytest.mark.parametrize(
    ("n_wrong", "wrong_slider", "status"), [(0, -5, "kept"), (2, -5, "kept"), (3, -1, "excluded"), (3, 0, "excluded")]
)
def test_three_wrong_exclude_and_the_centre_is_wrong(researcher, study, n_wrong, wrong_slider, status):
    Volunteer(study).calibrate(n_wrong, wrong_slider).finish()
    (person,) = researcher.get(route(study, "annotators/")).json()
    assert (person["status"], person["calibration_wrong"], person["n_answers"]) == (status, n_wrong, 10)
    assert len(researcher.download(study, "triplets.csv")) == sum(list_places(study)) == (10 if status == "kept" else 0)
    rows = researcher.download(study, "answers.csv")
    assert [row["kind"] for row in rows] == ["calibration"] * 11 + ["ordinary"] * 10
    assert {row["excluded"] for row in rows} == {"false" if status == "kept" else "true"}


def test_nothing_sent_to_the_browser_marks_calibration(study):
    volunteer = Volunteer(study)
    calibration = volunteer.trials[0]
    assert "calibration" not in volunteer.joined.text
    ordinary = volunteer.calibrate().trials[0]
    assert calibration.keys() == ordinary.keys() == {"id", "target", "left", "right"}
    assert calibration["left"].keys() == calibration["right"].keys() == {"id", "url", "medium"}


def test_sides_are_random_in_both_kinds_of_trial(researcher):
    study = researcher.launch(12, calibrated=True, trials_per_annotator=11)
    for _ in range(10):
        Volunteer(study).finish()
    for kind in ("calibration", "ordinary"):
        answers = Answer.objects.filter(kind=kind).select_related("query")
        assert 25 < sum(answer.item_ids[1] == answer.query.item_ids[1] for answer in answers) < 85


def test_unfinished_calibration_is_pending_then_excluded_until_they_return(researcher, study, wait):
    slow = Volunteer(study)
    assert researcher.list_statuses(study) == ["pending"]
    wait(minutes=11)
    Volunteer(study)
    assert researcher.list_statuses(study) == ["excluded", "pending"]
    slow.calibrate()
    assert researcher.list_statuses(study) == ["kept", "pending"]


def test_the_rule_and_overrides_apply_afterwards_and_delete_nothing(researcher, study):
    Volunteer(study).calibrate(1).finish()
    Volunteer(study).calibrate(4).finish()

    def change(tail, body):
        assert researcher.patch(route(study, tail), body).status_code == 200
        counts = {int(row["n_answers"]) for row in researcher.download(study, "triplets.csv")} or {0}
        assert set(list_places(study)) == counts
        return researcher.list_statuses(study), *counts

    assert change("", {"max_calibration_errors": 4}) == (["kept", "kept"], 2)
    assert change("", {"max_calibration_errors": 0}) == (["excluded", "excluded"], 0)
    assert change("annotators/2/", {"override": "keep"}) == (["excluded", "kept"], 1)
    assert change("", {"max_calibration_errors": 2}) == (["kept", "kept"], 2)
    assert change("annotators/1/", {"override": "exclude"}) == (["excluded", "kept"], 1)
    assert change("annotators/2/", {"override": ""}) == (["excluded", "excluded"], 0)
    assert Answer.objects.count() == 42
