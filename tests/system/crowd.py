"""Simulated annotators who keep answering over HTTP, and send again whatever got no reply, as the task page does."""

import json
import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.files import draw, parse_csv
from tests.people import judge_by_id, make_answer
from tests.system.server import PLAIN_HTTP, wait_until

N_PEOPLE = 12
QUOTA = 2


def launch_study(researcher, n_queries=20_000, **settings):
    design = {"n_queries": n_queries, "answers_per_query": QUOTA, "trials_per_annotator": 100_000} | settings
    researcher.post("studies/", json={"title": "Load", "slug": "load", **design}).raise_for_status()
    researcher.post("studies/load/items/", files=[("files", (f"{n}.png", draw(n))) for n in range(40)])
    researcher.put("studies/load/calibration/", json=[]).raise_for_status()
    researcher.post("studies/load/launch/").raise_for_status()
    return researcher


class Crowd:
    def __init__(self, *servers, is_unreliable=False, pause=0.05):
        self.servers, self.is_unreliable, self.pause = servers, is_unreliable, pause
        self.acknowledged, self.statuses, self.tokens = {}, Counter(), []
        self._leaving = threading.Event()
        self._has_failed = False

    def __enter__(self):
        self._pool = ThreadPoolExecutor(N_PEOPLE)
        self._people = [self._pool.submit(self._take_part, number) for number in range(N_PEOPLE)]
        return self

    def __exit__(self, fault, *_):
        self._has_failed = bool(fault)
        self._leaving.set()
        self._pool.shutdown()
        for person in [] if fault else self._people:
            person.result()

    def wait_for(self, n_more):
        goal = len(self.acknowledged) + n_more
        wait_until(lambda: len(self.acknowledged) >= goal)

    def wait_for_failures(self, status):
        wait_until(lambda: self.statuses[status] >= N_PEOPLE)

    def assert_all_stored_once(self, researcher):
        rows = parse_csv(researcher.get("studies/load/answers.csv").content)
        assert sorted((int(row["trial"]), int(row["slider"])) for row in rows) == sorted(self.acknowledged.items())
        assert len(researcher.get("studies/load/annotators/").json()) == N_PEOPLE
        shown = "SELECT query_id FROM crowd_trial UNION ALL SELECT query_id FROM crowd_answer"
        counts = f"SELECT query_id, count(*) AS n FROM ({shown}) AS shown GROUP BY query_id"
        given = f"SELECT places_taken, coalesce(n, 0) FROM crowd_query LEFT JOIN ({counts}) AS counts ON query_id = id"
        assert all(places == n_trials <= QUOTA for places, n_trials in self.servers[0].query(given))
        assert self.statuses.keys() <= {0, 200, 201, 503}

    def _take_part(self, number):
        chance = random.Random(number)
        with httpx.Client(timeout=25, **PLAIN_HTTP) as client:
            joining = {"consent": True, "external_id": f"PANELIST{number}", "join_key": f"{number:016}"}
            state = self._post(client, chance, "studies/load/annotators/", joining)
            self.tokens.append(state["token"])
            client.headers["Authorization"] = f"Bearer {state['token']}"
            while state["trials"] and not self._leaving.wait(self.pause):
                answer = make_answer(state["trials"][0], judge_by_id(state["trials"][0]))
                state = self._post(client, chance, "answers/", {"answers": [answer]})
                assert state["rejected"] == []
                self.acknowledged[answer["trial"]] = answer["slider"]

    def _post(self, client, chance, route, body):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and not self._has_failed:
            server = chance.choice(self.servers)
            for _ in range(chance.randrange(3) if self.is_unreliable else 0):
                self._send_and_hang_up(server, client, route, body, n_lost_bytes=chance.choice([0, 0, 9]))
            try:
                reply = client.post(f"{server.url}/api/v1/{route}", json=body)
            except httpx.TransportError:
                reply = httpx.Response(0)
            self.statuses[reply.status_code] += 1
            if reply.is_success:
                return reply.json()
            time.sleep(0.2)
        raise AssertionError(f"the site did not recover: {self.statuses}")

    def _send_and_hang_up(self, server, client, route, body, n_lost_bytes):
        text = json.dumps(body)
        request = (
            f"POST /api/v1/{route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"Authorization: {client.headers.get('Authorization', '')}\r\nContent-Length: {len(text)}\r\n\r\n{text}"
        )
        with socket.create_connection(("127.0.0.1", server.port)) as line:
            line.sendall(request[: len(request) - n_lost_bytes].encode())
            time.sleep(0.002)
