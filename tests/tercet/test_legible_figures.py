"""Every kind of figure, in one column and in two, with names that are long, many or crowded."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import tercet.figures
from tercet.figures.bars import Bars, plot_bars
from tercet.figures.colours import colour_labels
from tercet.figures.curve import plot_curve
from tercet.figures.dendrogram import order_leaves
from tercet.figures.directions import Arrow, plot_directions
from tercet.figures.formats import WIDTHS
from tercet.figures.heatmap import plot_distances
from tercet.figures.maps import plot_maps
from tercet.figures.marks import LazyThumbnails, Marks
from tercet.figures.people import plot_permutations, plot_weights
from tercet.figures.queries import ShownQuery, plot_queries
from tercet.figures.scales import plot_scales
from tercet.figures.separate_fits import plot_curves, plot_retest, plot_small_maps
from tercet.figures.strips import Strip, plot_strips
from tests.figure_faults import list_drawn_texts, list_faults
from tests.files import draw

ADJECTIVES = ["red", "wooden", "enormous", "old", "striped"]
NOUNS = ["axe", "screwdriver", "chameleon", "toad", "lawn mower", "anvil", "crocodile", "saw", "tortoise", "hammer"]
WORDS = [f"{adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS]
FILES = [f"speaker{number:02}_take3.wav" for number in range(50)]
CROWD = [f"item {number}" for number in range(2_000)]
SENTENCES = [f"{word.capitalize()} lies on a table while two friends talk about the WEATHER" for word in WORDS]
MODELS = ["dinov2_vitb14_layer10", "dinov2_vitb14_layer11", "openclip_ViT-H-14_laion2b_s32b_b79k"]
PEOPLE = [f"annotator-{number}" for number in range(1, 21)]
TITLE = "t-STE with item features (WHICH WOMAN'S MOVEMENT LOOKS MOST ALIKE)"
KINDS = [NOUNS[number % 10] for number in range(50)]


def scatter(n_items, n_axes=2, n_maps=1):
    """Three clusters, as in real maps."""
    points = np.random.default_rng(0).normal(size=(n_maps, n_items, n_axes))
    return points + 6 * np.eye(3, n_axes)[np.arange(n_items) % 3]


def picture(names, **looks):
    return Marks(names, LazyThumbnails(len(names), lambda index: draw(index % 200, (24, 18))), **looks)


def make_regions(n_items, n_axes, variance):
    return np.tile(variance * np.eye(n_axes), (n_items, 1, 1))


def plot_heatmap(marks):
    [points] = scatter(len(marks.names))
    distances = cdist(points, points)
    return plot_distances(marks, distances, order_leaves(distances), "Distances in the recommended map")


def plot_arrows(marks):
    arrows = [Arrow(word, [np.cos(turn / 5), np.sin(turn / 5), 0], turn / 12) for turn, word in enumerate(NOUNS)]
    return plot_directions(marks, scatter(len(marks.names), 3)[0], TITLE, arrows)


def plot_differences():
    seconds = [("\N{MINUS SIGN}", model) for model in [*MODELS[1:], MODELS[0]]]
    intervals = [[-10.5, 3], [1, 12.5], [2, 4]]
    return plot_bars(Bars(TITLE, "Percentage points, with 95% interval", MODELS, [1, 2, 3], intervals, seconds=seconds))


def plot_accuracies():
    looks = {"base": 0.5, "base_name": "Chance", "ceiling": [0.61, 0.625], "is_percent": True}
    return plot_bars(*[Bars(TITLE, "Accuracy, with 95% interval", MODELS, [0.55, 0.6, np.nan], **looks)] * 2)


def plot_people(n_axes):
    return plot_weights(np.exp(np.random.default_rng(0).normal(size=(20, n_axes)) / 3), PEOPLE, 3)


def plot_disagreements(marks, n_items):
    captions = ["Target", "People: 1,200 of 1,250", "Model", *[""] * (n_items - 3)]
    return plot_queries(
        marks, TITLE, [ShownQuery(range(first, first + n_items), captions, 1, 2) for first in (0, 9, 20)]
    )


def plot_rows(marks):
    return plot_strips(marks, TITLE, [Strip(title, range(10), "reproducibility 0.93") for title in ("x1", TITLE)])


def plot_observers(n_people, conditions):
    levels = np.linspace(0, 1, 10)
    curves = np.tile(levels ** np.linspace(0.5, 2, n_people)[:, None, None], (1, len(conditions), 1))
    labels = "Physical value", "Perceptual scale"
    return plot_curves(levels, curves, 0.1 * curves, names=PEOPLE[:n_people], conditions=conditions, labels=labels)


def plot_agreements():
    values = np.linspace(0.6, 0.9, len(PEOPLE))
    records = np.rec.fromarrays([values, values - 0.1, values + 0.1], names="value,low,high")
    return plot_retest(records, PEOPLE, "Agreement", 0.5)


# Each with the texts that it must show whole.
CASES = {
    "plot_maps of 40 words": (lambda: plot_maps(Marks(WORDS[:40]), scatter(40), ["Map"]), WORDS[:40]),
    "plot_maps of 50 files": (lambda: plot_maps(Marks(FILES), scatter(50, 3), [TITLE]), [*FILES, TITLE]),
    "plot_maps of sentences": (lambda: plot_maps(Marks(SENTENCES), scatter(50), ["Map"]), ["WEATHER"]),
    "plot_maps of 2,000 names": (
        lambda: plot_maps(Marks(CROWD, picked=1234), scatter(2_000), ["Map"], make_regions(2_000, 2, 0.1)),
        ["item 1234", "Only some of the 2,000 items have room for a name", "95% region"],
    ),
    "plot_maps of 2,000 pictures": (
        lambda: plot_maps(picture(CROWD, picked=7), scatter(2_000), ["Map"]),
        ["Only some of the 2,000 items have room for a picture"],
    ),
    "plot_maps with a legend and a condition": (
        lambda: replace(
            plot_maps(
                picture(WORDS, colouring=colour_labels(KINDS), coloured_by="Kind", picked=5), scatter(50), ["Map"]
            ),
            condition=TITLE,
        ),
        [*NOUNS, "Kind", f"Condition: {TITLE}"],
    ),
    "plot_maps of two groups": (
        lambda: plot_maps(Marks(WORDS[:20], numbered=[4, 2]), scatter(20, 2, 2), [TITLE, "Adults"], are_aligned=True),
        [*WORDS[:20], TITLE, "Adults", f"1: {WORDS[4]}"],
    ),
    "plot_scales": (
        lambda: plot_scales(Marks(WORDS[:30]), scatter(30, 1)[..., 0], [TITLE], make_regions(30, 1, 0.05)),
        [*WORDS[:30], TITLE, "95% interval"],
    ),
    "plot_scales against a label": (
        lambda: plot_scales(picture(WORDS[:30]), scatter(30, 1)[..., 0], ["Map"], against=(TITLE, np.arange(30) * 7e3)),
        [TITLE],
    ),
    "plot_distances of names": (lambda: plot_heatmap(Marks(FILES)), FILES),
    "plot_distances of few names": (lambda: plot_heatmap(Marks(SENTENCES[:8])), ["Red axe"]),
    "plot_distances of pictures": (lambda: plot_heatmap(picture(WORDS)), ["Distances in the recommended map"]),
    "plot_distances of many": (lambda: plot_heatmap(Marks(CROWD[:300])), ["One row in 10 is named"]),
    "plot_directions": (lambda: plot_arrows(picture(WORDS)), [*NOUNS, TITLE]),
    "plot_bars of pairs": (plot_differences, [*MODELS, *(f"\N{MINUS SIGN} {model}" for model in MODELS)]),
    "plot_bars in two panels": (plot_accuracies, [*MODELS, TITLE, "Noise ceiling", "none"]),
    "plot_curve": (lambda: plot_curve([125_000, 500_000, 1_000_000], [0.6, 0.7, 0.71], [0.01] * 3, 0.5), ["Chance"]),
    "plot_weights on 1 axis": (lambda: plot_people(1), [*PEOPLE, "x1"]),
    "plot_weights on 2 axes": (lambda: plot_people(2), [*PEOPLE, "x1", "x2"]),
    "plot_weights on 5 axes": (lambda: plot_people(5), [*PEOPLE, "x1", "x2", "x3", "x4", "x5"]),
    "plot_curves of three": (lambda: plot_observers(3, [""]), [*PEOPLE[:3], "Perceptual scale"]),
    "plot_curves of many in two conditions": (lambda: plot_observers(20, ["Adults", TITLE]), ["Adults"]),
    "plot_small_maps": (lambda: plot_small_maps(scatter(30, 2, 20), PEOPLE, TITLE), [*PEOPLE, TITLE]),
    "plot_retest": (plot_agreements, [*PEOPLE, "Chance"]),
    "plot_permutations": (lambda: plot_permutations(np.linspace(1e-3, 2e-3, 99), "p = 0.01"), ["p = 0.01"]),
    "plot_queries of three": (lambda: plot_disagreements(Marks(SENTENCES), 3), [TITLE, "People: 1,200 of 1,250"]),
    "plot_queries of nine": (lambda: plot_disagreements(picture(WORDS), 9), ["Target", "Model"]),
    "plot_strips of names": (lambda: plot_rows(Marks(FILES)), [*FILES[:5], TITLE, "reproducibility 0.93"]),
    "plot_strips of pictures": (lambda: plot_rows(picture(WORDS)), [TITLE]),
}


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("case", CASES)
def test_nothing_overlaps_is_cut_off_or_lacks(case, width):
    make, expected = CASES[case]
    assert list_faults(make().to_figure(width), expected) == []


def test_every_kind_of_figure_has_a_case():
    sources = "".join(path.read_text("utf-8") for path in Path(tercet.figures.__file__).parent.glob("*.py"))
    assert set(re.findall(r"^def (plot_\w+)", sources, re.MULTILINE)) == {case.split()[0] for case in CASES}


def test_the_check_finds_each_kind_of_fault():
    figure = Figure((2, 2))
    for x, y, text, size in [
        (0.1, 0.5, "one", 8),
        (0.12, 0.5, "two", 8),
        (0.95, 0.2, "edge", 8),
        (0.1, 0.8, "dust", 3),
    ]:
        figure.text(x, y, text, size=size)
    faults = ["'one' covers 'two'", "'edge' is cut off", "'dust' is too small", "'three' lacks"]
    assert list_faults(figure, ["one", "three"]) == faults


def test_a_pair_of_models_is_broken_at_its_minus_sign():
    texts = [text.get_text() for text in list_drawn_texts(plot_differences().to_figure("single"))]
    assert "dinov2_vitb14_layer10\n\N{MINUS SIGN} dinov2_vitb14_layer11" in texts


def test_the_searched_item_keeps_its_categorys_colour():
    colouring = colour_labels(NOUNS[:8])
    figure = plot_maps(picture(NOUNS[:8], colouring=colouring, picked=0), scatter(8), ["Map"]).to_figure()
    frames = [to_hex(thumbnail.patch.get_edgecolor()) for thumbnail in figure.axes[0].artists]
    assert sorted(frames) == sorted(colouring.colours)


@pytest.mark.parametrize(("variance", "n_drawn", "caption"), [(0.01, 50, "95% regions"), (4, 20, "20 of the 50 items")])
def test_regions_are_outlines_and_no_more_than_can_be_told_apart(variance, n_drawn, caption):
    [panel] = plot_maps(Marks(WORDS), scatter(50), ["Map"], make_regions(50, 2, variance)).to_figure().axes
    assert [region.get_facecolor()[3] for region in panel.patches] == [0] * n_drawn
    assert caption in panel.get_xlabel()


def test_every_weight_of_every_person_is_drawn():
    weights = np.arange(1, 13).reshape(3, 4) / 6
    [panel] = plot_weights(weights, ()).to_figure().axes
    across, up = np.array(panel.collections[-1].get_offsets()).T
    assert (across.round().tolist(), up.tolist()) == ([1, 2, 3, 4] * 3, weights.ravel().tolist())
