"""The physical value of each item, from a label or from the number in its name."""

import re
from collections.abc import Sequence
from math import isfinite

from tercet.errors import Refusal
from tercet.files.labels import sort_label_values
from tercet.files.names import FILE_ENDING

# A hyphen or a full stop after a letter only joins two words, as in level-3.
NUMBER = re.compile(r"((?:(?<![^\s_=])[-+])?(?:\d+(?:\.\d+)?|(?<![^\s_=+-])\.\d+))", re.ASCII)
# What would make the digits after it decimals or an exponent: 0_25, 1,5, 0p5 and 1e-3.
START_OF_NUMBER = re.compile(r"((?<![a-z\d])\d+[_,p-]|0[_,p]|\de[-+]?)$")


def read_levels_from_names(names: Sequence[str]) -> list[float]:
    """The names must differ in one number, and in nothing else.

    >>> read_levels_from_names(["set2/tilt_-10.png", "set2/tilt_0.5.png", "set2/tilt_20.png"])
    [-10.0, 0.5, 20.0]
    """
    # Words and numbers take turns.
    pieces = [NUMBER.split(FILE_ENDING.sub("", name).casefold().replace("\N{MINUS SIGN}", "-")) for name in names]
    for name, own in zip(names, pieces, strict=True):
        if len(own) == 1:
            raise Refusal(f"The name “{name}” has no number.")
        if own[::2] != pieces[0][::2]:
            raise Refusal(f"The names “{names[0]}” and “{name}” differ in more than a number.")
    varying = [place for place in range(1, len(pieces[0]), 2) if len({own[place] for own in pieces}) > 1]
    if len(varying) > 1:
        raise Refusal(f"Names such as “{names[0]}” have several numbers that vary.")
    place = varying[0] if varying else 1
    numbers = [own[place] for own in pieces]
    # Padded to one width, 005 is five. Beside 1 and 025, it may be 0.05.
    lacks_point = any(re.fullmatch(r"0\d+", text) and len(text) > min(map(len, numbers)) for text in numbers)
    if lacks_point or START_OF_NUMBER.search("".join(pieces[0][:place])):
        raise Refusal(f"The numbers in names such as “{max(names, key=len)}” can be read in more than one way.")
    return _check_distinct(names, [float(text) for text in numbers])


def read_levels_from_label(names: Sequence[str], values: Sequence[str], heading: str) -> list[float]:
    numbers = sort_label_values(values)[0]
    for name, value in zip(names, values, strict=True):
        if value not in numbers:
            raise Refusal(f"The item “{name}” has no number for “{heading}”.")
    return _check_distinct(names, [numbers[value] for value in values])


def _check_distinct(names: Sequence[str], levels: list[float]) -> list[float]:
    first: dict[float, str] = {}
    for name, level in zip(names, levels, strict=True):
        if not isfinite(level):
            raise Refusal(f"The number in “{name}” is too large.")
        if first.setdefault(level, name) != name:
            raise Refusal(f"The items “{first[level]}” and “{name}” have the same value, {level:g}.")
    return levels
