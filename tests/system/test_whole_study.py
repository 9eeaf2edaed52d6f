"""The study of Mojsilovic and Ukkonen (2019) from upload to map, with simulated annotators over HTTP."""

import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

from tests.files import draw, parse_csv
from tests.requirements import require_data
from tests.system.server import finish_run, wait_until

HOLD_SECONDS = 8
# The last 30 come once the dropouts' holds have expired, and find places as long as any are open.
FIRST_WAVE = ["careful", "guesser", "careful", "dropout", "careful"] * 10
SECOND_WAVE = ["careful"] * 30


def take_part(server, positions, number, habit):
    """Return the answers that the server acknowledged, by trial."""
    rng = np.random.default_rng(number)
    patience = rng.choice([4, 30, 60]) if habit == "dropout" else np.inf
    acknowledged = {}
    with server.connect() as client:
        state = client.post("studies/cars/annotators/", json={"consent": True}).raise_for_status().json()
        client.headers["Authorization"] = f"Bearer {state['token']}"
        while not state["done"] and len(acknowledged) < patience:
            answers = []
            for trial in state["trials"][: rng.integers(1, 4)]:
                target = positions[trial["target"]["id"]]
                left, right = (1 + ((target - positions[trial[side]["id"]]) ** 2).sum() for side in ("left", "right"))
                leaning = rng.integers(-5, 6) if habit == "guesser" else rng.normal(10 * left / (left + right) - 5, 1)
                slider = int(np.clip(round(leaning), -5, 5))
                answers.append({"trial": trial["id"], "slider": slider, "response_ms": 900, "touched": True})
            state = client.post("answers/", json={"answers": answers}).raise_for_status().json()
            assert state["rejected"] == []
            acknowledged |= {answer["trial"]: answer["slider"] for answer in answers}
    return acknowledged


def list_failures(answers, known):
    right = Counter()
    for row in answers:
        if row["kind"] == "calibration":
            right[row["annotator"]] += int(row["slider"]) * (1 if row["right"] == known[row["target"]] else -1) > 0
    finished = Counter(row["annotator"] for row in answers if row["kind"] == "calibration")
    return {annotator for annotator in finished if finished[annotator] < 11 or right[annotator] < 9}


def compute_medians(answers):
    leanings = defaultdict(list)
    for row in answers:
        if row["kind"] == "ordinary" and row["excluded"] == "false":
            first, second = sorted([row["left"], row["right"]])
            leanings[row["target"], first, second].append(int(row["slider"]) * (1 if row["right"] == first else -1))
    return {query: (statistics.median(values), len(values)) for query, values in leanings.items()}


def read_medians(triplets):
    return {
        (row["target"], *sorted([row["closer"], row["farther"]])): (
            round(10 * float(row["confidence"]) - 5, 1) * (1 if row["closer"] < row["farther"] else -1),
            int(row["n_answers"]),
        )
        for row in triplets
    }


def score_unseen(found, truth, asked):
    seen = {frozenset(query) for query in asked}
    unseen = [query for query in permutations(truth, 3) if query[1] < query[2] and frozenset(query) not in seen]

    def order(positions):
        points = np.array([[positions[name] for name in query] for query in unseen])
        return np.linalg.norm(points[:, 0] - points[:, 1], axis=1) < np.linalg.norm(points[:, 0] - points[:, 2], axis=1)

    return (order(found) == order(truth)).mean()


@pytest.mark.parametrize("images", ["cars", pytest.param("drawn", marks=pytest.mark.database)])
def test_eighty_annotators_fill_1600_queries_and_the_map_is_right(server, images):
    if images == "cars":
        files = [(path.name, path.read_bytes()) for path in require_data("cars/images").iterdir()]
    else:
        files = [(f"{number}.png", draw(number)) for number in range(60)]
    researcher = server.start(TERCET_HOLD_SECONDS=str(HOLD_SECONDS)).add_researcher()
    design = {"n_queries": 1600, "answers_per_query": 5, "trials_per_annotator": 150}
    researcher.post("studies/", json={"title": "Cars", "slug": "cars", **design}).raise_for_status()
    items = researcher.post("studies/cars/items/", files=[("files", file) for file in files]).json()["items"]
    names = {item["id"]: item["name"] for item in items}
    positions = dict(zip(names, np.random.default_rng(0).normal(size=(60, 2)), strict=True))
    calibration = []
    for target in list(names)[:11]:
        ranked = sorted(names, key=lambda other: np.linalg.norm(positions[other] - positions[target]))
        calibration.append({"target": target, "closer": ranked[1], "farther": ranked[-1]})
    researcher.put("studies/cars/calibration/", json=calibration).raise_for_status()
    researcher.post("studies/cars/launch/").raise_for_status()

    def arrive(wave, first_number):
        with ThreadPoolExecutor(10) as pool:
            return list(pool.map(lambda person: take_part(server, positions, *person), enumerate(wave, first_number)))

    sessions = arrive(FIRST_WAVE, 0)
    time.sleep(HOLD_SECONDS)
    sessions += arrive(SECOND_WAVE, len(FIRST_WAVE))

    answers = parse_csv(researcher.get("studies/cars/answers.csv").content)
    acknowledged = sorted(answer for session in sessions for answer in session.items())
    assert sorted((int(row["trial"]), int(row["slider"])) for row in answers) == acknowledged

    failures = list_failures(answers, {names[row["target"]]: names[row["closer"]] for row in calibration})
    assert {row["annotator"] for row in answers if row["excluded"] == "true"} == failures
    assert len(failures) >= 10

    medians = compute_medians(answers)
    assert read_medians(parse_csv(researcher.get("studies/cars/triplets.csv").content)) == medians
    assert Counter(count for _, count in medians.values()) == {5: 1600}
    assert set(Counter(target for target, *_ in medians).values()) == {26, 27}

    run = finish_run(researcher, researcher.post("studies/cars/runs/", json={"method": "tspte"}).json()["id"])
    rows = parse_csv(researcher.get(f"runs/{run['id']}/map.csv").content)
    found = {row["item"]: (float(row["x1"]), float(row["x2"])) for row in rows}
    agreement = score_unseen(found, {names[item]: position for item, position in positions.items()}, medians)
    print(f"{len(answers)} answers, {len(failures)} excluded, {agreement:.3f} of unseen triplets right")
    assert agreement >= 0.9

    def list_current_refreshes():
        runs = [run for run in researcher.get("studies/cars/runs/").json() if run["automatic"]]
        return runs[0]["status"] == "done" and not runs[0]["out_of_date"] and runs

    (refresh,) = wait_until(list_current_refreshes)
    assert refresh["summary"]["n_answers"] == 8000
    assert "Traceback" not in server.output
