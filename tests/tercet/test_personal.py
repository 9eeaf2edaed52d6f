import numpy as np
import pytest

from benchmarks.personal import judge
from tercet.reports.individuals import Verdict, describe_weights


def test_one_guesser_is_not_said_to_favour_an_axis():
    verdicts = [judge("One guesser, on a line fitted in 2-D", 500, seed) for seed in range(8)]
    assert Verdict.AXES not in verdicts
    assert Verdict.OVERALL in verdicts


def test_people_who_stretch_an_axis_are_found():
    assert [judge("Half stretch an axis 3 times", 500, seed) for seed in range(3)] == [Verdict.AXES] * 3


@pytest.mark.parametrize(
    ("weights", "limit"),
    [
        ([[1], [1]], "cannot test whether people space or order the items differently"),
        ([[0.5], [2]], "cannot test whether people space or order the items differently"),
        ([[1, 1], [1, 1]], "may still differ in other ways"),
        ([[0.5, 0.5], [2, 2]], "may still differ in other ways"),
        ([[1, 1]], "at least two annotators"),
    ],
)
def test_it_never_says_that_people_are_alike_or_why_they_are_predicted_less_well(weights, limit):
    sentence = describe_weights(np.array(weights), ["a", "b"][: len(weights)]).sentence
    assert limit in sentence
    assert "no difference" not in sentence
    assert "consistent" not in sentence
