"""A stand-in for Prolific's API on loopback, written from its OpenAPI reference. Its participants are simulated.

Where the reference is silent, it takes the harder case: pages are short, and the one after the last is not found.
"""

import json
import re
import secrets
import threading
from collections import Counter
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-token-with-every-right"
LABS = [("Lab", "GBP"), ("Grant", "USD")]
MAX_PAGE_SIZE = 20
FEE = Decimal(1) / 3
STUDY_FIELDS = {
    *["name", "internal_name", "description", "external_study_url", "prolific_id_option", "completion_codes"],
    *["total_available_places", "estimated_completion_time", "maximum_allowed_time", "reward", "project", "filters"],
    *["device_compatibility", "peripheral_requirements", "study_labels", "metadata"],
}
CODE_TYPES = {"COMPLETED", "FAILED_ATTENTION_CHECK", "INCOMPATIBLE_DEVICE", "NO_CONSENT", "OTHER", "FIXED_SCREENOUT"}
# With the fields that each requires.
ACTIONS = {
    "AUTOMATICALLY_APPROVE": set(),
    "MANUALLY_REVIEW": set(),
    "REQUEST_RETURN": {"return_reason"},
    "FIXED_SCREEN_OUT_PAYMENT": {"fixed_screen_out_reward", "slots"},
}
TRANSITIONS = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("ACTIVE", "STOP"): "COMPLETED",
    ("PAUSED", "START"): "ACTIVE",
    ("PAUSED", "STOP"): "COMPLETED",
}
ROUTES = {
    "GET users/me/": "read_user",
    "GET workspaces/": "list_workspaces",
    "GET workspaces/(\\w+)/balance/": "read_balance",
    "GET workspaces/(\\w+)/projects/": "list_projects",
    "GET projects/(\\w+)/studies/": "list_studies",
    "POST studies/": "create_study",
    "GET studies/(\\w+)/": "read_study",
    "PATCH studies/(\\w+)/": "update_study",
    "POST studies/(\\w+)/transition/": "move_study",
    "GET submissions/": "list_submissions",
    "GET submissions/(\\w+)/": "read_submission",
    "POST submissions/(\\w+)/transition/": "move_submission",
    "POST submissions/bonus-payments/": "set_up_bonuses",
    "POST bulk-bonus-payments/(\\w+)/pay/": "pay_bonuses",
}


class ErrorReply(Exception):
    def __init__(self, status, detail):
        self.status = status
        self.body = {"error": {"status": status, "error_code": 140_000, "title": "Error", "detail": detail}}


def require(condition, field, complaint):
    if not condition:
        raise ErrorReply(400, {field: [complaint]})


def find(table, key):
    if key not in table:
        raise ErrorReply(404, "Not found.")
    return table[key]


def make_id():
    return secrets.token_hex(12)


def cut_page(rows, query):
    size, number = min(int(query.get("page_size", 20)), MAX_PAGE_SIZE), int(query.get("page", 1))
    if number > 1 and not rows[(number - 1) * size :]:
        raise ErrorReply(404, "Invalid page.")
    return {"results": rows[(number - 1) * size : number * size]}


