import json
import subprocess
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from benchmarks.crowds import ask, draw_people
from tercet.analyses import ANALYSES, FITS
from tercet.analyses.base import AnalysisResult, AnnotatorArray, Array
from tercet.analyses.storage import decode_result, encode_result
from tercet.reports import Context, make_report


class Example(AnalysisResult, frozen=True, kw_only=True, tag="example/2"):
    accuracy: float
    items: Array
    weights: AnnotatorArray


def make_example():
    return Example(
        accuracy=np.float32(0.75),
        items=Array(np.array(["cat", "dög"], dtype=object)),
        annotators=AnnotatorArray(np.array([4, 7, 9])),
        weights=AnnotatorArray(np.array([[1.0, 2.0], [3.0, np.nan], [5.0, 6.0]])),
    )


def test_a_stored_result_reads_its_arrays_once_and_only_when_one_is_used():
    facts, arrays = encode_result(make_example())
    reads = []
    result = decode_result(Example, json.loads(json.dumps(facts)), lambda: reads.append(1) or arrays)
    assert (result.accuracy, reads) == (0.75, [])
    assert result.items.values.tolist() == ["cat", "dög"]
    np.testing.assert_array_equal(result.weights.values, make_example().weights.values)
    assert reads == [1]


def test_a_result_of_another_version_is_not_misread():
    facts, arrays = encode_result(make_example())
    with pytest.raises(msgspec.ValidationError, match="example/1"):
        decode_result(Example, facts | {"format": "example/1"}, lambda: arrays)


def test_removing_an_annotator_shortens_every_array_about_people():
    facts, arrays = encode_result(make_example())
    stored = decode_result(Example, facts, lambda: arrays)
    result = stored.without_annotators({7, 100})
    assert result.annotators.values.tolist() == [4, 9]
    assert result.weights.values.tolist() == [[1, 2], [5, 6]]
    assert len(result.items.values) == 2
    assert stored.without_annotators({100}) is stored


@pytest.mark.parametrize("name", [*FITS, "trust"])
def test_a_fit_reads_the_same_after_storing(name):
    rng = np.random.default_rng(0)
    answers = ask(draw_people(rng.normal(size=(8, 2)), 4, 0.3, rng), 100, 3, rng)
    answers = replace(answers, items=np.array(list("abcdefgh"), dtype=object), annotator_names=tuple("pqrs"))
    analysis = ANALYSES[name]
    result = analysis.run(answers, analysis.defaults, 0, lambda _: None)
    facts, arrays = encode_result(result)
    stored = decode_result(analysis.result_type, json.loads(json.dumps(facts, allow_nan=False)), lambda: arrays)

    def read(result):
        report = make_report(result, Context.of_answers(answers))
        tables = {name: b"".join(table.write()) for name, table in report.list_tables().items()}
        return report.publish(), report.summarise(), report.describe_methods(), tables

    assert read(stored) == read(result)


def test_the_registries_load_no_slow_library():
    script = "import sys, tercet.analyses, tercet.reports; print(*sys.modules)"
    imported = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert "tercet.reports" in imported
    assert not imported & {"matplotlib", "numba", "pandas", "scipy"}
