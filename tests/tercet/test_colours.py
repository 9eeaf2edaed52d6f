import pytest

from tercet.figures.colours import colour_labels

PRICES = [1.5, 20.25, 3, 7, 80, 450, 600, 950, 1200, 1800.5]


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_a_column_of_numbers_gets_the_same_bands_however_it_is_spelt(marks):
    spelt = [f"{price:,}".translate(str.maketrans(",.", marks)) for price in PRICES]
    assert colour_labels(spelt) == colour_labels([str(price) for price in PRICES])
    assert colour_labels(spelt).legend[-1][0] == "1501 to 1801"


@pytest.mark.parametrize(
    ("low", "high", "first", "last"),
    [
        (12_000, 72_000, "12,000 to 22,000", "62,000 to 72,000"),
        (1960, 2020, "1960 to 1970", "2010 to 2020"),
        (1000.01, 1000.07, "1000.010 to 1000.020", "1000.060 to 1000.070"),
        (-0.00003, 0.00003, "-0.000030 to -0.000020", "0.000020 to 0.000030"),
    ],
)
def test_bands_are_written_in_full(low, high, first, last):
    legend = colour_labels([f"{low + step * (high - low) / 12:.8f}" for step in range(13)]).legend
    assert (legend[0][0], legend[-1][0]) == (first, last)


@pytest.mark.parametrize("labels", [list("abcdefghij"), list("0123456789"), [f"kind {n}" for n in range(20)]])
def test_each_category_has_its_own_colour(labels):
    colouring = colour_labels([*labels, ""])
    assert colouring.legend == list(zip([*labels, "no label"], colouring.colours, strict=True))
    assert len(set(colouring.colours)) == len(labels) + 1


def test_the_legend_says_what_shares_grey():
    assert colour_labels([f"kind {n}" for n in range(69)]).legend[-1][0] == "5 other labels"
    assert colour_labels([*map(str, range(50)), "?", "n/a"]).legend[-1][0] == "not a number"


@pytest.mark.parametrize("form", ["${}", "{} €", "{}%"])
def test_prices_and_percentages_are_numbers(form):
    assert colour_labels([form.format(price) for price in PRICES]) == colour_labels([str(price) for price in PRICES])
