"""What a column of responses means: names, places, keys or a scale."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from tercet.errors import Refusal
from tercet.files.cells import is_number, read_number, spell_value
from tercet.options import AmbiguousReading, Options, Suggestion
from tercet.reading.headings import simplify_title
from tercet.reading.loading import Cells
from tercet.reading.proposals import propose_responses
from tercet.wording import join_words

UNREAD = -1
SLIDER_ENDS = ("-5", "5")
# Ways to name the places of two or three options. A file keeps to one of them.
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
DECORATION = re.compile("^(option|choice|image|stimulus|item|arrow|key)(?=.)|(?<=.)(arrow|image|option|key)$")
# These are left out like any unreadable response, but do not speak against a reading.
NO_RESPONSE = {"none", "timeout", "timedout", "noresponse", "noanswer", "skip", "skipped", "missed", "missing"}
KEYBOARD = "qazwsxedcrfvtgbyhnujmikolp"
USUAL_SCALES = [(0, 1), (-1, 1), (0, 10), (-5, 5), (-10, 10), (0, 100), (-50, 50), (-100, 100), (0, 1000)]
MAX_UNREAD_SHARE = 0.2
# Ten fair sliders all fall on one side in 1 file of 500.
MIN_ONE_SIDED = 10


@dataclass
class Decoded:
    # The place of the chosen option, or UNREAD.
    places: np.ndarray
    # Only for graded responses.
    confidence: np.ndarray | None = None
    # Finishes the sentence "The row ..." for a response that is unread.
    reason: str = ""
    warnings: list[str] = field(default_factory=list)


class Responses:
    """One column of responses. Only the `counted` rows, the ordinary trials, decide how it is read."""

    def __init__(self, cells: Cells, codes: np.ndarray, options: Sequence[np.ndarray], counted: np.ndarray) -> None:
        self._cells, self._options, self._names = cells, options, cells.name_of_text[codes]
        self.is_given = self._names > 0
        # PsychoPy may write a key as a list of one.
        self._words = {
            code: cells.names[code].strip("[]'\" ").casefold() for code in np.flatnonzero(np.bincount(self._names))
        }
        self.by_name = self._match_names()
        is_none = self.look_up(lambda word: not word or simplify_title(word) in NO_RESPONSE).astype(bool)
        self.counted = counted & (~is_none | (self.by_name != UNREAD))
        self.counts = self.count(self.counted)

    def count(self, mask: np.ndarray) -> Counter[str]:
        totals, counts = np.bincount(self._names[mask]), Counter[str]()
        for code in np.flatnonzero(totals):
            counts[self._words[code]] += int(totals[code])
        return counts

    def look_up(self, read: Callable[[str], float], dtype: type = np.int8) -> np.ndarray:
        values: np.ndarray = np.zeros(len(self._cells.names), dtype)
        values[list(self._words)] = [read(word) for word in self._words.values()]
        return values[self._names]

    def place(self, coding: Mapping[str, int]) -> np.ndarray:
        return self.look_up(lambda word: coding.get(word, UNREAD))

    def count_read(self, places: np.ndarray) -> int:
        return int((places[self.counted] != UNREAD).sum())

    def find_codings(self, headings: Sequence[str]) -> list[dict[str, int]]:
        """For each way to name places that occurs, the place of each of its words."""
        codings = []
        for spellings in [*CODINGS[len(headings)], [simplify_title(heading) for heading in headings]]:
            places = {spelling: place for place, some in enumerate(spellings) for spelling in some.split()}
            forms = {word: _list_forms(word) for word in self.counts}
            coding = {word: places[form] for word in self.counts for form in forms[word] if form in places}
            if coding and coding not in codings:
                codings.append(coding)
        return codings

    def _match_names(self) -> np.ndarray:
        """A typed answer may differ from its option in letter case, folder or extension, if it fits only one."""
        places = np.full(len(self._names), UNREAD, np.int8)
        for spell in (str, str.casefold, _find_stem):
            if not (is_open := self.is_given & (places == UNREAD)).any():
                break
            numbers: dict[str, int] = {}
            codes = np.array([numbers.setdefault(spell(name), len(numbers)) for name in self._cells.names], np.int32)
            matches = np.array([codes[option] == codes[self._names] for option in self._options])
            places = np.where(is_open & (matches.sum(axis=0, dtype=np.int8) == 1), matches.argmax(axis=0), places)
        return places.astype(np.int8)


class Decoder:
    """Reads the column of responses that a layout names, or refuses with the readings that would fit."""

    def __init__(self, name: str, cells: Cells, options: Options, items: list[np.ndarray], counted: np.ndarray) -> None:
        self._name, self._cells, self._options, self._layout = name, cells, options, cells.layouts[0]
        self._role = self._layout.form[3]
        self._roles = self._layout.form[self._layout.task.has_target : 3]
        self._responses = Responses(cells, cells.get(self._role), items[-len(self._roles) :], counted)
        self._counts, self.is_given = self._responses.counts, self._responses.is_given
        self._column = self._layout.sheet.quote(self._layout.columns[self._role])
        self._is_explicit = bool(options.columns.keys() & {self._role, "answer"})

    def decode(self) -> Decoded:
        if scale := self._options.scale:
            return self._check_share(self._apply_scale(scale), is_settled=True)
        is_rating = self._options.task == "slider" and all(map(is_number, self._counts))
        if self._role == "slider" or (is_rating and "confidence" not in self._cells.columns):
            return self._read_slider()
        return self._read_choices()

    def _apply_scale(self, scale: Sequence[str]) -> Decoded:
        left, right = read_number(scale[0]), read_number(scale[-1])
        is_numeric, words = all(map(is_number, scale)), [end.casefold() for end in scale]
        if is_numeric and left == right:
            raise Refusal(f"The two ends of the scale {':'.join(scale)} are the same number.")
        if len(self._roles) > len(scale):
            if not (is_numeric and abs(right - left) == 2):
                raise Refusal("Three items need three responses: --scale 1:3, --scale 0:2, or keys such as f:g:h.")
            words.insert(1, spell_value((left + right) / 2))
        elif is_numeric and len(scale) == 2:
            is_between = any(min(left, right) < _read_position(word) < max(left, right) for word in self._counts)
            if is_between or abs(right - left) != 1 or left % 1 or self._options.task == "slider":
                return self._grade(left, right, f"has no slider position from {scale[0]} to {scale[1]}")
        read = (lambda word: spell_value(read_number(word))) if is_numeric else str
        places = {read(word): place for place, word in enumerate(words)}
        return self._choose(self._responses.look_up(lambda word: places.get(read(word), UNREAD)))

    def _choose(self, places: np.ndarray) -> Decoded:
        what = "neither option" if len(self._roles) == 2 else "none of the three items"
        return Decoded(places, reason=f"has an answer that is {what}")

    def _grade(self, left: float, right: float, reason: str) -> Decoded:
        half = abs(right - left) / 2
        positions = self._responses.look_up(_read_position, np.float64)
        is_on_scale = (positions >= min(left, right)) & (positions <= max(left, right))
        offsets = (positions - (left + right) / 2) * math.copysign(1, right - left)
        confidence = np.minimum((half + np.abs(offsets)) / (2 * half), 1)
        return Decoded(np.where(is_on_scale, offsets > 0, UNREAD).astype(np.int8), confidence, reason)

    def _read_slider(self) -> Decoded:
        decoded = self._grade(-5, 5, "has no slider position from -5 to 5")
        numbers = Counter[float]()
        for word, n_rows in self._counts.items():
            numbers[_read_position(word)] += n_rows
        fewer, more = sorted(sum(n for x, n in numbers.items() if 0 < x * sign <= 5) for sign in (-1, 1))
        outside = [n for x, n in numbers.items() if abs(x) > 5]
        is_one_sided = fewer <= more // 20 and (more >= MIN_ONE_SIDED or (more >= 3 and 6 in map(abs, numbers)))
        # One value outside the range may be a code for a missing response, but several are a longer scale.
        if is_one_sided or (len(outside) > 1 and sum(outside) > max(2, self._counts.total() / 20)):
            as_it_is = Suggestion("The scale does run from -5 to 5.", self._options.add(scale=SLIDER_ENDS))
            raise self._refuse(
                f"{self._describe_values()}, but a slider runs from -5 (left) to 5 (right)",
                [*self._propose_scales(), *[as_it_is] * (sum(outside) < self._counts.total() / 2)],
            )
        return self._check_share(decoded, is_settled=False, least=2)

    def _read_choices(self) -> Decoded:
        responses, n_places, n_rows = self._responses, len(self._roles), self._counts.total()
        codings = responses.find_codings([self._layout.sheet.headings[self._layout.columns[r]] for r in self._roles])
        complete = [coding for coding in codings if len(set(coding.values())) == n_places]
        fitting = complete or [coding for coding in codings if len(coding) == len(self._counts)]
        merged = {word: place for coding in fitting for word, place in coding.items()}
        by_place, n_named = responses.place(merged), responses.count_read(responses.by_name)
        n_placed = responses.count_read(by_place)
        if n_named == n_rows:
            is_either = n_placed == n_rows and (by_place != responses.by_name)[responses.counted].any()
            if is_either and not self._is_explicit and (n_places == 3 or n_rows >= 5):
                names = Suggestion(
                    "They are the items' names.", self._options.add(columns=self._layout.refer(self._role))
                )
                raise self._refuse(
                    f"{self._describe_values()}, which could be names or places", [names, *self._propose_scales()]
                )
            return self._choose(responses.by_name)
        if n_places == 2 and self._counts.keys() <= {"0", "1", "-1"}:
            coded = " and ".join(sorted(self._counts))
            raise self._refuse(f"its answers are coded {coded}, and either could mean left", self._propose_scales())
        if n_named >= n_placed and n_named > n_rows / 2:
            return self._check_share(self._choose(responses.by_name), self._is_explicit)
        is_contested = any(merged[word] != place for coding in fitting for word, place in coding.items())
        if is_contested or not (complete or (fitting and len(merged) == len(set(merged.values())))):
            raise self._refuse(f"{self._describe_values()}, and nothing says which means which option", self._propose())
        return self._check_share(self._choose(by_place), self._is_explicit and not self._is_longer_scale(merged))

    def _is_longer_scale(self, coding: Mapping[str, int]) -> bool:
        return all(map(is_number, coding)) and any(is_number(word) and word not in coding for word in self._counts)

    def _check_share(self, decoded: Decoded, is_settled: bool, least: int = 0) -> Decoded:
        counted, tables = self._responses.counted, self._cells.tables
        is_unread = counted & (decoded.places == UNREAD)
        totals, unread = (
            np.bincount(tables[mask], minlength=len(self._cells.layouts)) for mask in (counted, is_unread)
        )
        name, n_unread, n_rows = self._name, int(unread.sum()), int(totals.sum())
        if n_unread <= max(least, MAX_UNREAD_SHARE * n_rows):
            # One file of several may have another coding.
            if not len(misfits := np.flatnonzero(unread > np.maximum(2, MAX_UNREAD_SHARE * totals))):
                return decoded
            name, n_unread, n_rows = self._cells.layouts[misfits[0]].sheet.name, unread[misfits[0]], totals[misfits[0]]
            is_unread &= tables == misfits[0]
        examples = join_words([f"“{word[:40]}”" for word, _ in self._responses.count(is_unread).most_common(3)])
        cause = f"{n_unread:,} of the {n_rows:,} responses in {self._column} cannot be read, such as {examples}"
        can_settle = unread.sum() <= totals.sum() / 2
        if is_settled and can_settle:
            decoded.warnings.append(f"In {name}, {cause}. They are left out.")
            return decoded
        if len(self._counts) > 3 and all(map(is_number, self._counts)):
            cause += f", and {self._describe_values()}"
        raise self._refuse(cause, [*self._propose(), *self._propose_leaving_out(decoded, can_settle)], name)

    def _refuse(self, cause: str, suggestions: list[Suggestion], name: str = "") -> AmbiguousReading:
        new = [suggestion for suggestion in suggestions if suggestion.options != self._options]
        advice = "" if new else " Say what they mean with --scale LEFT:RIGHT, or name another column with --column."
        return AmbiguousReading(f"{name or self._name} is ambiguous: {cause}.{advice}", new)

    def _describe_values(self) -> str:
        numbers = self._list_numbers()
        if len(numbers) > 3:
            return f"the responses in {self._column} run from {numbers[0]:g} to {numbers[-1]:g}"
        words = sorted(word for word, _ in self._counts.most_common(5))
        listed = [f"“{word[:40]}”" for word in words] + ["others"] * (len(self._counts) > 5)
        return f"the responses in {self._column} are {join_words(listed)}"

    def _list_numbers(self) -> list[float]:
        numbers = sorted({number for word in self._counts if not math.isnan(number := _read_position(word))})
        # Beside a short scale, 99 and -999 stand for a missing response.
        short = [number for number in numbers if abs(number) < 99]
        return short if short and max(map(abs, short)) <= 11 else numbers

    def _propose(self) -> list[Suggestion]:
        layout = self._layout
        items = [layout.columns[role] for role in layout.form[:3]]
        # People who picked the target were not asked about it.
        others = propose_responses(layout.sheet, self._options, sorted(items), layout.columns[self._role], items[:1])
        n_targets = (self._cells.name(self._role) == self._cells.name(layout.form[0]))[self._responses.counted].sum()
        n_named = self._responses.count_read(self._responses.by_name)
        if n_targets and layout.task.has_target and n_targets + n_named > 0.8 * self._counts.total():
            return list(others)
        are_names = n_named > self._counts.total() / 2 and not all(map(is_number, self._counts))
        return [] if are_names else self._propose_scales()

    def _propose_scales(self) -> list[Suggestion]:
        numbers, n_places = self._list_numbers(), len(self._roles)
        if n_places == 2 and len(numbers) > 2:
            ends = numbers[0], numbers[-1]
            if len(numbers) > 11 or any(number % 1 for number in numbers):
                ends = next(((low, high) for low, high in USUAL_SCALES if low <= ends[0] and ends[1] <= high), ends)
            return [
                Suggestion(
                    f"{left} means surely left, and {right} surely right.", self._options.add(scale=(left, right))
                )
                for left, right in ([spell_value(float(end)) for end in order] for order in (ends, ends[::-1]))
            ]
        if n_places == 3 and set(numbers) <= {0, 1, 2, 3} and numbers:
            scales = [("1", "3"), ("0", "2")]
            return [Suggestion(f"They count the places from {s[0]}.", self._options.add(scale=s)) for s in scales]
        common = self._counts.most_common(n_places)
        words = sorted((word for word, _ in common), key=_order_keys)
        words = ["0", "1"] if words in (["0"], ["1"]) else words
        if len(words) < n_places or sum(n for _, n in common) < self._counts.total() / 2 or ":" in "".join(words):
            return []
        return [
            Suggestion(f"“{scale[0]}” means left, and “{scale[-1]}” right.", self._options.add(scale=scale))
            for scale in (words, words[::-1])
        ]

    def _propose_leaving_out(self, decoded: Decoded, can_settle: bool) -> list[Suggestion]:
        read = self._responses.count(self._responses.counted & (decoded.places != UNREAD))
        column = self._layout.refer(self._role)
        if can_settle and decoded.confidence is not None:
            options = self._options.add(scale=SLIDER_ENDS)
        elif can_settle and not self._is_longer_scale(dict.fromkeys(read, 0)):
            options = self._options.add(columns=column)
        elif 0 < len(read) <= 12:
            options = self._options.add(where={column[self._role]: tuple(sorted(read))})
        else:
            return []
        return [Suggestion("Those rows are not answers, and can be left out.", options)]


def _read_position(word: str) -> float:
    return read_number(word.removesuffix("%"))


def _list_forms(word: str) -> list[str]:
    return [word] if is_number(word) else [DECORATION.sub("", simplify_title(word)), simplify_title(word)]


def _find_stem(name: str) -> str:
    stem = PurePosixPath(name.replace("\\", "/")).stem.casefold()
    # A response of 1 is likelier a place than the item 1.png.
    return name if is_number(stem) or len(stem) < 2 else stem


def _order_keys(word: str) -> tuple[float, int, str]:
    """Numbers by size, and keys from the left of the keyboard."""
    return read_number(word) if is_number(word) else 0, KEYBOARD.find(word), word
