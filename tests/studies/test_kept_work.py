"""Nothing that a researcher set up changes or disappears unless they were told."""

import pytest

from crowd.analysis.closing import close_finished_studies
from tests.people import Volunteer, name_queries, route

LIST = "left,right,target\n1,2,0\n0,1,3\n2,3,1\n"


def list_queries(study):
    return [target for target, _, _ in name_queries(study, kind="ordinary")]


def test_an_own_list_and_the_answers_per_query_outlast_other_designs(researcher, site):
    study = researcher.draft(4, answers_per_query=7)
    researcher.send_table(study, "queries/", LIST)
    for name, answers in [("adaptive", 1), ("tree", 7), ("adaptive", 1), ("balanced", 7)]:
        assert researcher.patch(route(study), {"design": name}).json()["answers_per_query"] == answers
    assert "Your own list of 3 queries is not in use" in site.get(f"/studies/{study.slug}/launch/").text
    site.post(f"/studies/{study.slug}/design/", {"design": "own"})
    shown = site.get(f"/studies/{study.slug}/launch/").context["first_queries"]
    assert [pictures[0].item.name for pictures in shown] == ["0.png", "3.png", "1.png"]
    assert researcher.post(route(study, "launch/")).json()["n_queries"] == 3


def test_another_design_launches_without_the_unused_list(researcher):
    study = researcher.draft(4, n_queries=8)
    researcher.send_table(study, "queries/", LIST)
    researcher.patch(route(study), {"design": "balanced"})
    researcher.post(route(study, "launch/"))
    assert len(list_queries(study)) == 8


def test_removing_an_image_that_queries_show_asks_first(researcher, site):
    study = researcher.draft(5)
    ids = dict(study.items.values_list("name", "id"))
    researcher.send_table(study, "queries/", LIST)
    known = {"target": ids["0.png"], "closer": ids["0.png"], "farther": ids["1.png"]}
    researcher.put(route(study, "calibration/"), [known])
    url = f"/studies/{study.slug}/images/remove/"
    assert site.post(url, {"item": ids["4.png"]}).status_code == 302
    assert "1 calibration query and 2 queries of your own list" in site.post(url, {"item": ids["0.png"]}).text
    assert (study.items.count(), study.queries.count()) == (4, 4)
    assert "No calibration query is left" in site.post(url, {"item": ids["0.png"], "confirmed": ""}, follow=True).text
    assert researcher.post(route(study, "launch/")).json()["n_calibration"] == 6


class Tab:
    """A settings page that stays open, and sends all its fields as a browser does."""

    def __init__(self, site, study, name):
        self.site, self.url = site, f"/studies/{study.slug}/{name}/"
        self.form = site.get(self.url).context["form"]

    def save(self, **typed):
        values = {field.name: field.value() for field in self.form if not field.field.disabled} | typed
        sent = {name: str("" if value is None else value).replace("\n", "\r\n") for name, value in values.items()}
        reply = self.site.post(self.url, sent | {"shown": self.form.shown})
        if reply.status_code == 200:
            self.form = reply.context.get("form")
        return reply


@pytest.mark.parametrize(
    ("page", "theirs", "mine"),
    [
        ("consent", {"consent": "New\nwording"}, {"debrief": "Thanks"}),
        ("settings", {"title": "Lutes"}, {"trials_per_annotator": 9}),
        ("quality", {"screens_out": True}, {"n_repeats": 3}),
        ("stopping", {"answer_budget": 50}, {"closes_when_flat": True}),
        ("training", {"comprehension_options": ["A", "B"]}, {"has_practice": True}),
        ("texts", {"texts": {"stop": "Halt"}}, {"language": "de"}),
        ("panel", {"exits": {"completed": "AB1"}}, {"id_parameter": "pid"}),
    ],
)
def test_an_older_tab_saves_only_what_was_edited_in_it(researcher, site, page, theirs, mine):
    tab = Tab(site, study := researcher.draft(), page)
    researcher.patch(route(study), theirs)
    assert tab.save(**mine).status_code == 302
    assert researcher.get(route(study)).json().items() >= (theirs | mine).items()


def test_two_edits_of_one_field_give_a_warning_and_then_a_choice(researcher, site):
    study = researcher.launch()
    first, second = Tab(site, study, "consent"), Tab(site, study, "consent")
    first.save(consent="Hers", contact="Ann")
    assert "“Hers” → “His”" in second.save(consent="His").text
    assert researcher.get(route(study)).json()["consent"] == "Hers"
    assert second.save().status_code == 302
    assert list(study.consent_versions.order_by("number").values_list("consent", "contact"))[1:] == [
        ("Hers", "Ann"),
        ("His", "Ann"),
    ]


def test_an_edit_that_a_launch_overtook_is_not_called_saved(researcher, site):
    tab = Tab(site, study := researcher.draft(3), "settings")
    researcher.post(route(study, "launch/"))
    assert list(tab.save(question="Which?", title="Lutes").context["form"].errors) == ["question"]
    assert tab.save().status_code == 302
    assert researcher.get(route(study)).json()["title"] == "Lutes"


def test_the_log_quotes_the_sentences_that_changed_and_the_version(researcher):
    start = "This is a long text. " * 20
    study = researcher.launch(consent=f"{start}We keep it 5 years. Ask us. Bye.")
    researcher.patch(route(study), {"consent": f"{start}We keep it 10 years. Ask us. Or call. Bye."})
    assert researcher.get(route(study, "changes/")).json()[-1]["description"] == (
        "Consent: “We keep it 5 years.” → “We keep it 10 years.”\nadded “Or call.” (consent version 2)"
    )


def read_limit(researcher, study):
    close_finished_studies()
    fields = researcher.get(route(study)).json()
    return fields["state"], fields["answer_budget"]


def test_a_budget_asks_before_it_closes_and_before_it_goes(researcher, site):
    study = researcher.launch(trials_per_annotator=5)
    Volunteer(study).finish()
    assert "It has 5 answers so far" in Tab(site, study, "stopping").save(answer_budget=3).text
    assert read_limit(researcher, study) == ("open", None)
    Tab(site, study, "stopping").save(answer_budget=3, confirmed="")
    assert read_limit(researcher, study) == ("closed", 3)
    url = f"/studies/{study.slug}/state/"
    assert "Reopen without the limit?" in site.post(url, {"state": "open"}).text
    assert read_limit(researcher, study) == ("closed", 3)
    site.post(url, {"state": "open", "confirmed": ""})
    assert read_limit(researcher, study) == ("open", None)
    assert study.changes.filter(description="Answer budget: 3 → none", author="owner").exists()


@pytest.mark.parametrize(("budget", "state"), [(4, "closed"), (9, "open")])
def test_reopening_keeps_a_budget_that_was_changed(researcher, budget, state):
    study = researcher.launch(trials_per_annotator=5, answer_budget=3)
    Volunteer(study).finish()
    close_finished_studies()
    researcher.patch(route(study), {"answer_budget": budget})
    researcher.post(route(study, "reopen/"))
    assert read_limit(researcher, study) == (state, budget)
