"""An installation that uses every table, and everything that can be downloaded from it."""

import hashlib

from tests.files import draw
from tests.people import follow_instructions, make_answer
from tests.system.server import finish_run, wait_until

STUDY_FILES = ["triplets.csv", "single_answers.csv", "answers.csv", "annotators.csv", "items.csv", "triplets.npy"]
STUDY_FILES += ["map.csv", "changes/", "consent-versions/"]
FILLED = ("cats", "imported", "adaptive")
# Their wording may change from one release to the next.
WORDED_FILES = ["methods.txt", "archive.zip"]


def fill(server, researcher):
    """Return how one of the people joined."""
    settings = {"title": "Çats 猫", "slug": "cats", "n_queries": 150, "answers_per_query": 3, "hourly_pay": "12.35"}
    settings |= {
        "n_repeats": 2,
        "n_attention_checks": 1,
        "texts": {"practice_question": "Welcher?", "duration": "{n} Min."},
    }
    researcher.post("studies/", json=settings).raise_for_status()
    researcher.post("studies/cats/items/", files=[("files", (f"é {n}.png", draw(n))) for n in range(10)])
    labels = "name,weight,age\n" + "".join(f"é {n}.png,{n / 3},{n % 2}\n" for n in range(10))
    researcher.post("studies/cats/labels/", files={"file": ("labels.csv", labels.encode())}).raise_for_status()
    researcher.post("studies/cats/launch/").raise_for_status()
    people = [take_part(server, f"P{number}") for number in range(5)]
    researcher.patch("studies/cats/annotators/2/", json={"override": "exclude"}).raise_for_status()
    researcher.post("withdrawals/", json={"receipt": people[2]["receipt"]}).raise_for_status()

    researcher.post("studies/", json={"title": "Imported", "slug": "imported"}).raise_for_status()
    rows = [f"{a},{b},{c},0.{5 + (a + c) % 5}1" for a in range(7) for b in range(a) for c in range(b)]
    table = "\n".join(["target,closer,farther,confidence", *rows]).encode()
    researcher.post("studies/imported/import/", files={"file": ("t.csv", table)}).raise_for_status()
    place_new_items(researcher)
    researcher.post(
        "studies/", json={"title": "Adaptive", "slug": "adaptive", "design": "adaptive", "answer_budget": 900}
    )
    researcher.post("studies/adaptive/items/", files=[("files", (f"{n}.png", draw(n))) for n in range(8)])
    researcher.post("studies/adaptive/launch/").raise_for_status()
    for number in range(2):
        take_part(server, f"P{number}", "adaptive")
        wait_until(lambda: has_current_map(researcher, "adaptive"))
    mixture = researcher.post("studies/cats/runs/", json={"method": "mixture", "maps": 2}).json()
    for run in [mixture, *researcher.post("studies/cats/runs/standard/").json()]:
        assert finish_run(researcher, run["id"])["status"] == "done"
    for slug in ("cats", "imported"):
        wait_until(lambda slug=slug: has_current_map(researcher, slug))
    wait_until(lambda: has_renewed(researcher, "imported"))
    return people[0]


def place_new_items(researcher):
    def send(route, numbers):
        table = "name,size,square\n" + "".join(f"{n},{n / 2},{n**2 % 11}\n" for n in numbers)
        return researcher.post(f"studies/imported/{route}/", files={"file": ("sizes.csv", table.encode())})

    send("features", range(7)).raise_for_status()
    run = researcher.post("studies/imported/runs/", json={}).json()
    assert finish_run(researcher, run["id"])["status"] == "done"
    send("new-items", range(7, 9)).raise_for_status()


def take_part(server, person, slug="cats"):
    with server.connect() as client:
        body = {"consent": True, "external_id": person}
        joined = state = client.post(f"studies/{slug}/annotators/", json=body).json()
        client.headers["Authorization"] = f"Bearer {joined['token']}"
        while state["trials"]:
            answers = [make_answer(trial, answer_rightly(trial)) for trial in state["trials"]]
            state = client.post("answers/", json={"answers": answers}).json()
    return joined


def answer_rightly(trial):
    same = [steps for side, steps in (("left", -5), ("right", 5)) if trial[side] == trial["target"]]
    return same[0] if same else follow_instructions(trial)


def has_current_map(researcher, slug):
    runs = [run for run in researcher.get(f"studies/{slug}/runs/").json() if run["automatic"]]
    return runs and runs[0]["status"] == "done" and not runs[0]["out_of_date"]


def has_renewed(researcher, slug):
    """A closed study starts runs of its own, which would otherwise end while it is being compared."""
    runs = researcher.get(f"studies/{slug}/runs/").json()
    is_busy = any(run["status"] in ("queued", "running") for run in runs)
    return not is_busy and any(run["self_started"] and run["uses_features"] for run in runs)


def download_all(researcher, names=(*STUDY_FILES, *WORDED_FILES)):
    # The oldest recording has no adaptive study.
    slugs = [study["slug"] for study in researcher.get("studies/").json() if study["slug"] in FILLED]
    routes = [f"studies/{slug}/{name}" for slug in slugs for name in names]
    routes.append("studies/cats/payments.csv")
    files = {"distances": ["distances.csv"], "annotators": [], "trust": []}
    for run in researcher.get("studies/cats/runs/").json():
        routes += [f"runs/{run['id']}/{name}" for name in files.get(run["method"], ["map.csv"])]
        routes += [f"runs/{run['id']}/preferences.csv"] * ("preferences" in run["summary"])
    for run in researcher.get("studies/imported/runs/").json():
        if run["uses_features"] and not (run["automatic"] or run["self_started"]):
            routes += ["studies/imported/features.csv", f"runs/{run['id']}/new-items.csv"]
    downloads = {route: researcher.get(route).raise_for_status().content for route in routes}
    for item in researcher.get("studies/cats/items/").json()["items"]:
        image = researcher.get(researcher.base_url.join(item["url"])).raise_for_status().content
        downloads[item["name"]] = hashlib.sha256(image).hexdigest().encode()
    return downloads
