import io
import json
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest

from crowd.analysis import features
from crowd.analysis.execution import execute_run
from crowd.analysis.features import load_features
from crowd.analysis.recovery import refresh_all_maps
from crowd.errors import Refusal
from crowd.media import image
from crowd.models import Item, ItemFeatures, Run
from tercet.catalogue import IMAGE_MODEL, TEXT_MODEL
from tests.choosers import Chooser
from tests.commands import run_command
from tests.media.uploading import launch
from tests.people import Volunteer, judge_by_id, route
from tests.requirements import require_model

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("_few_draws"), pytest.mark.mostly_fits]


@pytest.fixture
def seen(monkeypatch):
    """A network that sees what the simulated people do, which is an item's id. Returns the ids that it was shown."""
    ids = []

    class Network:
        def __init__(self, name):
            pass

        def compute(self, file):
            ids.append(Item.objects.get(image=file.name).pk)
            return np.array([ids[-1], ids[-1] % 3], dtype=float)

    monkeypatch.setattr(image, "ImageNetwork", Network)
    return ids


def work():
    """Do what the supervisor and the workers would."""
    for queue in (features.queue_feature_runs, refresh_all_maps):
        queue()
        for run in Run.objects.filter(status="queued").order_by("id"):
            execute_run(run.pk, "worker")


def launch_half_judged(researcher, **fields):
    study = researcher.draft(20, answers_per_query=1, trials_per_annotator=300, **fields)
    rows = np.random.default_rng(0).permuted(np.tile(np.arange(0, 20)[np.arange(20) % 4 > 0], (260, 1)), axis=1)
    researcher.send_table(study, "queries/", "\n".join(f"{a}.png,{b}.png,{c}.png" for a, b, c in rows[:, :3]))
    researcher.put(route(study, "calibration/"), [])
    assert researcher.post(route(study, "launch/")).status_code == 200
    Volunteer(study).finish(judge_by_id)
    return study


def test_features_are_used_only_when_asked_for_and_computed_once(researcher, site, seen):
    study = launch_half_judged(researcher)
    work()
    assert (seen, len(researcher.download(study, "map.csv"))) == ([], 15)
    assert researcher.get(route(study, "features.csv")).status_code == 409

    site.post(f"/studies/{study.slug}/features/", {"uses_features": "on"})
    work()
    rows = researcher.download(study, "map.csv")
    assert [row["item"] for row in rows if row["predicted"] == "true"] == [f"{n}.png" for n in range(0, 20, 4)]
    assert "Fitted with item features" in site.get(f"/studies/{study.slug}/results/").text

    site.post(f"/studies/{study.slug}/features/")
    work()
    assert "predicted" not in researcher.download(study, "map.csv")[0]
    site.post(f"/studies/{study.slug}/features/", {"uses_features": "on"})
    work()
    assert (len(seen), len(researcher.download(study, "map.csv"))) == (20, 20)


def test_a_run_with_features_says_so_everywhere_and_its_archive_repeats_it(
    researcher, site, seen, tmp_path, monkeypatch
):
    study = launch_half_judged(researcher, uses_features=True)
    run = researcher.carry_out(study, "tste")
    assert (run["status"], run["uses_features"]) == ("done", True)
    assert researcher.carry_out(study, "reliability")["uses_features"] is False
    assert researcher.post(route(study, "runs/"), {"method": "mvte", "uses_features": True}).status_code == 400
    maps = researcher.get(f"/api/v1/runs/{run['id']}/maps/").json()
    assert (maps["titles"], sum(maps["predicted"])) == (["t-STE with item features"], 5)
    for page in (f"/runs/{run['id']}/", f"/studies/{study.slug}/results/advanced/history/"):
        assert "t-STE with item features" in site.get(page).text
    assert "(t-STE) with item features" in site.get(f"/studies/{study.slug}/export/").text
    assert researcher.get(f"/api/v1/runs/{run['id']}/figure.png").status_code == 200

    researcher.post(route(study, "reported/"), {"reported": {"tste": True}})
    zipfile.ZipFile(io.BytesIO(researcher.get(route(study, "archive.zip")).getvalue())).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert f"from the pretrained network {IMAGE_MODEL}" in (tmp_path / "methods.txt").read_text()
    command = json.loads((tmp_path / "settings.json").read_text())["runs"][0]["command"]
    run_command(*shlex.split(command)[1:])
    pd.testing.assert_frame_equal(pd.read_csv("repeated/tste/map.csv"), pd.read_csv("results/tste/map.csv"))

    researcher.patch(route(study), {"uses_features": False})
    assert researcher.post(f"/api/v1/runs/{run['id']}/repeat/").json()["uses_features"] is True


