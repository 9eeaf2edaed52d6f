"""Simulated users of the JSON API."""

from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from crowd.analysis.execution import execute_run
from crowd.models import Query, Study, Trial
from crowd.models.packing import unpack_floats, unpack_integers
from tercet.tasks import SLIDER
from tercet.tasks.slider import locate
from tests.files import draw, parse_csv


class Researcher(APIClient):
    def __init__(self, user):
        super().__init__()
        self.user = user
        self.credentials(HTTP_AUTHORIZATION=f"Token {user.api_tokens.create(name='tests').key}")

    def draft(self, n_items=0, **fields):
        reply = self.post("/api/v1/studies/", {"title": "Guitars", **fields})
        assert reply.status_code == 201, reply.json()
        study = Study.objects.get(slug=reply.json()["slug"])
        if n_items:
            self.upload(study, {f"{number}.png": draw(number) for number in range(n_items)})
        return study

    def upload(self, study, files, **fields):
        uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
        return self.post(route(study, "items/"), {"files": uploads, **fields}, format="multipart")

    def share(self, study, role):
        colleague = Researcher(type(self.user).objects.create_user(role))
        study.memberships.create(user=colleague.user, role=role)
        return colleague

    def launch(self, n_items=6, calibrated=False, **fields):
        study = self.draft(n_items, **fields)
        if not calibrated:
            self.put(route(study, "calibration/"), [])
        assert self.post(route(study, "launch/")).status_code == 200
        return Study.objects.get(pk=study.pk)

    def download(self, study, name):
        return parse_csv(self.get(route(study, name)).getvalue())

    def send_table(self, study, tail, text, name="table.csv"):
        file = SimpleUploadedFile(name, text.encode() if isinstance(text, str) else text)
        return self.post(route(study, tail), {"file": file}, format="multipart")

    def import_table(self, text, n_items=0, name="table.csv"):
        reply = self.send_table(study := self.draft(n_items), "import/", text, name)
        assert reply.status_code == 201, reply.json()
        return Study.objects.get(pk=study.pk)

    def carry_out(self, study, method="tspte", **parameters):
        """Needs committed rows, since the heartbeat has a connection of its own."""
        reply = self.post(route(study, "runs/"), {"method": method, **parameters})
        assert (reply.status_code, reply.json().get("status")) == (202, "queued"), reply.json()
        execute_run(reply.json()["id"], "worker")
        return self.get(f"/api/v1/runs/{reply.json()['id']}/").json()

    def report(self, study, *kinds):
        reply = self.post(route(study, "reported/"), {"reported": dict.fromkeys(kinds, True)})
        assert reply.status_code == 200, reply.json()

    def list_statuses(self, study):
        return [annotator["status"] for annotator in self.get(route(study, "annotators/")).json()]


class Volunteer(APIClient):
    def __init__(self, study, **body):
        super().__init__()
        self.joined = self.post(route(study, "annotators/"), {"consent": True, **body})
        assert self.joined.status_code in (200, 201), self.joined.json()
        self.state = self.joined.json()
        self.token = self.state["token"]
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {self.token}")

    @property
    def trials(self):
        return self.state["trials"]

    def send(self, *answers):
        reply = self.post("/api/v1/answers/", {"answers": list(answers)})
        if reply.status_code == 200:
            self.state = reply.json()
        return reply

    def answer(self, slider=3):
        trial = self.trials[0]
        return self.send(make_answer(trial, slider(trial) if callable(slider) else slider))

    def withdraw(self):
        return APIClient().post("/api/v1/withdrawals/", {"receipt": self.joined.json()["receipt"]})

    def calibrate(self, n_wrong=0, wrong_slider=-5):
        while self.trials and (query := Trial.objects.get(pk=self.trials[0]["id"]).query).kind == "calibration":
            self.answer(lean_to(query.item_ids[1], wrong_slider if n_wrong > 0 else 5))
            n_wrong -= 1
        return self

    def finish(self, slider=3):
        while self.trials:
            self.send(*(make_answer(trial, slider(trial) if callable(slider) else slider) for trial in self.trials))
        assert self.state["done"]
        return self


def route(study, tail=""):
    return f"/api/v1/studies/{study.slug}/{tail}"


def make_answer(trial, slider=3):
    return {"trial": trial["id"], "slider": slider, "response_ms": 1200, "touched": True}


def lean_to(item_id, steps):
    return lambda trial: steps if trial["right"]["id"] == item_id else -steps


def judge_by_id(trial):
    """Sees the items on a line, in the order of their ids."""
    left, right = (1 + (trial[side]["id"] - trial["target"]["id"]) ** 2 / 9 for side in ("left", "right"))
    return round(10 * left / (left + right) - 5)


def list_sliders(answers, *fields):
    """In the order of the trials, and after `fields` if there are any."""
    rows = answers.order_by("trial").values_list("response", *fields)
    positions = [(*row[1:], locate(SLIDER.read_response(unpack_floats(row[0])))) for row in rows]
    return positions if fields else [position for (position,) in positions]


def list_item_ids(rows):
    """Of queries, trials or answers."""
    return [unpack_integers(items) for items in rows.values_list("items", flat=True)]


def name_queries(study, **selection):
    names = dict(study.items.values_list("id", "name"))
    return [tuple(map(names.get, row)) for row in list_item_ids(study.queries.filter(**selection).order_by("id"))]


def read_response(answer):
    return answer.condition.study.task_spec.read_response(unpack_floats(answer.response))


def list_places(study):
    return sorted(study.queries.filter(kind=Query.Kind.ORDINARY).values_list("quota_used", flat=True))


def follow_instructions(trial):
    return {"left": -5, "right": 5}.get(trial.get("instruction")) or judge_by_id(trial)
