"""What a column of responses means: names, places, keys or a scale."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import spell_value
from tercet.files.numbers import PLAIN_SIGNS, is_number, read_number, read_numbers
from tercet.options import AmbiguousReading, Suggestion
from tercet.reading.column_mapping import suggest_picks
from tercet.reading.loading import Cells, Key
from tercet.wording import join_words, spell_number

UNREAD, TIE = -1, -2
SLIDER_ENDS = ("-5", "5")
# Ways to name the places of two or three options.
CODINGS = {
    2: [["left l", "right r"], ["a", "b"], ["first", "second"], ["1", "2"]],
    3: [
        ["left l", "middle mid center centre m", "right r"],
        ["a", "b", "c"],
        ["first", "second", "third"],
        ["1", "2", "3"],
        ["0", "1", "2"],
    ],
}
# Signs such as + and ? stay, since they may grade a response.
PUNCTUATION = re.compile(r"[\s_.]|(?<=\w)-(?=\w)")
DECORATION = re.compile("^(option|choice|image|stimulus|item|arrow|key)(?=.)|(?<=.)(arrow|image|option|key)$")
# Around a typed answer, or one that a language model wrote in Markdown.
EMPHASIS = "\"'“”* "
TIES = {"tie", "tied", "equal", "same", "equallysimilar"}
# These are left out like any unreadable response, but do not speak against a reading.
NO_RESPONSE = {"", "none", "timeout", "timedout", "noresponse", "noanswer", "skip", "skipped", "missed", "missing"}
KEYBOARD = "qazwsxedcrfvtgbyhnujmikolp"
USUAL_SCALES = [(0, 1), (-1, 1), (0, 10), (-5, 5), (-10, 10), (0, 100), (-50, 50), (-100, 100), (0, 1000)]
MAX_UNREAD_SHARE = 0.2
# Ten fair sliders all fall on one side in 1 file of 500.
MIN_ONE_SIDED = 10
LEAVE_OUT = "Those rows are not answers, and can be left out."
NAME_THE_SCALE = (
    "Say what they mean with --scale LEFT:RIGHT, or list every step from surely left to surely right, as in "
    "--scale a:same:b. --column answer=NAME takes another column."
)


class Decoded(NamedTuple):
    # The place of the chosen option, or UNREAD, or TIE.
    places: np.ndarray
    # Only for graded responses.
    confidence: np.ndarray | None = None
    is_by_name: bool = False


class Responses:
    """One column of responses. Only the `counted` rows, the ordinary trials, decide how it is read."""

    def __init__(self, cells: Cells, key: Key, roles: Sequence[str], counted: np.ndarray) -> None:
        """`roles` are those of the options, from left to right."""
        self._cells, self._layout, self._key, self._roles = cells, cells.layouts[0], key, roles
        self._column = self._layout.quote(key) if isinstance(key, str) else f"“{key[1]}”"
        self._names = cells.get_names(key)
        self.is_given = self._names > 0
        # Each row's response as a position in `_words`. PsychoPy may write a key as a list of one.
        is_used = np.bincount(self._names) > 0
        self._codes = (is_used.cumsum(dtype=np.int32) - 1)[self._names]
        self._words = [cells.names[code].strip("[]'\" ").casefold() for code in np.flatnonzero(is_used)]
        self.by_name = self._match_names()
        is_response = np.array([PUNCTUATION.sub("", word) not in NO_RESPONSE for word in self._words], bool)
        self.counted = counted & (is_response[self._codes] | (self.by_name != UNREAD))
        self.counts = self._count(self.counted)

    def decode(self) -> Decoded:
        """Or refuse with the readings that would fit."""
        layout, options = self._layout, self._layout.options
        is_rating = options.task == "slider" and "confidence" not in layout.columns and len(self._list_numbers()) > 0
        if options.scale:
            return self._check_share(self._apply_scale(options.scale), is_settled=True)
        if self._key == "slider" or is_rating:
            self._check_slider()
            return self._check_share(self._grade(self._numbers, -5, 5), is_settled=False, least=2)
        by_place, n_rows = self.read_places(), self.counts.total()
        n_named, n_placed = self.count_read(self.by_name), self.count_read(by_place)
        is_explicit = layout.is_own or bool(options.columns.keys() & {self._key, "answer"})
        is_either = n_named == n_placed == n_rows and (by_place != self.by_name)[self.counted].any()
        if is_either and not is_explicit and (len(self._roles) > 2 or n_rows >= 5):
            names = layout.suggest("They are the items' names.", columns=layout.refer(*layout.response_roles))
            raise self._ask(f"{self._describe()}, which could be names or places", [names, *self._suggest_scales()])
        if n_named >= n_placed and 2 * n_named >= n_rows:
            return self._check_share(Decoded(self._add_ties(self.by_name), is_by_name=True), is_explicit)
        if not n_placed:
            raise self._ask(f"{self._describe()}, and nothing says which means which option", self._suggest_scales())
        return self._check_share(Decoded(self._add_ties(by_place)), is_settled=False)

    def read_places(self) -> np.ndarray:
        """By the known ways to name a place. Nothing is read if they disagree, or if the numbers go on."""
        n_places, layout = len(self._roles), self._layout
        headings = [PUNCTUATION.sub("", layout.sheet.headings[layout.columns[role]].casefold()) for role in self._roles]
        forms = {word: _list_forms(word) for word in self.counts}
        merged: dict[str, int] = {}
        for spellings in [*_list_codings(n_places), headings]:
            places = {spelling: place for place, some in enumerate(spellings) for spelling in some.split()}
            coding = {word: places[form] for word in forms for form in forms[word] if form in places}
            is_numeric = spellings[0].isdecimal()
            # With numbers, a place that is never chosen is a sign of another coding.
            covers_all = len(coding) == len(forms) and (not is_numeric or self.counts.total() < 10)
            if len(set(coding.values())) == n_places or covers_all:
                goes_on = is_numeric and self.counts[str(n_places + 1)] > max(2, self.counts.total() / 50)
                if goes_on or any(merged.setdefault(word, place) != place for word, place in coding.items()):
                    return self._look_up({})
        return self._look_up({} if list(forms) == ["1"] else merged)

    def count_read(self, places: np.ndarray) -> int:
        return int((self.counted & (places != UNREAD)).sum())

    def _count(self, mask: np.ndarray) -> Counter[str]:
        totals, counts = np.bincount(self._codes[mask]), Counter[str]()
        for code in np.flatnonzero(totals):
            counts[self._words[code]] += int(totals[code])
        return counts

    def _look_up(self, places: dict[str, int]) -> np.ndarray:
        return np.array([places.get(word, UNREAD) for word in self._words], np.int8)[self._codes]

    def _add_ties(self, places: np.ndarray) -> np.ndarray:
        ties = {word: TIE for word in self._words if PUNCTUATION.sub("", word) in TIES}
        return np.where(places == UNREAD, self._look_up(ties), places) if ties and len(self._roles) == 2 else places

    def _match_names(self) -> np.ndarray:
        """A typed answer may differ from its option in letter case, a full stop, folder or extension."""
        places = np.full(len(self._names), UNREAD, np.int8)
        for spell in (str, _fold, _find_stem):
            is_open = self.is_given & (places == UNREAD)
            if self._key == "slider" or not is_open.any():
                break
            numbers: dict[str, int] = {}
            codes = np.array([numbers.setdefault(spell(name), len(numbers)) for name in self._cells.names], np.int32)
            answers = codes[self._names]
            matches = [codes[self._cells.get_names(role)] == answers for role in self._roles]
            is_open &= np.sum(matches, axis=0, dtype=np.int8) == 1
            for place, is_match in enumerate(matches):
                places[is_open & is_match] = place
        return places

    @cached_property
    def _numbers(self) -> np.ndarray:
        """For each word. 40% is a position of 40."""
        words, sheet = [word.removesuffix("%").strip() for word in self._words], self._layout.sheet
        most = max([100, *(abs(read_number(end)) for end in self._layout.options.scale if is_number(end))])
        where = f"{self._column} in {sheet.name}"
        return read_numbers(words, where, separator=sheet.table.separator, is_plausible=lambda x: abs(x) <= most)

    def _list_numbers(self) -> list[float]:
        numbers = np.unique(self._numbers[self._codes[self.counted]])
        numbers = numbers[~np.isnan(numbers)]
        # Beside a short scale, 99 and -999 stand for a missing response.
        short = numbers[abs(numbers) < 99]
        return (short if len(short) and abs(short).max() <= 11 else numbers).tolist()

    def _apply_scale(self, scale: Sequence[str]) -> Decoded:
        steps: list[str] | list[float] = [step.casefold() for step in scale]
        values: list[str] | list[float] = self._words
        if all(map(is_number, scale)):
            steps, values = [read_number(step) for step in scale], self._numbers.tolist()
            left, right = steps[0], steps[-1]
            if left == right:
                raise Refusal(f"The two ends of the scale {':'.join(scale)} are the same number.")
            is_between = any(min(left, right) < number < max(left, right) for number in self._list_numbers())
            is_graded = is_between or abs(right - left) != 1 or left % 1 or self._layout.options.task == "slider"
            if len(scale) == 2 == len(self._roles) and is_graded:
                return self._grade(self._numbers, left, right)
            if len(scale) == 2 == abs(right - left):
                steps = [left, (left + right) / 2, right]
        positions = {step: position for position, step in enumerate(steps)}
        n_places = len(self._roles)
        if n_places > 2 and len(steps) != n_places:
            number = spell_number(n_places)
            raise Refusal(
                f"{number.capitalize()} items need {number} responses, from left to right, such as 1, 2, 3 or f, g, h."
            )
        if n_places == 2 and len(steps) > 3:
            return self._grade(np.array([positions.get(value, math.nan) for value in values]), 0, len(steps) - 1)
        places = [0, TIE, 1] if len(steps) > n_places else range(n_places)
        return Decoded(
            np.array([places[positions[x]] if x in positions else UNREAD for x in values], np.int8)[self._codes]
        )

    def _grade(self, positions: np.ndarray, left: float, right: float) -> Decoded:
        """`positions` has a number for each word. Confidence falls evenly from 1 at the ends to 0.5 in the middle."""
        half = abs(right - left) / 2
        is_on_scale = (positions >= min(left, right)) & (positions <= max(left, right))
        offsets = (positions - (left + right) / 2) * math.copysign(1, right - left)
        confidence = np.minimum((half + np.abs(offsets)) / (2 * half), 1)
        return Decoded(np.where(is_on_scale, offsets > 0, UNREAD).astype(np.int8)[self._codes], confidence[self._codes])

    def _check_slider(self) -> None:
        numbers = self._numbers[self._codes[self.counted]]
        fewer, more = sorted(((sign * numbers > 0) & (sign * numbers <= 5)).sum() for sign in (-1, 1))
        outside = numbers[abs(numbers) > 5]
        is_one_sided = fewer <= more // 20 and (more >= MIN_ONE_SIDED or (more >= 3 and 6 in abs(outside)))
        # One value outside the range may be a code for a missing response, but several are a longer scale.
        is_longer = len(set(outside)) > 1 and len(outside) > max(2, len(numbers) / 20)
        if (is_one_sided or is_longer) and not self._layout.is_own:
            suggestions = self._suggest_scales()
            if len(outside) <= len(numbers) / 20:
                suggestions.append(self._layout.suggest("The scale does run from -5 to 5.", scale=SLIDER_ENDS))
            raise self._ask(f"{self._describe()}, but a slider runs from -5 (left) to 5 (right)", suggestions)

    def _check_share(self, decoded: Decoded, is_settled: bool, least: int = 0) -> Decoded:
        """Once an option has said how to read the responses, up to half may be unreadable."""
        layouts, tables = self._cells.layouts, self._cells.get("table")
        is_unread = self.counted & (decoded.places == UNREAD)
        totals, unread = (np.bincount(tables[mask], minlength=len(layouts)) for mask in (self.counted, is_unread))
        share, name = 0.5 if is_settled else MAX_UNREAD_SHARE, self._cells.name
        n_unread, n_rows = unread.sum(), totals.sum()
        if n_unread <= max(least, share * n_rows):
            # One file of several may have another coding.
            worst = (unread - np.maximum(2, share * totals)).argmax()
            if unread[worst] <= max(2, share * totals[worst]):
                return decoded
            name, n_unread, n_rows = layouts[worst].sheet.name, unread[worst], totals[worst]
            is_unread &= tables == worst
        words = [word for word, _ in self._count(is_unread).most_common(3)]
        examples = join_words([f"“{word[:40]}”" for word in words])
        cause = f"{n_unread:,} of the {n_rows:,} responses in {self._column} cannot be read, such as {examples}"
        if len(self._list_numbers()) > 3 and not decoded.is_by_name:
            raise self._ask(f"{cause}, and {self._describe()}", self._suggest_scales(), name)
        raise self._ask(cause, self._suggest_repairs(decoded, words, can_leave_out=2 * n_unread <= n_rows), name)

    def _ask(self, cause: str, suggestions: list[Suggestion], name: str = "") -> AmbiguousReading:
        layout = self._layout
        targets = layout.item_roles[: layout.task.n_targets]
        n_targets = sum((self.counted & (self._names == self._cells.get_names(role))).sum() for role in targets)
        # People who picked the target were not asked about it.
        if n_targets and n_targets + self.count_read(self.by_name) > 0.8 * self.counts.total():
            cause = f"{n_targets:,} responses in {self._column} name the target"
            suggestions = suggest_picks(layout.options)
        new = [suggestion for suggestion in suggestions if suggestion.options != layout.options]
        return AmbiguousReading(
            f"{name or self._cells.name} is ambiguous: {cause}.", new, "" if new else NAME_THE_SCALE
        )

    def _describe(self) -> str:
        numbers = self._list_numbers()
        if len(numbers) > 3:
            return f"the responses in {self._column} run from {numbers[0]:g} to {numbers[-1]:g}"
        words = [f"“{word[:40]}”" for word in sorted(word for word, _ in self.counts.most_common(5))]
        return (
            f"the responses in {self._column} are {join_words([*words, 'others'] if len(self.counts) > 5 else words)}"
        )

    def _suggest_scales(self) -> list[Suggestion]:
        numbers, n_places = self._list_numbers(), len(self._roles)
        words = sorted(self.counts, key=lambda word: (read_number(word) if is_number(word) else 0, KEYBOARD.find(word)))
        steps = ["0", "1"] if words in (["0"], ["1"]) else words
        if n_places == 2 and len(numbers) > 2:
            ends = numbers[0], numbers[-1]
            if len(numbers) > 11 or any(number % 1 for number in numbers):
                ends = next(((low, high) for low, high in USUAL_SCALES if low <= ends[0] and ends[1] <= high), ends)
            steps = [spell_value(float(end)) for end in ends]
        elif n_places == 2 and set(words) == {"a+", "a-", "b-", "b+"}:
            return [
                self._layout.suggest("“a” means left, and “+” that people were sure.", scale=("a+", "a-", "b-", "b+"))
            ]
        elif len(words) > n_places:
            common = dict(self.counts.most_common(n_places))
            steps = [word for word in words if word in common and sum(common.values()) > 0.8 * self.counts.total()]
        if len(steps) != n_places or ":" in "".join(steps):
            return []
        suggest = self._layout.suggest
        return [suggest(f"“{one[0]}” means left, and “{one[-1]}” right.", scale=one) for one in (steps, steps[::-1])]

    def _suggest_repairs(self, decoded: Decoded, unread: list[str], can_leave_out: bool) -> list[Suggestion]:
        layout = self._layout
        if decoded.confidence is not None:
            return [layout.suggest(LEAVE_OUT, scale=layout.options.scale or SLIDER_ENDS)] if can_leave_out else []
        if decoded.is_by_name:
            return [layout.suggest(LEAVE_OUT, columns=layout.refer(*layout.response_roles))] if can_leave_out else []
        words = [list(self._count(self.counted & (decoded.places == place))) for place in range(len(self._roles))]
        if any(len(some) != 1 or ":" in some[0] for some in words):
            return []
        steps, suggestions = [some[0] for some in words], []
        if len(unread) == 1 and len(steps) == 2 and ":" not in unread[0]:
            suggestions.append(layout.suggest(f"“{unread[0]}” means a tie.", scale=(steps[0], unread[0], steps[1])))
        if can_leave_out:
            suggestions.append(layout.suggest(LEAVE_OUT, scale=steps))
        return suggestions


def _list_codings(n_places: int) -> list[list[str]]:
    numbers = [[str(first + place) for place in range(n_places)] for first in (1, 0)]
    return CODINGS.get(n_places, numbers)


def _list_forms(word: str) -> list[str]:
    if is_number(word):
        return [word]
    bare = PUNCTUATION.sub("", word.translate(PLAIN_SIGNS))
    return [DECORATION.sub("", bare), bare]


def _fold(name: str) -> str:
    return name.casefold().strip(EMPHASIS).removesuffix(".").strip(EMPHASIS)


def _find_stem(name: str) -> str:
    stem = PurePosixPath(_fold(name).replace("\\", "/")).stem
    # A response of 1 is likelier a place than the item 1.png.
    return name if len(stem) < 2 or is_number(stem) else stem
