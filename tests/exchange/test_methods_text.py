import pandas as pd
import pytest

import tercet
from crowd.analysis import tallies
from tests.people import Volunteer, follow_instructions, judge_by_id, route

pytestmark = pytest.mark.django_db(transaction=True)

VOTES = "target,closer,farther,weight,annotator\n" + "".join(
    f"{a},{b},{c},{3 if b % 2 else 1},p{b % 2}\n" for a in range(7) for b in range(a) for c in range(b)
)


def read_methods(researcher, study):
    return researcher.get(route(study, "methods.txt")).getvalue().decode()


def test_it_tells_what_happened_and_not_todays_settings(researcher):
    study = researcher.launch(n_queries=20, trials_per_annotator=20, n_attention_checks=1, n_repeats=1)
    for _ in range(2):
        Volunteer(study).finish(follow_instructions)
    researcher.patch(route(study), {"trials_per_annotator": 7, "answers_per_query": 9})
    text = read_methods(researcher, study)
    assert "2 were kept; they gave 40 answers (20 per person) to 20 queries (2 per query)." in text
    assert "up to 1 attention check with" in text
    assert "up to 1 repeated trial," in text


def test_it_gives_each_reason_for_exclusion(researcher):
    study = researcher.launch(calibrated=True, trials_per_annotator=2, screens_out=True)
    Volunteer(study).calibrate(11)
    researcher.patch(route(study), {"screens_out": False})
    Volunteer(study).calibrate(11).finish()
    Volunteer(study).calibrate().finish().withdraw()
    Volunteer(study).calibrate().finish()
    text = read_methods(researcher, study)
    assert "For 1 person, the session was ended after calibration." in text
    assert "Of 4 people who consented, 1 was kept" in text
    assert "We excluded 2 who failed calibration and 1 who withdrew and whose answers were deleted." in text


def test_a_fresh_exclusion_is_in_a_large_studys_text(researcher, site, monkeypatch):
    monkeypatch.setattr(tallies, "LARGE_FROM_ANSWERS", 10)
    study = researcher.launch(trials_per_annotator=10)
    for _ in range(3):
        Volunteer(study).finish()
    tallies.update_tallies()
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    for text in (read_methods(researcher, study), site.get(f"/studies/{study.slug}/export/").text):
        assert "2 were kept; they gave 20 answers" in text
        assert "We excluded 1 by our own decision." in text


def test_plain_choices_have_no_slider_and_weights_count_as_judgements(researcher, site):
    study = researcher.import_table(VOTES)
    run = researcher.carry_out(study, "reliability")
    text = read_methods(researcher, study)
    assert not any(word in text for word in ("slider", "boldness", "confidence"))
    assert "We imported 73 existing triplet judgements" in text
    assert "to 73 single answers" in text
    assert "<strong>73</strong> of 73 imported answers are in use" in site.get(f"/studies/{study.slug}/people/").text
    assert "35 triplets, combined from 73 answers" in site.get(f"/runs/{run['id']}/").text
    assert [row.n_answers for row in site.get(f"/studies/{study.slug}/people/").context["rows"]] == [16, 57]
    assert {row["n_answers"] for row in researcher.download(study, "triplets.csv")} == {"1"}
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    assert "We excluded 1 annotator, which left 57 judgements." in read_methods(researcher, study)


def test_fractional_weights_count_no_judgements(researcher):
    study = researcher.import_table(VOTES.replace(",3,p", ",0.3,p"))
    assert "We imported 35 existing" in read_methods(researcher, study)


def test_it_cites_the_papers_of_the_methods_used(researcher):
    study = researcher.launch(8, n_queries=60)
    Volunteer(study).finish(judge_by_id)
    researcher.carry_out(study, "tste")
    text, *references = read_methods(researcher, study).strip().split("\n\n")
    assert "t-STE (van der Maaten and Weinberger, 2012)" in text
    assert [reference.split(",")[0] for reference in references] == ["Mojsilovic", "van der Maaten"]


