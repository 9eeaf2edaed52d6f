from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString
from matplotlib import font_manager
from matplotlib.figure import Figure

from tercet.figures import fonts
from tercet.figures.colours import colour_labels
from tercet.figures.curve import plot_curve
from tercet.figures.heatmap import plot_distances
from tercet.figures.items import FADED
from tercet.figures.labels import shorten_names
from tercet.figures.maps import plot_maps
from tercet.figures.marks import Marks
from tests.files import draw

LINE = np.arange(10.0)[None, :, None] ** 2
PLANE = np.dstack([LINE, LINE % 7])
NAMES = list("abcdefghij")

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")


@pytest.fixture(autouse=True)
def no_installed_fonts(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)


@pytest.fixture
def drawn(monkeypatch):
    """The figures, in place of their files."""
    kept = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: kept.append(figure))
    return kept


def read_names(figure, opacity=1):
    return [text.get_text() for text in figure.axes[0].texts if text.get_text() and text.get_alpha() == opacity]


@pytest.mark.parametrize("place", ["name", "legend", "heatmap"])
def test_japanese_needs_no_installed_font(place):
    words = ["りんご", "東京", *NAMES[2:]]
    marks = Marks(NAMES, (), colour_labels(words)) if place == "legend" else Marks(words)
    if place == "heatmap":
        content = plot_distances(marks, abs(LINE[0] - LINE[0].T), np.arange(10)).render("pdf")
    else:
        content = plot_maps(marks, PLANE, ["Map"]).render("pdf")
    assert b"IPAexGothic" in content


def test_installed_fonts_fill_gaps_but_boxes_and_broken_files_do_not(monkeypatch, tmp_path):
    (broken := tmp_path / "broken.ttf").write_text("no font")
    bundled = Path(font_manager.findfont("DejaVu Sans")).parent
    paths = [broken, *bundled.glob("LastResort*"), bundled / "STIXGeneral.ttf"]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, paths)))
    chosen = fonts.choose_fonts(["Ελλάδα שלום مرحبا\u200d", "\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}", "한"])
    assert chosen == fonts.Fonts(["DejaVu Sans", "STIXGeneral"], {"한"})


def test_a_font_with_postscript_outlines_is_not_embedded_as_truetype(monkeypatch, tmp_path):
    builder, glyphs = FontBuilder(1000, isTTF=False), [".notdef", "han"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord("한"): "han"})
    triangle = [0, 0, "rmoveto", 500, 0, 0, 500, "rlineto", "endchar"]
    builder.setupCFF("Han", {}, {glyph: T2CharString(program=triangle) for glyph in glyphs}, {})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Han", "styleName": "Regular", "psName": "Han"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path := str(tmp_path / "han.otf"))
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    content = plot_maps(Marks(["한", *NAMES[1:]]), PLANE, ["Map"]).render("pdf")
    assert (b"/Type3" in content, b"/CIDFontType2" in content) == (True, False)


def test_an_svg_keeps_text_that_no_font_has():
    assert ">한국어</text>" in plot_maps(Marks(["한국어", *NAMES[1:]]), PLANE, ["Map"]).render("svg").decode()


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_other_formats_say_that_a_font_is_missing(drawn, kind):
    plot_maps(Marks(["한국어", *NAMES[1:]]), PLANE, ["Map"]).render(kind)
    assert drawn[0].get_suptitle().startswith("No installed font has 3 of the characters, such as HANGUL")


def test_a_long_name_is_wrapped_whole(drawn):
    name = "Acoustic guitar with a cedar top, recorded in the large hall"
    plot_maps(Marks([name, *NAMES[1:]]), PLANE, ["Map"]).render("png")
    assert read_names(drawn[0])[0] == "Acoustic guitar with a\ncedar top, recorded in the\nlarge hall"
    assert drawn[0].get_suptitle() == ""


def test_shortened_names_keep_both_ends_and_stay_distinct():
    alike = ["abcde-1-vwxyz", "abcde-2-vwxyz"]
    assert shorten_names(["beginning and end", "東京タワーの夜景", *alike], 10) == ["begin… end", "東京…景", *alike]


def test_the_highlighted_neighbours_are_the_nearest_in_all_dimensions(drawn):
    depth = np.where(np.arange(10) == 1, 500, 0)[None, :, None]
    plot_maps(Marks(NAMES, picked=0), np.dstack([PLANE, depth]), ["Map"]).render("png")
    assert (read_names(drawn[0]), read_names(drawn[0], FADED)) == (list("acdefgh"), list("bij"))
    assert drawn[0].axes[0].get_xlabel() == "Dimension 1 (3% of the variance)\na and its 6 nearest"


def test_a_figure_shows_the_chosen_axes_their_share_and_the_chosen_items_region(drawn):
    points = np.random.default_rng(0).normal(size=(1, 10, 3))
    points *= np.sqrt([5, 3, 2]) / points.std(axis=1)
    regions = np.tile(np.diag([1.0, 4, 9]), (10, 1, 1))
    plot_maps(Marks(NAMES, picked=4), points, ["Map"], regions, shown_axes=(2, 0)).render("png")
    [panel] = drawn[0].axes
    assert panel.get_title("left") == "Map, dimensions 3 and 1 of 3 (70% of the variance)"
    [region] = panel.patches
    assert list(region.center) == points[0, 4, [2, 0]].tolist()
    assert (region.width, region.height, region.angle) == pytest.approx((6 * 2.448, 2 * 2.448, 0))


def test_a_map_with_one_dimension_is_a_scale_with_intervals(drawn):
    plot_maps(Marks(NAMES), LINE, ["Map"], np.full((10, 1, 1), 4.0)).render("png")
    ends = np.array(drawn[0].axes[0].collections[0].get_segments())[:, :, 1]
    assert ends == pytest.approx(LINE[0] + [-3.92, 3.92])


@pytest.mark.parametrize(("layout", "width", "inches"), [("lines", "double", 7.2), ("grid", "single", 3.5)])
def test_thumbnails_of_a_crowded_map_do_not_overlap(layout, width, inches):
    points = np.random.default_rng(0).normal(size=(1, 60, 2)) ** 3
    marks = Marks(list(map(str, range(60))), [draw(number, (32, 32)) for number in range(60)], layout=layout)
    figure = plot_maps(marks, points, ["Map"]).to_figure(width)
    figure.canvas.draw()
    boxes = [thumbnail.get_window_extent() for thumbnail in figure.axes[0].artists]
    assert (len(boxes), figure.get_figwidth()) == (60, inches)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    if layout == "lines":
        assert figure.axes[0].collections[-1].get_offsets().tolist() == points[0].tolist()


def test_no_two_categories_look_the_same():
    colouring = colour_labels([f"kind {number}" for number in range(64)])
    assert len(set(zip(colouring.colours, colouring.symbols, strict=True))) == 64


def test_text_stays_text():
    plot = plot_maps(Marks(NAMES), PLANE, ["Map"])
    assert ">Map</text>" in plot.render("svg").decode()
    assert b"/ToUnicode" in plot.render("pdf")


def test_the_learning_curve_has_no_ceiling(drawn):
    plot_curve([10], [0.7], [0.01], 0.5).render("png")
    assert [text.get_text() for text in drawn[0].legends[0].texts] == ["Chance", "Map, with 95% interval"]
