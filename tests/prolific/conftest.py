import re

import pytest

from crowd.models import ProlificAccount, Study
from crowd.prolific.following import follow_recruitments
from crowd.prolific.sending import carry_out_payouts
from tests.people import Volunteer, judge_by_id
from tests.prolific.stand_in import TOKEN, Prolific

OFFER = {"n_places": 4, "minutes": 2, "reward": "0.30", "description": "Compare <guitars>."}


class Lab:
    """A researcher's study on the stand-in. It takes four people, with six answers each."""

    def __init__(self, site, researcher, prolific, wait):
        self.site, self.researcher, self.prolific, self._wait = site, researcher, prolific, wait

    def launch(self, **settings):
        design = {"n_queries": 12, "answers_per_query": 2, "trials_per_annotator": 6} | settings
        self.study = self.researcher.launch(panel="prolific", exits={"completed": "DONE"}, **design)
        return self

    def get(self, tail, client=None):
        return read_words((client or self.site).get(f"/studies/{self.study.slug}/{tail}", follow=True))

    def post(self, tail, client=None, **fields):
        return read_words((client or self.site).post(f"/studies/{self.study.slug}/{tail}", fields, follow=True))

    def create_draft(self, **changes):
        project = ProlificAccount.objects.get(user=self.researcher.user).projects[0]["id"]
        page = self.post("prolific/", **{"project": project, **OFFER, **changes})
        self.study = Study.objects.get(pk=self.study.pk)
        return page

    def publish(self, **changes):
        self.create_draft(**changes)
        self.prolific.publish()
        self.pass_time()
        return self

    def arrive(self):
        participant, _ = self.prolific.send()
        return participant, Volunteer(self.study, external_id=participant)

    def take_part(self):
        participant, person = self.arrive()
        self.prolific.submit(participant, person.finish(judge_by_id).state["exit"]["code"])
        return participant

    def pass_time(self, seconds=40):
        """One round of what the server does by itself."""
        self._wait(seconds=seconds)
        follow_recruitments()
        carry_out_payouts()

    def review(self, **bonuses):
        """Return the page's words, and a function that presses its button."""
        address = f"/studies/{self.study.slug}/payments/prolific/"
        page = self.site.get(address, bonuses, follow=True)
        form = {"confirmed": "", "seen": page.context.get("seen", "")}
        return read_words(page), lambda client=self.site: read_words(
            client.post(address, form, query_params=bonuses, follow=True)
        )

    def pay(self, **bonuses):
        self.review(**bonuses)[1]()
        self.pass_time()


def read_words(reply):
    return " ".join(re.sub(r"<[^>]*>", " ", reply.text).split())


@pytest.fixture
def prolific(settings):
    with Prolific() as stand_in:
        settings.PROLIFIC_URL = stand_in.url
        yield stand_in


@pytest.fixture
def connected(site, researcher, prolific, wait, settings):
    # Nothing listens on this port, so the check of the address fails at once.
    settings.PUBLIC_URL = "https://127.0.0.1:1"
    site.post("/account/prolific/", {"token": TOKEN})
    return Lab(site, researcher, prolific, wait)


@pytest.fixture
def lab(connected):
    return connected.launch().publish()
