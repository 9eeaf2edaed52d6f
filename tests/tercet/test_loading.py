import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.crowds import ask, draw_people
from tercet.analyses import FITS
from tercet.analyses.base import AnnotatorArray
from tercet.saved_results import FILE_NAME, read_saved

rng = np.random.default_rng(0)
SIMULATED = ask(draw_people(rng.normal(size=(8, 2)), 4, 0.3, rng), 100, 3, rng)
ANSWERS = pd.DataFrame(np.array([*"abcdef", "=1+1", "dög"])[SIMULATED.rows], columns=["target", "closer", "farther"])
ANSWERS["annotator"] = np.array(list("pqrs"))[SIMULATED.annotators]
# Every method leaves out some of these rows: the ties, or those without a confidence.
ANSWERS["confidence"] = np.resize([0.5, np.nan, *np.linspace(0.6, 1, 20)], len(ANSWERS))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    tercet.fit(ANSWERS, "tste").save(folder)
    return (folder / FILE_NAME).read_bytes()


def rewrite(saved, change_facts=None, arrays=None, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(saved)) as archive:
        facts, old_arrays = json.loads(archive.read("facts.json")), np.load(io.BytesIO(archive.read("arrays.npz")))
    if change_facts:
        change_facts(facts)
    new_arrays, content = io.BytesIO(), io.BytesIO()
    np.savez(new_arrays, **dict(old_arrays) | {facts["fit"][name]: new for name, new in (arrays or {}).items()})
    with zipfile.ZipFile(content, "w", compression) as archive:
        archive.writestr("facts.json", json.dumps(facts))
        archive.writestr("arrays.npz", new_arrays.getvalue())
    return content.getvalue()


@pytest.mark.parametrize(
    "name", [name if name == "mvte" else pytest.param(name, marks=pytest.mark.slow) for name in [*FITS, "trust"]]
)
def test_a_loaded_result_is_the_one_that_was_saved(tmp_path, name):
    result = tercet.trust(ANSWERS) if name == "trust" else tercet.fit(ANSWERS, name)
    result.save(tmp_path / "first")
    loaded = tercet.load(tmp_path / "first")
    assert loaded.report == json.loads((tmp_path / "first/report.json").read_text())
    assert repr(loaded) == repr(result)
    tables = [file for file in result.report["files"] if file.endswith(".csv")]
    for table in tables:
        pd.testing.assert_frame_equal(loaded.table(table), result.table(table))
    loaded.save(tmp_path / "second")
    for file in result.report["files"]:
        assert (tmp_path / "second" / file).read_bytes() == (tmp_path / "first" / file).read_bytes(), file

    # Whatever it holds about single people is in one of its tables too.
    fit = read_saved(tmp_path / "first").fit
    of_people = [frame for frame in map(result.table, tables) if frame.index.name == "annotator"]
    shown = [values.to_numpy() for frame in of_people for _, values in frame.reset_index().items()]
    for field in fit.__struct_fields__:
        if isinstance(array := getattr(fit, field), AnnotatorArray):
            for column in np.atleast_2d(array.values.T):
                assert any(pd.Series(column.tolist()).equals(pd.Series(one.tolist())) for one in shown), field


def test_a_folder_without_a_saved_result_says_why(tmp_path):
    with pytest.raises(tercet.Refusal, match="There is no folder"):
        tercet.load(tmp_path / "nowhere")
    with pytest.raises(tercet.Refusal, match="is no saved result"):
        tercet.load(tmp_path)
    (tmp_path / "report.json").write_text("{}")
    with pytest.raises(tercet.Refusal, match=r"an earlier version of Tercet.*fit the answers again"):
        tercet.load(tmp_path)
    with pytest.raises(tercet.Refusal, match="is no saved result"):
        tercet.load(tmp_path / "report.json")


@pytest.mark.parametrize(
    "change",
    [
        lambda facts: facts.update(version=2, fit=None),
        lambda facts: facts["fit"].update(format="map/2"),
        lambda facts: facts["fit"].update(method="newer"),
    ],
)
def test_a_result_from_a_later_version_asks_for_an_upgrade(tmp_path, saved, change):
    (tmp_path / FILE_NAME).write_bytes(rewrite(saved, change))
    with pytest.raises(tercet.Refusal, match="later version of Tercet"):
        tercet.load(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: b"",
        lambda saved: saved[: len(saved) // 2],
        lambda saved: saved.replace(b'"seed": 0', b'"seed": 1'),
        lambda saved: rewrite(saved, compression=zipfile.ZIP_DEFLATED),
        lambda saved: rewrite(saved, lambda facts: facts["fit"].update(n_items="many")),
        lambda saved: rewrite(saved, lambda facts: facts["fit"].update(maps="absent")),
        lambda saved: rewrite(saved, lambda facts: facts["report"].clear()),
        lambda saved: rewrite(saved, arrays={"maps": np.zeros((1, 7, 2))}),
        lambda saved: rewrite(saved, arrays={"maps": np.zeros((10**12, 8, 0))}),
        lambda saved: rewrite(saved, arrays={"items": np.array(list("abcdefgh"), dtype=object)}),
    ],
)
def test_a_damaged_result_is_refused(tmp_path, saved, damage):
    (tmp_path / FILE_NAME).write_bytes(rewrite(saved))
    assert len(tercet.load(tmp_path).coordinates) == 8
    (tmp_path / FILE_NAME).write_bytes(damage(saved))
    with pytest.raises(tercet.Refusal, match="is damaged"):
        tercet.load(tmp_path)