def test_a_failure_is_shown_and_costs_neither_the_map_nor_the_work_done(researcher, site, seen, monkeypatch):
    study, compute = launch_half_judged(researcher, uses_features=True), image.ImageNetwork.compute

    def fail_once(network, file):
        if len(seen) == 8:
            monkeypatch.setattr(image.ImageNetwork, "compute", compute)
            raise Refusal("The network broke.")
        return compute(network, file)

    monkeypatch.setattr(image.ImageNetwork, "compute", fail_once)
    work()
    work()
    assert "The network broke." in site.get(f"/studies/{study.slug}/").text
    assert len(researcher.download(study, "map.csv")) == 15
    site.post(f"/runs/{study.runs.get(method='features').pk}/repeat/")
    work()
    assert (len(seen), len(researcher.download(study, "map.csv"))) == (20, 20)


def test_items_without_images_are_not_offered_features(researcher, site):
    study = researcher.import_table("target,closer,farther\na,b,c\nb,c,a\n")
    assert "Use item features" not in site.get(f"/studies/{study.slug}/results/advanced/").text
    researcher.patch(route(study), {"uses_features": True})
    work()
    assert "3 items without one" in site.get(f"/studies/{study.slug}/results/").text


@pytest.mark.parametrize("task", ["choice", "odd_one_out"])
def test_features_choose_the_first_queries_of_every_condition(researcher, seen, task):
    conditions = [{"name": "shape"}, {"name": "colour"}]
    fields = {"design": "adaptive", "n_queries": 100, "trials_per_annotator": 50, "conditions": conditions}
    study = researcher.launch(14, task=task, uses_features=True, **fields)
    work()
    for _ in range(2):
        Chooser(study).finish()
    samplers = [(row["condition"], row["sampler"]) for row in researcher.download(study, "answers.csv")]
    assert samplers.count(("shape", "adaptive")) == samplers.count(("colour", "adaptive")) == 45
    assert f"features from {IMAGE_MODEL} as a prior" in researcher.get(route(study, "methods.txt")).getvalue().decode()


@pytest.mark.slow
def test_the_real_network_runs_in_a_worker_and_its_features_go_with_the_study(researcher):
    require_model(IMAGE_MODEL)
    study = researcher.launch(4, uses_features=True)
    work()
    assert [len(row) for row in researcher.download(study, "features.csv")] == [769] * 4
    assert researcher.delete(route(study, f"?confirm={study.slug}")).status_code in (200, 204)
    assert not ItemFeatures.objects.exists()


@pytest.mark.slow
def test_a_study_of_texts_gets_its_features_from_the_real_network(researcher):
    require_model(TEXT_MODEL)
    study = launch(researcher, {"a.txt": b"cat\nkitten\ntax return"}, uses_features=True)
    Volunteer(study).finish()
    assert researcher.carry_out(study, "tste")["uses_features"] is True
    rows = {
        name: np.array(list(map(float, values)))
        for name, *values in map(dict.values, researcher.download(study, "features.csv"))
    }
    assert rows["cat"] @ rows["kitten"] > 2 * rows["cat"] @ rows["tax return"]


@pytest.mark.parametrize("is_complete", [True, False])
def test_features_of_an_earlier_model_keep_its_name_or_are_all_replaced(researcher, monkeypatch, is_complete):
    earlier = "sentence-transformers/all-MiniLM-L6-v2"
    study = launch(researcher, {"a.txt": b"cat\nkitten\ntax return"})
    for item in study.items.all()[: 3 if is_complete else 2]:
        ItemFeatures.objects.create(item=item, model=earlier, content=np.zeros(2).tobytes())
    study.feature_model = earlier if is_complete else ""
    monkeypatch.setattr("crowd.media.text.embed_texts", lambda _, texts: np.ones((len(texts), 2)))
    features = load_features(study, lambda _: None)
    assert features.model == (earlier if is_complete else TEXT_MODEL)
    assert features.values.tolist() == [[0, 0] if is_complete else [1, 1]] * 3


@pytest.mark.parametrize("dimensions", [1, 2])
def test_labels_are_related_only_to_the_judged_items(researcher, seen, dimensions):
    study = launch_half_judged(researcher, uses_features=True)
    run = researcher.carry_out(study, "tste", dimensions=dimensions)["id"]
    researcher.send_table(study, "labels/", "name,size\n" + "".join(f"{n}.png,{n}\n" for n in range(20)))
    directions, strips = (
        pd.read_csv(io.BytesIO(researcher.get(f"/api/v1/runs/{run}/findings/{name}.csv").getvalue()))
        for name in ("directions", "strips")
    )
    assert directions.n_items.tolist() == [15]
    assert strips[strips.predicted].item.tolist() == [f"{n}.png" for n in range(0, 20, 4)]
