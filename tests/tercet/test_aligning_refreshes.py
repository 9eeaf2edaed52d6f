"""The picture of a refreshed map lies like the last one, whatever became of the axes."""

import numpy as np
import pytest
from msgspec.structs import replace

import tercet
from tercet.analyses import FITS
from tercet.analyses.base import Array
from tercet.analyses.fits import FitParameters
from tercet.analyses.refresh import align_map
from tests.tercet.test_compare import answer

# Centred and uncorrelated, each with the same variance.
AXES = np.linalg.qr(np.column_stack([np.ones(30), np.random.default_rng(0).normal(size=(30, 4))]))[0][:, 1:]


@pytest.fixture(scope="module")
def make_map():
    fit = FITS["tste"].run(tercet.read(answer()), FitParameters(), 0, lambda _: None)
    return lambda points, first=0: replace(fit, maps=Array(points[None]), items=Array(first + np.arange(len(points))))


def show(result):
    return result.points @ result.turn.values


def test_axes_of_like_variance_that_swap_leave_the_picture_as_it_was(make_map):
    first = make_map(AXES[:, :3] * [1.02, 1.01, 1])
    swapped = AXES[:, [2, 0, 1]] * [1.02, -1.01, 1]
    second = align_map(make_map(swapped), first)
    assert np.array_equal(second.points, swapped)
    assert show(second) == pytest.approx(first.points, abs=0.02)
    # It follows the last picture, and not the last fit.
    assert show(align_map(make_map(-swapped), second)) == pytest.approx(first.points, abs=0.02)


@pytest.mark.parametrize(("n_before", "n_after"), [(2, 4), (4, 2)])
def test_dimensions_and_items_may_come_and_go(make_map, n_before, n_after):
    points = AXES * [4, 3, 1, 0.5]
    result = align_map(make_map(-points[:, :n_after]), make_map(points[2:, :n_before], first=2))
    assert show(result)[:, :2] == pytest.approx(points[:, :2], abs=0.1)
    assert result.turn.values @ result.turn.values.T == pytest.approx(np.eye(n_after))


def test_a_plane_that_no_longer_matters_gives_way_to_the_first_two_axes(make_map):
    result = align_map(make_map(AXES[:, [0, 2, 1]] * [-3, 2, 1]), make_map(AXES[:, :2] * [3, 1]))
    assert np.square(show(result)).sum(axis=0) == pytest.approx([9, 4, 1])
    assert show(result)[:, 0] == pytest.approx(3 * AXES[:, 0])
