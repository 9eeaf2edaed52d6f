"""What stands for an item that has no thumbnail."""

import unicodedata
from html import escape
from textwrap import wrap

LETTERS_PER_LINE = range(9, 16)
MAX_LINES = 4


def draw_name_tile(name: str) -> bytes:
    # XML has no way to write these.
    name = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs", "Cn") else letter for letter in name)
    longest_word = max(map(_measure, name.split()), default=0)
    width = (
        min(max(longest_word, LETTERS_PER_LINE[0]), LETTERS_PER_LINE[-1]) * (len(name) or 1) // (_measure(name) or 1)
    )
    lines = wrap(name, width, max_lines=MAX_LINES, placeholder="…") or [""]
    size = min(44, 240 // max(1, *map(_measure, lines)))
    texts = "".join(
        f'<text x="80" y="{80 + size * (0.35 + 1.1 * (number - (len(lines) - 1) / 2)):.0f}">{escape(line)}</text>'
        for number, line in enumerate(lines)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="160" height="160" viewBox="0 0 160 160">'
        '<rect width="160" height="160" fill="#eef1f6"/>'
        f'<g font-family="sans-serif" font-size="{size}" text-anchor="middle" fill="#1d2330">{texts}</g></svg>'
    ).encode()


def _measure(text: str) -> int:
    """In widths of a Latin letter."""
    return len(text) + sum(unicodedata.east_asian_width(letter) in ("W", "F") for letter in text)
