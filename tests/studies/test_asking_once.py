"""The launch page's two designs, and the currency of their costs."""

import pytest

from crowd.models import Collection
from tests.people import Volunteer, route

NUMBERS = ("n_queries", "answers_per_query", "n_shared_queries")


def choose(researcher, site, study, design):
    site.post(f"/studies/{study.slug}/design/", {"design": design})
    shown = researcher.get(route(study)).json()
    return tuple(shown[name] for name in NUMBERS)


def show_cards(site, study):
    return site.get(f"/studies/{study.slug}/launch/").context["cards"]


def test_asking_once_costs_about_a_third_with_its_shared_queries(researcher, site):
    study = researcher.draft(20, hourly_pay=12, expected_exclusions=0)
    median, once = show_cards(site, study)
    assert (median.title, median.budget.n_answers, median.budget.shown_cost) == (
        "The median of five",
        4_000,
        "USD\xa080",
    )
    assert (once.budget.n_answers, once.budget.n_people, once.budget.shown_cost) == (1_200, 12, "USD\xa029")
    assert once.text.startswith("About as good a map, for 36% of the cost. Everyone also answers the same 25 queries")
    assert choose(researcher, site, study, "once") == (None, 1, 25)
    assert show_cards(site, study) == [median, once]
    assert choose(researcher, site, study, "adaptive") == (None, 1, 0)
    assert choose(researcher, site, study, "balanced") == (None, 5, 0)


def test_a_researchers_own_numbers_outlast_a_change_of_design(researcher, site):
    study = researcher.draft(14, task="choice", n_queries=300, answers_per_query=3)
    median, once = show_cards(site, study)
    assert median.title == "The majority of three"
    assert once.text.startswith("Your own number of 300 queries holds here too.")
    assert choose(researcher, site, study, "once") == (300, 1, 25)
    researcher.patch(route(study), {"n_shared_queries": 12})
    assert choose(researcher, site, study, "balanced") == (300, 3, 12)
    assert choose(researcher, site, study, "once") == (300, 1, 12)


def test_an_own_list_of_shared_queries_outlasts_a_change_of_design(researcher, site):
    study = researcher.draft(6, design="once", trials_per_annotator=8)
    rows = [f"{target}.png,{first}.png,5.png" for target in range(5) for first in range(target)]
    researcher.send_table(study, "shared-queries/", "\n".join(["target,first,second", *rows]))
    assert choose(researcher, site, study, "balanced") == (None, 5, 10)
    assert study.queries.filter(kind="shared").count() == 10


@pytest.mark.parametrize(("task", "n_items"), [("slider", 4), ("slider", 10), ("odd_one_out", 16)])
def test_too_few_items_are_not_promised_the_same_map(researcher, site, task, n_items):
    page = site.get(f"/studies/{researcher.draft(n_items, task=task).slug}/launch/").text
    assert f"Your {n_items} images allow too few different queries" in page
    assert 'value="once"' not in page


def test_a_study_that_asks_once_can_be_lengthened_and_copied(researcher):
    study = researcher.launch(14, design="once", trials_per_annotator=8)
    Volunteer(study).finish()
    kinds = [row["kind"] for row in researcher.download(study, "answers.csv")]
    assert (study.collection.n_queries, kinds.count("ordinary"), kinds.count("shared")) == (840, 8, 10)
    assert researcher.patch(route(study), {"answers_per_query": 2}).status_code == 200
    assert researcher.patch(route(study), {"design": "once", "contact": "Me"}).json()["answers_per_query"] == 2
    copy = researcher.post(route(study, "copy/")).json()
    assert tuple(copy[name] for name in NUMBERS) == (None, 1, 10)


def test_amounts_have_the_currency_that_was_given_and_no_other(researcher, site):
    study = researcher.draft(6, hourly_pay=3_600, trials_per_annotator=3)
    pages = f"/studies/{study.slug}/"
    Collection.objects.update(currency="")
    unknown = site.get(f"{pages}launch/")
    assert (unknown.context["budget"].shown_pay, "no currency yet" in unknown.text) == ("115.00", True)
    form = {"hourly_pay": 3_600, "expected_exclusions": 20}
    assert "three letters" in site.post(f"{pages}budget/", form | {"currency": "€"}).text
    assert "SEK\xa0115.00" in site.post(f"{pages}budget/", form | {"currency": "sek"}, follow=True).text

    researcher.post(route(study, "launch/"))
    Volunteer(study, external_id="p1").calibrate().finish()
    assert "SEK\xa0115<" in site.get(pages).text
    assert "three letters" in site.post(f"{pages}budget/", form | {"currency": "€"}).text
    assert "Bonus per answer (EUR)" in site.post(f"{pages}budget/", form | {"currency": "EUR"}, follow=True).text
    bonuses = researcher.get(route(study, "bonuses.txt?per_person=1"))
    assert (bonuses.getvalue().strip(), "bonuses-EUR.txt" in bonuses["Content-Disposition"]) == (b"p1,1.00", True)


@pytest.mark.parametrize(
    ("panel", "currency", "is_said"), [("prolific", "GBP", True), ("prolific", "", False), ("", "GBP", False)]
)
def test_the_methods_text_gives_a_panels_pay_with_its_currency(researcher, panel, currency, is_said):
    study = researcher.launch(panel=panel, exits={"completed": "C1"}, hourly_pay="9.5", currency=currency)
    methods = researcher.get(route(study, "methods.txt")).getvalue().decode()
    assert ("The planned pay was GBP\xa09.50 an hour." in methods, "9.50" in methods) == (is_said, is_said)
