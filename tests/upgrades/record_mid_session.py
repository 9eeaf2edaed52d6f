"""Records every kind of study that the first release could make, with simulated people in mid-session.

It needs the repository's history: pytest tests/upgrades/record_mid_session.py
"""

import json
import zipfile
from itertools import combinations
from pathlib import Path

from benchmarks.sites import install
from tests.people import make_answer
from tests.system.installation import answer_rightly

RELEASE = "b415a3a"
RECORDING = Path(__file__).parent / f"mid-session-{RELEASE}.zip"
FILES = ["answers.csv", "triplets.csv", "single_answers.csv", "annotators.csv", "items.csv", "triplets.npy"]
CHECKS = {"n_repeats": 3, "n_attention_checks": 2, "trials_per_annotator": 20}
SETS = [[f"{number}.jpg" for number in row] for row in combinations(range(7), 3)]
TABLES = {
    "plain": ["target,closer,farther", *(f"{b},{c},{a}" for a, b, c in SETS * 2)],
    "graded": ["target,closer,farther,confidence,annotator"]
    + [f"{a},{c},{b},{['0.5', '0.625', '1', '0.81'][n % 4]},p{n % 3}" for n, (a, b, c) in enumerate(SETS * 2)],
    "weighted": ["target,closer,farther,weight", *(f"{a},{b},{c},{1 + n / 4}" for n, (a, b, c) in enumerate(SETS))],
    "sides": ["target,left,right,slider", *(f"{a},{b},{c},{n % 11 - 5}" for n, (a, b, c) in enumerate(SETS))],
}


def collect(site, slug):
    """Return those who have not finished: before, in and after calibration."""
    site.post(f"studies/{slug}/launch/")
    people = []
    for n_answers in (99, 99, 99, 0, 4, 19, 28):
        joined = state = site.post(f"studies/{slug}/annotators/", json={"consent": True})
        headers = {"Authorization": f"Bearer {joined['token']}"}
        while state["trials"] and state["progress"]["answered"] < n_answers:
            answers = [make_answer(state["trials"][0], answer_rightly(state["trials"][0]))]
            state = site.post("answers/", json={"answers": answers}, headers=headers)
        people.append({"slug": slug, "headers": headers, "state": state, "receipt": joined["receipt"]})
    site.api.patch(f"studies/{slug}/annotators/2/", json={"override": "exclude"}).raise_for_status()
    site.api.post("withdrawals/", json={"receipt": people[2]["receipt"]}).raise_for_status()
    return [person for person in people if person["state"]["trials"]]


def fill(site):
    own = {"file": ("own.csv", "\n".join(map(",".join, SETS)).encode())}
    drafts = [site.draft(10, slug=name, design=name, **CHECKS) for name in ("balanced", "tree", "adaptive")]
    for slug in ("own", "listed", "piloted"):
        site.post(f"studies/{site.draft(7, slug=slug, **CHECKS)}/queries/", files=own)
    drafts += ["own", site.post("studies/piloted/pilot/")["slug"]]
    for slug, lines in TABLES.items():
        site.draft(8 * (slug == "graded"), slug=slug)
        site.post(f"studies/{slug}/import/", files={"file": ("table.csv", "\n".join(lines).encode())})
    return [person for slug in drafts for person in collect(site, slug)]


def test_record():
    with install(RELEASE) as site, zipfile.ZipFile(RECORDING, "x", zipfile.ZIP_DEFLATED) as archive:
        folder = Path(site.environment["TERCET_DATA_DIR"]).parent
        with site.serve("--no-workers"):
            people, studies = fill(site), site.api.get("studies/").json()
            for route in (f"{study['slug']}/{name}" for study in studies for name in FILES):
                archive.writestr(f"downloads/{route}", site.api.get(f"studies/{route}").raise_for_status().content)
        site.run("manage.py", "backup", str(folder / "backup.zip"))
        for path in [folder / "backup.zip", *folder.glob("data/tercet.sqlite3*"), *folder.glob("data/images/*/*")]:
            archive.write(path, path.relative_to(folder))
        studies = [{name: value for name, value in study.items() if "link" not in name} for study in studies]
        facts = {"researcher": site.api.headers["Authorization"], "people": people, "studies": studies}
        archive.writestr("facts.json", json.dumps(facts))
        assert archive.testzip() is None