class Prolific:
    def __init__(self):
        self.workspaces = {make_id(): {"title": title, "currency": code, "project": make_id()} for title, code in LABS}
        self.studies, self.submissions, self.bulk_bonuses = {}, {}, {}
        self.balance = 1_000_000
        # What each participant has been paid, in cents.
        self.rewards, self.bonuses = Counter(), Counter()
        # Bonuses show only "in the following minutes": here, once `settle` is called, unless it `settles_at_once`.
        self.settles_at_once, self._unsettled = True, []
        self.calls, self._faults = Counter(), {}
        self.is_hanging, self.wakes = threading.Event(), threading.Event()
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (Handler,), {"prolific": self}))
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.wakes.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, route, how, times=1):
        """Before acting it can `refuse`, `throttle` or `drop`, and afterwards `lose` the reply, `crash` or `hang`."""
        self._faults[route] = [how] * times

    # What a researcher and participants do on Prolific's own pages.

    @property
    def study(self):
        (study,) = self.studies.values()
        return study

    def publish(self):
        self.move_study(self.study["id"], action="PUBLISH")

    def send(self):
        """Return a new participant's id, and their link."""
        taken = [one for one in self.submissions.values() if one["status"] in ("ACTIVE", "AWAITING REVIEW", "APPROVED")]
        assert (self.study["status"], len(taken) < self.study["total_available_places"]) == ("ACTIVE", True)
        ids = {"PROLIFIC_PID": make_id(), "STUDY_ID": self.study["id"], "SESSION_ID": make_id()}
        self.submissions[ids["SESSION_ID"]] = {
            "id": ids["SESSION_ID"],
            "participant_id": ids["PROLIFIC_PID"],
            "status": "ACTIVE",
            "started_at": "2027-01-01T12:00:00Z",
            "has_siblings": False,
            "study_code": None,
            "bonus_payments": [],
        }
        return ids["PROLIFIC_PID"], re.sub(r"\{\{%(\w+)%\}\}", lambda m: ids[m[1]], self.study["external_study_url"])

    def find_submission(self, participant):
        return next(one for one in self.submissions.values() if one["participant_id"] == participant)

    def submit(self, participant, code):
        actions = {entry["code"]: entry["actions"][0] for entry in self.study["completion_codes"]}
        submission = self.find_submission(participant)
        submission |= {"status": "AWAITING REVIEW", "study_code": code}
        if share := actions.get(code, {}).get("fixed_screen_out_reward"):
            submission["status"] = "SCREENED OUT"
            self.rewards[participant] += share

    def settle(self):
        with self._lock:
            while self._unsettled:
                submission, cents = self._unsettled.pop()
                submission["bonus_payments"].append(cents)

    # The API.

    def serve(self, method, address, token, body):
        """Return the status and the body, or nothing to hang up."""
        url = urlsplit(address)
        matches = ((re.fullmatch(route, f"{method} {url.path.removeprefix('/api/v1/')}"), route) for route in ROUTES)
        match, name = next(((match, ROUTES[route]) for match, route in matches if match), (None, "unknown"))
        with self._lock:
            self.calls[name] += 1
            fault = self._faults[name].pop() if self._faults.get(name) else None
            try:
                if token != f"Token {TOKEN}":
                    raise ErrorReply(401, "Invalid token.")
                if not match:
                    raise ErrorReply(404, "Not found.")
                if fault in ("refuse", "throttle"):
                    raise ErrorReply(400 if fault == "refuse" else 429, f"Not now, {token}, {make_id()}.")
                if fault == "drop":
                    return None
                reply = getattr(self, name)(*match.groups(), **dict(parse_qsl(url.query)), **body)
            except ErrorReply as error:
                return error.status, error.body
        if fault == "hang":
            self.is_hanging.set()
            self.wakes.wait()
        status = {"create_study": 201, "set_up_bonuses": 201, "pay_bonuses": 202}.get(name, 200)
        return {None: (status, reply), "crash": (502, "Bad gateway")}.get(fault)

    def read_user(self):
        return {"id": "a" * 24, "email": "lab@example.org"}

    def list_workspaces(self):
        return {"results": [{"id": key, "title": one["title"]} for key, one in self.workspaces.items()]}

    def read_balance(self, workspace):
        return {"currency_code": find(self.workspaces, workspace)["currency"], "available_balance": self.balance}

    def list_projects(self, workspace):
        return {"results": [{"id": find(self.workspaces, workspace)["project"], "title": "Maps", "type": "PRIVATE"}]}

    def list_studies(self, project, **query):
        short = ("id", "name", "internal_name", "status", "total_available_places", "reward")
        studies = [{name: one[name] for name in short} for one in self.studies.values() if one["project"] == project]
        return cut_page(studies[::-1], query)

    def create_study(self, **fields):
        self._check_study(fields)
        study = {"id": make_id(), "status": "UNPUBLISHED", **fields}
        self.studies[study["id"]] = study
        return study

    def read_study(self, study):
        return find(self.studies, study)

    def update_study(self, key, **fields):
        study = find(self.studies, key)
        if study["status"] == "UNPUBLISHED":
            self._check_study({name: value for name, value in (study | fields).items() if name not in ("id", "status")})
        else:
            require(fields.keys() <= {"internal_name", "total_available_places"}, "study", "It is published.")
            places = fields.get("total_available_places", study["total_available_places"])
            require(places >= study["total_available_places"], "total_available_places", "It can only increase.")
            if study["status"] == "COMPLETED":
                study["status"] = "ACTIVE"
        study |= fields
        return study

    def move_study(self, key, action):
        study = find(self.studies, key)
        require((study["status"], action) in TRANSITIONS, "action", "This transition is not available.")
        study["status"] = TRANSITIONS[study["status"], action]
        return study

    def list_submissions(self, study, **query):
        find(self.studies, study)
        rows = [dict(submission) for submission in self.submissions.values()]
        for row in rows:
            del row["bonus_payments"]
        return cut_page(rows, query)

    def read_submission(self, key):
        submission = find(self.submissions, key)
        renamed = {"participant": submission["participant_id"], "entered_code": submission["study_code"]}
        return {name: submission[name] for name in ("id", "status", "started_at", "bonus_payments")} | renamed

    def move_submission(self, key, action):
        submission = find(self.submissions, key)
        assert action == "APPROVE", "Tercet rejects nobody"
        if submission["status"] != "APPROVED":
            require(submission["status"] == "AWAITING REVIEW", "action", "This submission cannot be approved.")
            submission["status"] = "APPROVED"
            self.rewards[submission["participant_id"]] += self.study["reward"]
        return self.read_submission(key)

    def set_up_bonuses(self, study_id, csv_bonuses):
        find(self.studies, study_id)
        known = self.submissions | {one["participant_id"]: one for one in self.submissions.values()}
        rows = [line.split(",") for line in csv_bonuses.splitlines()]
        require(0 < len(rows) <= 200, "csv_bonuses", "Send from 1 to 200 lines.")
        for key, amount in rows:
            require(key in known and Decimal(amount) > 0, "csv_bonuses", f"{key} is not valid.")
        bonuses = [(known[key], int(Decimal(amount) * 100)) for key, amount in rows]
        amount = sum(cents for _, cents in bonuses)
        fees, key = round(amount * FEE), make_id()
        self.bulk_bonuses[key] = (bonuses, amount + fees)
        return {"id": key, "study": study_id, "amount": amount, "fees": fees, "vat": 0, "total_amount": amount + fees}

    def pay_bonuses(self, key):
        """It is not idempotent."""
        bonuses, total = find(self.bulk_bonuses, key)
        require(total <= self.balance, "balance", "There are not enough funds.")
        self.balance -= total
        self._unsettled += bonuses
        for submission, cents in bonuses:
            self.bonuses[submission["participant_id"]] += cents
        if self.settles_at_once:
            self.settle()
        return "The bonuses will be paid."

    def _check_study(self, fields):
        require(fields.keys() <= STUDY_FIELDS, "study", "It has an unknown field.")
        require(fields["project"] in [one["project"] for one in self.workspaces.values()], "project", "Not found.")
        require(fields["prolific_id_option"] in ("question", "url_parameters", "not_required"), "option", "Invalid.")
        require(set(fields["device_compatibility"]) <= {"desktop", "tablet", "mobile"}, "devices", "Invalid.")
        require(
            fields["reward"] * 60 >= 600 * fields["estimated_completion_time"], "reward", "It is below the minimum."
        )
        codes = fields["completion_codes"]
        require(0 < len(codes) == len({entry["code"] for entry in codes}), "completion_codes", "Each must be unique.")
        for entry in codes:
            require(entry["code_type"] in CODE_TYPES, "code_type", "Invalid.")
            for action in entry["actions"]:
                require(action.keys() == {"action", *ACTIONS[action["action"]]}, "actions", "Invalid.")
                require(action.get("fixed_screen_out_reward", 0) < fields["reward"], "actions", "Too much.")


class Handler(BaseHTTPRequestHandler):
    prolific = None

    def reply(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if reply := self.prolific.serve(self.command, self.path, self.headers.get("Authorization"), body):
            content = json.dumps(reply[1]).encode()
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            if reply[0] == 429:
                self.send_header("Retry-After", "120")
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = reply

    def log_message(self, *_):
        pass
