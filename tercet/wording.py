"""Numbers and lists inside English sentences."""

from collections.abc import Sequence


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or f'{singular}s'}"


def spell_number(number: int) -> str:
    words = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    return words[number] if number < len(words) else f"{number:,}"


def join_words(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def spell_chance(chance: float) -> str:
    return f"{100 * chance:.3g}%"


def spell_share(share: float) -> str:
    """Rounding never makes a part look like nothing or like the whole."""
    if share < 0.01:
        return "under 1%"
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def spell_p_value(p_value: float) -> str:
    """Rounding never takes it across 0.05."""
    if p_value < 0.001:
        return "p < 0.001"
    return f"p = {min(p_value, 0.049):.3f}" if p_value < 0.05 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def list_some(names: Sequence[str], most: int = 10) -> str:
    return join_words([*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)])
