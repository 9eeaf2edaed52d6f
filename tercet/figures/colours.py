"""Colours for labels, which colour-blind people can tell apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil, floor, log10

import numpy as np

from tercet.files.labels import read_label_numbers
from tercet.files.names import order_naturally
from tercet.files.spellings import unify_spellings

# Okabe and Ito's eight, then others that differ from them in lightness too. Most are Paul Tol's.
CATEGORIES = [
    *["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#d9c800"],
    *["#332288", "#882255", "#225522", "#99ddc8", "#663300", "#ffaabb", "#999933", "#aa44dd"],
    *["#ee3377", "#bbccee", "#77dd33", "#eedd99"],
]
N_DISTINCT = 8
# Each eight categories share one, which is given with its name in Matplotlib.
SYMBOLS = {"●": "o", "▲": "^", "■": "s", "◆": "D", "▼": "v", "★": "*", "✚": "P", "✖": "X"}
DOT = "●"
# No figure can show more. The rarer ones are named together, in grey.
MAX_CATEGORIES = N_DISTINCT * len(SYMBOLS)
# Points along viridis.
SCALE = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#e5cf1a"]
OTHER = "#646a75"
BLANK = "#b9bdc6"
# More distinct numbers than this are a quantity, unless they look like the codes of classes.
MAX_LEVELS = 8


@dataclass(frozen=True)
class Colouring:
    colours: list[str]
    legend: list[tuple[str, str]]
    # For each item and each entry of the legend, where colour alone would not tell the categories apart.
    symbols: list[str]
    legend_symbols: list[str]


def colour_labels(values: Sequence[str]) -> Colouring:
    """Labels get a colour each, and beyond eight a symbol too. Many numbers go in equal bands."""
    values = unify_spellings(values)
    counts, numbers, symbols = Counter(value for value in values if value), read_label_numbers(values), {}
    if is_scale := _is_quantity(set(numbers.values())):
        palette, legend = _colour_bands(numbers)
    else:
        common = sorted((value for value, _ in counts.most_common(MAX_CATEGORIES)), key=order_naturally)
        palette = dict(zip(common, cycle(CATEGORIES), strict=False))
        legend = list(palette.items())
        if len(common) > N_DISTINCT:
            symbols = {value: list(SYMBOLS)[rank // N_DISTINCT] for rank, value in enumerate(common)}
    if rest := [value for value in counts if value not in palette]:
        summary = "not a number" if is_scale else f"{len(rest):,} other labels"
        legend.append((rest[0] if len(rest) == 1 else summary, OTHER))
    colours = [palette.get(value, OTHER) if value else BLANK for value in values]
    legend += [("no label", BLANK)] * (BLANK in colours)
    if not symbols:
        return Colouring(colours, legend, [], [])
    of_legend = [*symbols.values(), *[DOT] * (len(legend) - len(symbols))]
    return Colouring(colours, legend, [symbols.get(value, DOT) for value in values], of_legend)


def _is_quantity(numbers: set[float]) -> bool:
    if len(numbers) <= MAX_LEVELS:
        return False
    return max(numbers) - min(numbers) >= len(CATEGORIES) or not all(number.is_integer() for number in numbers)


def _colour_bands(numbers: dict[str, float]) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """The edges are rounded before they are used, so that the legend is exact."""
    low, high = min(numbers.values()), max(numbers.values())
    decimals = max(0, 1 - floor(log10((high - low) / len(SCALE))))
    first, last = floor(round(low * 10**decimals, 6)), ceil(round(high * 10**decimals, 6))
    edges = [round(edge) / 10**decimals for edge in np.linspace(float(first), float(last), len(SCALE) + 1)]
    palette = {value: SCALE[np.searchsorted(edges[1:-1], number, "right")] for value, number in numbers.items()}
    # Years have no separator.
    separator = "," if max(-low, high) >= 10_000 else ""
    texts = [f"{edge:{separator}.{decimals}f}" for edge in edges]
    return palette, [(f"{texts[band]} to {texts[band + 1]}", colour) for band, colour in enumerate(SCALE)]
