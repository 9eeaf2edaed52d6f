"""Numbers and lists inside English sentences."""

from collections.abc import Sequence


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or f'{singular}s'}"


def join_words(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def spell_chance(chance: float) -> str:
    return f"{100 * chance:.3g}%"
