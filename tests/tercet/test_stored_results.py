import json

import msgspec
import numpy as np
import pytest

from tercet.analyses.base import AnalysisResult, AnnotatorArray, Array
from tercet.analyses.storage import decode_result, encode_result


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
