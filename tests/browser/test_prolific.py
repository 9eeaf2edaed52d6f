"""A paid study from the token to the payment, with the stand-in for Prolific and simulated participants."""

from playwright.sync_api import expect

from crowd.prolific.following import find_recruitment, refresh
from crowd.prolific.sending import carry_out_payouts
from tests.browser.test_every_page import check_pages
from tests.people import Volunteer, judge_by_id, route
from tests.prolific.stand_in import TOKEN, Prolific


def test_from_the_token_to_the_payment(dashboard, researcher, settings):
    page, study = dashboard, researcher.draft(6, n_queries=12, answers_per_query=4, trials_per_annotator=6)
    researcher.put(route(study, "calibration/"), [])
    checker = page.context.new_page()

    def check(name):
        check_pages(checker, {name: page.url})

    with Prolific() as prolific:
        settings.PROLIFIC_URL, settings.PUBLIC_URL = prolific.url, "https://127.0.0.1:1"
        page.goto("/account/")
        page.get_by_label("Prolific token").fill(TOKEN)
        page.get_by_role("button", name="Connect").click()
        page.get_by_label("Project for new drafts").select_option(label="Grant: Maps (USD)")
        page.get_by_role("button", name="Save the project").click()
        check("account")
        page.goto(f"/studies/{study.slug}/launch/")
        page.get_by_role("button", name="Recruit on Prolific").click()
        expect(page.get_by_role("link", name="The server is not ready")).to_be_visible()
        check("launch")
        page.get_by_role("button", name="Launch study").click()
        page.get_by_role("link", name="Create the draft on Prolific").click()
        check("draft")
        page.get_by_label("Pay per person (USD)").fill("0.50")
        page.get_by_role("button", name="Create the draft").dblclick()
        expect(page.get_by_role("link", name="Publish on Prolific")).to_be_visible()

        prolific.publish()
        people = [prolific.send()[0] for _ in range(4)]
        for participant in people[1:]:
            prolific.submit(
                participant, Volunteer(study, external_id=participant).finish(judge_by_id).state["exit"]["code"]
            )
        prolific.submit(people[0], "NOCODE")
        refresh(find_recruitment(study))
        expect(page.get_by_text("Submitted there, with nothing here.")).to_be_visible()
        check("prolific")
        page.get_by_role("button", name="Add 1 place").dblclick()
        expect(page.get_by_text("of 9 places")).to_be_visible()

        page.get_by_role("link", name="Payment").click()
        page.get_by_label("Bonus per approved annotator").fill("0.25")
        page.get_by_role("button", name="Review the payment").click()
        check("pay")
        page.get_by_role("button", name="Pay USD 2.50").dblclick()
        expect(page.get_by_text("6 payments are waiting")).to_be_visible()
        check("payments")
        carry_out_payouts()
        expect(page.get_by_text("Another USD 0.75 was sent")).to_be_visible()
        assert (prolific.rewards, prolific.bonuses) == (dict.fromkeys(people[1:], 50), dict.fromkeys(people[1:], 25))
