import io
import json
import re
import shlex
import zipfile

import frictionless
import numpy as np
import pytest
from PIL import Image

from tests.commands import run_command
from tests.files import draw, parse_csv
from tests.people import Volunteer, judge_by_id, route
from tests.reading.layouts import TRIALS

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.mostly_fits]

NAMES = ["=1+1.png", "'=1+1.png", "-cat.png", 'a,"b".png', "café.png", "007.png", "x/y.png", "$a$.png"]


@pytest.fixture
def study(researcher):
    study = researcher.draft(n_queries=120, answers_per_query=2, trials_per_annotator=120)
    researcher.upload(study, {f"{number}.png": draw(number) for number in range(8)}, names=NAMES)
    researcher.post(route(study, "launch/"))
    Volunteer(study, external_id="panel-123").calibrate().finish(judge_by_id)
    Volunteer(study).calibrate(9).finish(5)
    Volunteer(study).calibrate().finish(lambda trial: judge_by_id(trial) // 2)
    return study


def unpack(researcher, study, folder):
    zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())).extractall(folder)
    return folder


def read_numbers(path):
    return np.array([[float(cell) for cell in list(row.values())[1:]] for row in parse_csv(path.read_bytes())])


def test_the_archive_is_a_valid_package_whose_commands_repeat_its_results(researcher, study, tmp_path, monkeypatch):
    for method in ("tspte", "tste", "distances", "mvte", "annotators"):
        researcher.carry_out(study, method)
    researcher.carry_out(study, "mixture", maps=2)
    monkeypatch.chdir(folder := unpack(researcher, study, tmp_path / "archive"))
    assert frictionless.validate("datapackage.json").flatten(["message"]) == []
    # Frictionless accepts types of its own, which Data Package v2 does not.
    resources = json.loads((folder / "datapackage.json").read_text())["resources"]
    assert {(resource.get("type"), "schema" in resource) for resource in resources} == {("table", True), (None, False)}
    assert all(Image.open(row["image"]).size == (24, 16) for row in parse_csv((folder / "items.csv").read_bytes()))
    assert not any(b"panel-123" in path.read_bytes() for path in folder.rglob("*.*"))
    assert "2 were kept; they gave 240 answers" in (folder / "methods.txt").read_text()

    runs = [run for run in json.loads((folder / "settings.json").read_text())["runs"] if run["command"]]
    assert len(runs) == 5
    for run in runs:
        run_command(*shlex.split(run["command"])[1:])
        name = f"{run['method']}/{'distances' if run['method'] == 'distances' else 'map'}.csv"
        assert read_numbers(folder / "repeated" / name) == pytest.approx(read_numbers(folder / "results" / name))


def test_the_archive_has_times_since_consent_and_no_clock_times(researcher, tmp_path, time_machine):
    time_machine.move_to("2031-05-06 07:08:09Z", tick=False)
    study = researcher.launch()
    for seconds in (12.34, 600):
        person = Volunteer(study)
        time_machine.shift(seconds)
        person.answer()
    folder = unpack(researcher, study, tmp_path / "archive")
    answers = parse_csv((folder / "answers.csv").read_bytes())
    assert [row["seconds_since_consent"] for row in answers] == ["12.3", "600.0"]
    assert not [path.name for path in folder.glob("*.*") if re.search(rb"2031|07:\d\d", path.read_bytes())]
    assert researcher.download(study, "answers.csv")[0]["received_at"].startswith("2031-05-06T07:08:21.3")


def test_the_commands_repeat_one_condition_and_a_pool_with_the_same_test(researcher, tmp_path, monkeypatch):
    rows = [
        f"{t.target},{t.closer},{t.farther},{['=a b', 'NA'][t.number % 2]},{'Random' if t.number % 3 else 'STE'}"
        for t in TRIALS
    ]
    study = researcher.import_table("\n".join(["target,closer,farther,condition,sampler", *rows]))
    for request in ({"condition": "=a b"}, {"condition": "NA"}, {"pool": True}):
        researcher.carry_out(study, "tste", **request)
    monkeypatch.chdir(folder := unpack(researcher, study, tmp_path / "archive"))
    runs = json.loads((folder / "settings.json").read_text())["runs"]
    assert sorted("--pool" in run["command"] for run in runs) == [False, False, True]
    for run in runs:
        run_command(*(words := shlex.split(run["command"])[1:]))
        repeated = folder / words[-1]
        original = folder / words[-1].replace("repeated", "results")
        assert read_numbers(repeated / "map.csv") == pytest.approx(read_numbers(original / "map.csv"))
        assert json.loads((repeated / "report.json").read_text())["held_out"] == run["held_out"]


@pytest.mark.parametrize("name", ["triplets.csv", "single_answers.csv", "answers.csv", "archive.zip"])
def test_our_exports_import_again_with_the_same_names_and_triplets(researcher, study, name):
    copy = researcher.import_table(researcher.get(route(study, name)).getvalue(), name=name)
    assert set(copy.items.values_list("name", flat=True)) == set(NAMES)
    before, after = (
        [
            (row["target"], row["closer"], round(float(row["confidence"]), 6))
            for row in researcher.download(one, "triplets.csv")
        ]
        for one in (study, copy)
    )
    assert before == after


def test_the_integer_array_is_the_cleaned_triplets_without_ties(researcher, study):
    array = np.load(io.BytesIO(researcher.get(route(study, "triplets.npy")).getvalue()))
    names = [row["item"] for row in researcher.download(study, "items.csv")]
    cleaned = researcher.download(study, "triplets.csv")
    decided = [[row["target"], row["closer"], row["farther"]] for row in cleaned if row["confidence"] != "0.5"]
    assert len(cleaned) > len(decided)
    assert [[names[index] for index in row] for row in array] == decided


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_figures_come_in_each_format(researcher, study, kind, start):
    researcher.send_table(study, "labels/", "name,price\ncafé.png,$1$\n007.png,$\\x$\n")
    for run in (researcher.carry_out(study, dimensions=3), researcher.carry_out(study, "distances")):
        assert researcher.get(f"/api/v1/runs/{run['id']}/figure.{kind}?colour=price&y=3").getvalue().startswith(start)
