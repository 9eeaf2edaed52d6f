"""Records a result of every kind that a release could compute, from simulated answers.

It needs the repository's history: pytest tests/upgrades/record_results.py
"""

import json
import random
import sqlite3
import zipfile
from contextlib import closing
from itertools import combinations
from pathlib import Path

import pytest

from benchmarks.sites import install
from tests.system.server import finish_run, wait_until

FIRST, SECOND = RELEASES = ("b415a3a", "f228768")
N_ITEMS = 12
N_PEOPLE = 16
PLACES = [(number % 4, number // 4 * 1.4) for number in range(N_ITEMS)]
RUN_FILES = ["map.csv", "distances.csv", "preferences.csv", "dimensions.csv", "maps/", "findings/"]
FIRST_RUNS = [
    {"method": "tste", "dimensions": 3, "answers": "single"},
    {"method": "distances", "estimator": "tree"},
    {"method": "mixture", "maps": 2},
    {"method": "mixture"},
    {"method": "mvte"},
    {"method": "reliability"},
]
SECOND_RUNS = [{"method": name} for name in ("soe", "ckl", "gnmds", "personal", "map_distances", "models")]
SECOND_RUNS += [{"method": "sparse", "dimensions": 8}, {"method": "groups", "by": "training"}]


def locate_recording(release):
    return Path(__file__).parent / f"results-{release}.zip"


def measure(first, second, person):
    """Even people attend to one axis, and odd people to the other."""
    weights = (1, 0.2) if person % 2 else (0.2, 1)
    squares = sum(weight * (a - b) ** 2 for weight, a, b in zip(weights, PLACES[first], PLACES[second], strict=True))
    return squares * random.lognormvariate(0, 0.3)


def answer(trial, numbers, person):
    """The last person answers at random, and too fast."""
    is_careless = person == N_PEOPLE - 1
    reply = {"trial": trial["id"], "response_ms": 150 if is_careless else 1500}
    if "items" in trial:
        shown = [item["id"] for item in trial["items"]]
        pair = min(combinations(shown, 2), key=lambda ids: measure(numbers[ids[0]], numbers[ids[1]], person))
        (odd,) = set(shown) - set(pair)
        return reply | {"choice": random.choice(shown) if is_careless else odd}
    target = numbers[trial["target"]["id"]]
    left, right = (0.1 + measure(target, numbers[trial[side]["id"]], person) for side in ("left", "right"))
    slider = random.randint(-5, 5) if is_careless else round(10 * left / (left + right) - 5)
    return reply | {"slider": slider, "touched": True}


def collect(site, slug, **settings):
    """Return the receipts."""
    site.launch(site.draft(N_ITEMS, slug=slug, trials_per_annotator=70, **settings), calibrates=False)
    items = site.api.get(f"studies/{slug}/items/").json()["items"]
    numbers = {item["id"]: int(item["name"].removesuffix(".jpg")) for item in items}
    receipts = []
    for person in range(N_PEOPLE):
        state = site.post(f"studies/{slug}/annotators/", json={"consent": True})
        receipts.append(state["receipt"])
        headers = {"Authorization": f"Bearer {state['token']}"}
        if "questionnaire" in settings:
            replies = {"training": ["none", "some"][person % 2]}
            state = site.post("questionnaire/", json={"part": "before", "answers": replies}, headers=headers)
        while state["trials"]:
            answers = [answer(trial, numbers, person) for trial in state["trials"]]
            state = site.post("answers/", json={"answers": answers}, headers=headers)
    return receipts


def upload(site, route, name, lines):
    site.post(route, files={"file": (name, "\n".join(lines).encode())})


def analyse(site, slug, requests, **common):
    runs = site.post(f"studies/{slug}/runs/standard/", json=common)
    runs += [site.post(f"studies/{slug}/runs/", json=common | request) for request in requests]
    for run in runs:
        assert finish_run(site.api, run["id"])["status"] == "done", run


def import_answers(site, slug, n_queries):
    lines = ["target,closer,farther,annotator"]
    for number in range(n_queries):
        target, *options = random.sample(range(N_ITEMS), 3)
        closer, farther = sorted(options, key=lambda option: measure(target, option, 0))
        lines.append(f"{target}.jpg,{closer}.jpg,{farther}.jpg,p{number % 5}")
    upload(site, f"studies/{site.draft(0, slug=slug)}/import/", "answers.csv", lines)


def fill_first(site):
    import_answers(site, "imported", 600)
    analyse(site, "imported", [])
    import_answers(site, "few", 20)
    finish_run(site.api, site.post("studies/few/runs/", json={"method": "trust"})["id"])
    collect(site, "adaptive", design="adaptive", n_queries=N_PEOPLE * 70)


def fill_second(site):
    places = [f"{number}.jpg,{x},{y}" for number, (x, y) in enumerate(PLACES)]
    noise = [f"{number}.jpg,{random.random()},{random.random()}" for number in range(N_ITEMS)]
    labels = [f"{number}.jpg,{x},{'ab'[y > 0]}" for number, (x, y) in enumerate(PLACES)]
    upload(site, "studies/slider/labels/", "labels.csv", ["name,width,kind", *labels])
    upload(site, "studies/slider/models/", "places.csv", ["name,x,y", *places])
    upload(site, "studies/slider/models/", "noise.csv", ["name,x,y", *noise])
    analyse(site, "slider", SECOND_RUNS)
    conditions = [{"name": "shape"}, {"name": "colour"}]
    collect(site, "odd", task="odd_one_out", conditions=conditions, n_queries=200, answers_per_query=3)
    analyse(site, "odd", [{"method": "mixture", "maps": 2}, {"method": "personal"}], condition="shape")
    finish_run(site.api, site.post("studies/odd/runs/", json={"method": "groups"})["id"])
    collect(site, "features", uses_features=True, n_queries=400, answers_per_query=3)
    analyse(site, "features", [])


def list_settled_runs(site, slug):
    """Wait for the maps that refresh by themselves."""

    def list_if_settled():
        runs = site.api.get(f"studies/{slug}/runs/").json()
        automatic = [run for run in runs if run["automatic"] and run["method"] != "features"]
        is_busy = any(run["status"] in ("queued", "running") for run in runs)
        return automatic and not is_busy and not any(run["out_of_date"] for run in automatic) and runs

    return wait_until(list_if_settled, 600)


@pytest.mark.parametrize("release", RELEASES)
def test_record(release):
    with install(release) as site, zipfile.ZipFile(locate_recording(release), "x", zipfile.ZIP_DEFLATED) as archive:
        folder = Path(site.environment["TERCET_DATA_DIR"]).parent
        settings = {"n_queries": 400, "answers_per_query": 3, "n_repeats": 10}
        if release == SECOND:
            question = {"name": "training", "text": "Training?", "kind": "choice", "options": ["none", "some"]}
            settings |= {"n_shared_queries": 15, "questionnaire": [question | {"when": "before"}]}
        with site.serve():
            receipts = collect(site, "slider", **settings)
            analyse(site, "slider", FIRST_RUNS)
            fill_first(site)
            if release == SECOND:
                fill_second(site)
            runs = {study["slug"]: list_settled_runs(site, study["slug"]) for study in site.api.get("studies/").json()}
            routes = [f"studies/{slug}/annotators.csv" for slug in runs]
            routes += [f"runs/{run['id']}/{name}" for listed in runs.values() for run in listed for name in RUN_FILES]
            for route in routes:
                if (reply := site.api.get(route)).status_code == 200:
                    archive.writestr(f"downloads/{route.replace('/', '|')}", reply.content)
        # Workers are named after their machine.
        with closing(sqlite3.connect(folder / "data" / "tercet.sqlite3", isolation_level=None)) as database:
            database.executescript("UPDATE crowd_run SET worker = ''; VACUUM")
        site.run("manage.py", "backup", str(folder / "backup.zip"))
        for path in [folder / "backup.zip", folder / "data" / "tercet.sqlite3", *folder.glob("data/images/*/*")]:
            archive.write(path, path.relative_to(folder))
        facts = {"researcher": site.api.headers["Authorization"], "receipts": receipts, "runs": runs}
        archive.writestr("facts.json", json.dumps(facts))