def test_shares_of_votes_are_not_called_single_answers(researcher):
    study = researcher.import_table(VOTES.replace("weight,", "weight,confidence,").replace(",p", ",0.8,p"))
    researcher.carry_out(study, "reliability")
    assert "1 map in 2 dimensions to 73 weighted answers" in read_methods(researcher, study)


SETS = [(a, b, c) for a in range(8) for b in range(a) for c in range(b)]


def write_rows(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize("weight", [1, 3])
@pytest.mark.parametrize("header", ["target,closer,farther", "item1,item2,odd"])
def test_answers_to_tied_queries_are_counted_in_the_text_and_on_the_page(researcher, site, header, weight):
    # Each of five queries gets a second answer that contradicts its first.
    rows = [*SETS, *((a, c, b) for a, b, c in SETS[:5])]
    if header.endswith("odd"):
        rows = [(*row, row[2]) for row in rows]
        header = "item1,item2,item3,odd"
    study = researcher.import_table(write_rows(f"{header},weight", [(*row, weight) for row in rows]))
    run = researcher.carry_out(study, "tste")
    text, page = read_methods(researcher, study), site.get(f"/runs/{run['id']}/").text
    assert f"We imported {61 * weight} existing" in text
    assert ("to 51 queries with" if weight == 1 else "to 51 queries (combined from 153 answers)") in text
    assert f"The fit left out {10 * weight} answers to queries that ended in a tie." in text
    assert f"The fit leaves out {10 * weight} answers to queries that ended in a tie." in page


@pytest.mark.parametrize("weight", [1, 2])
def test_each_condition_counts_its_own_ties(researcher, weight):
    rows = [
        (*items, 0.5 if number < n_ties else 0.9, name, weight)
        for name, n_ties in (("day", 4), ("night", 0))
        for number, items in enumerate(SETS)
    ]
    study = researcher.import_table(write_rows("target,closer,farther,confidence,condition,weight", rows))
    for name in ("day", "night"):
        researcher.carry_out(study, "tste", condition=name, answers="single")
    day, night = read_methods(researcher, study).split("In the condition")[1:]
    assert f"The fit left out {4 * weight} tied answers." in day
    assert "left out" not in night


def test_the_text_of_a_fit_of_a_file_counts_what_it_left_out():
    answers = pd.DataFrame(SETS, columns=["target", "closer", "farther"]).assign(confidence=0.9)
    answers.loc[:3, "confidence"], answers.loc[4:5, "confidence"] = 0.5, None
    choices, confidences = (tercet.fit(answers, method).report["methods_text"] for method in ("tste", "tspte"))
    assert "to 52 triplets" in choices
    assert "The fit left out 4 tied answers." in choices
    assert "to 54 triplets" in confidences
    assert "The fit left out 2 answers without a confidence." in confidences


def test_it_says_how_answers_were_combined_and_fitted_only_if_they_were(researcher):
    study = researcher.import_table(write_rows("item1,item2,item3,odd", [(*row, row[2]) for row in SETS]))
    claims = ["were combined", "as two triplets", "as one choice"]

    def find_claims():
        text = read_methods(researcher, study)
        return [claim for claim in claims if claim in text]

    assert find_claims() == []
    researcher.carry_out(study, "sparse", dimensions=3)
    assert find_claims() == []
    researcher.report(study, "sparse")
    assert find_claims() == ["as one choice"]
    researcher.carry_out(study, "tste")
    assert find_claims() == claims


def test_a_study_without_answers_is_described_as_a_plan(researcher):
    study = researcher.launch(trials_per_annotator=2)
    assert read_methods(researcher, study).startswith("[Nobody has answered yet")
    Volunteer(study).finish()
    assert read_methods(researcher, study).startswith("Participants saw")


def test_the_text_of_a_fit_says_that_conditions_were_pooled():
    answers = pd.DataFrame(SETS, columns=["target", "closer", "farther"]).assign(condition=["day", "night"] * 28)
    assert "from 2 conditions were fitted together" in tercet.fit(answers, pool=True).report["methods_text"]
