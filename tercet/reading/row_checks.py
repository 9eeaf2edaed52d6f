"""Step 3: what each row says, or why it is left out."""

from dataclasses import dataclass

import numpy as np

from embedding._query_sets import encode_rows, find_repeated_items
from tercet.errors import Refusal
from tercet.files.cells import name_item
from tercet.files.names import order_naturally
from tercet.options import AmbiguousReading, Suggestion
from tercet.reading.chosen_options import locate_choices
from tercet.reading.column_mapping import Layout, list_columns
from tercet.reading.headings import CHOICE, ORDERED, VOTES
from tercet.reading.loading import Cells, convert_texts
from tercet.reading.marked_rows import ORDINARY, REASONS
from tercet.reading.responses import MAX_UNREAD_SHARE, TIE, UNREAD, Responses
from tercet.reading.screens import count_rows
from tercet.tasks import PickTask
from tercet.tasks.arrangement import LEAST_ITEMS
from tercet.tasks.rating import DIRECTIONS
from tercet.wording import join_words, spell_number

MAX_WEIGHT = 10**12
# Its square must be a number too.
MAX_VALUE = 1e100
NO_ANSWER = "has no answer"


@dataclass
class Rows:
    """One entry for each row of the cells."""

    # Positions among the cells' names, in the order of the task's roles.
    items: np.ndarray
    confidence: np.ndarray
    # Positions in KINDS.
    kinds: np.ndarray
    # Positions in `reasons`: the first reason for which each row is left out. It finishes the sentence "The row ...".
    faults: np.ndarray
    reasons: list[str]
    # As `Answers.shown`, and -1 in a row that does not say.
    shown: np.ndarray | None = None
    # A rating with its direction, or an item's x and y.
    values: np.ndarray | None = None
    # Equal for the rows that share a screen.
    screens: np.ndarray | None = None

    @property
    def is_usable(self) -> np.ndarray:
        return (self.faults == 0) & (self.kinds == ORDINARY)

    @property
    def is_set_aside(self) -> np.ndarray:
        return (self.faults == 0) & (self.kinds != ORDINARY)

    def reject(self, mask: np.ndarray, reason: str) -> None:
        self.faults[mask & (self.faults == 0)] = len(self.reasons)
        self.reasons.append(reason)

    def list_left_out(self, cells: Cells) -> dict[str, list[int]]:
        """The lines for each reason, in the order of their first ones. A row's kind comes before its faults."""
        codes = np.where(self.kinds == ORDINARY, self.faults, self.kinds.astype(np.int16) + len(self.reasons))
        reasons = [*self.reasons, *REASONS.values()]
        lines = {reasons[code]: cells.get("line")[codes == code].tolist() for code in np.unique(codes[codes > 0])}
        return dict(sorted((lines | cells.broken).items(), key=lambda entry: entry[1][0]))


def check_rows(cells: Cells, keeps_strangers: bool = False) -> Rows:
    layout = cells.layouts[0]
    items = [cells.get_names(role) for role in layout.item_roles]
    kinds = np.minimum.reduce([cells.get(("marks", "")), *cells.list_columns("marks").values()])
    rows = Rows(np.column_stack(items), cells.get("confidence"), kinds, np.zeros(len(cells), np.int16), [""])
    for name, codes in cells.list_columns("where").items():
        rows.reject(~_select(cells, name, codes), f"has another value in “{name}”")
    rows.kinds[rows.faults > 0] = ORDINARY
    if not layout.task.picks_one and not layout.task.n_values:
        _check_sizes(cells, rows)
    rows.reject(np.any([column == 0 for column in items], axis=0), "lacks an item")
    if not layout.response_roles and layout.task.picks_one:
        _check_picked_items(cells, rows)
    rows.reject(find_repeated_items(rows.items), "repeats an item")
    if not keeps_strangers and len(items) > 1:
        rows.reject(_find_strangers(rows), f"names {spell_number(len(items))} items that no other row has")
    if layout.task.picks_one:
        _read_picks(cells, rows)
    else:
        _read_orders(cells, rows)
    if not rows.is_usable.any():
        causes = [f" Line {cells.name_line(some[0])} {reason}." for reason, some in rows.list_left_out(cells).items()]
        raise AmbiguousReading(f"{cells.name} has no usable rows.{''.join(causes)}", suggest_marked_rows(cells))
    return rows


def _read_picks(cells: Cells, rows: Rows) -> None:
    layout = cells.layouts[0]
    if layout.form == ORDERED and cells.columns.keys() >= {"left", "right"}:
        _find_sides(cells, rows)
    elif len(layout.response_roles) == 1:
        _apply_responses(cells, rows)
    elif layout.form == VOTES:
        _swap_sides(cells, rows)
    _check_numbers(cells, rows)
    if layout.form != VOTES and not layout.options.columns.keys() & {*_list_deciding_roles(layout), "answer"}:
        for name in cells.list_columns("responses"):
            _compare_responses(cells, rows, name)
    if layout.options.task == "choice":
        rows.confidence[rows.confidence > 0.5] = np.nan
    if "screen" in layout.columns and layout.form != VOTES:
        rows.screens = _number_screens(cells, rows)


def _read_orders(cells: Cells, rows: Rows) -> None:
    layout = cells.layouts[0]
    _check_numbers(cells, rows)
    if not layout.task.n_values:
        if layout.response_roles:
            _apply_choices(cells, rows)
        return
    rows.values = np.column_stack([cells.get(role) for role in layout.response_roles])
    largest: np.ndarray = np.abs(rows.values).max(axis=1)
    rows.reject(~(largest < MAX_VALUE), f"has no number for {join_words(layout.response_roles)}")
    if layout.task.scales_by_person:
        rows.values = np.column_stack([rows.values, np.full(len(cells), DIRECTIONS[layout.response_roles[0]])])
    else:
        _check_arrangements(cells, rows)


def _check_sizes(cells: Cells, rows: Rows) -> None:
    layout = cells.layouts[0]
    for stem, roles in [("option", layout.option_roles), ("choice", layout.response_roles or layout.option_roles)]:
        is_longer = cells.get_names(f"{stem}{len(roles) + 1}") > 0
        # A list of another length fills none of its places.
        is_unsplit = (cells.get_names(f"{stem}s") > 0) & (cells.get_names(roles[0]) == 0)
        rows.reject(is_longer | is_unsplit, f"has another number of {stem}s than most rows")


def _apply_choices(cells: Cells, rows: Rows) -> None:
    task, roles = cells.layouts[0].task, cells.layouts[0].response_roles
    n_given = np.count_nonzero([cells.get_names(role) for role in roles], axis=0)
    rows.reject(n_given == 0, NO_ANSWER)
    rows.reject(n_given < len(roles), f"has fewer than {spell_number(len(roles))} choices")
    places = locate_choices(cells, rows.items[:, 1:], rows.faults == 0)
    rows.reject(places.min(axis=1) < 0, "has a choice that is none of its options")
    rows.reject(find_repeated_items(places), "has one choice twice")
    places[rows.faults > 0] = np.arange(len(roles))
    order = task.interpret(np.broadcast_to(np.arange(task.n_items), rows.items.shape), 1 + places)[0]
    rows.items, rows.shown = np.take_along_axis(rows.items, order, axis=1), order.argsort(axis=1).astype(np.int8)


def _check_arrangements(cells: Cells, rows: Rows) -> None:
    rows.screens = screens = _number_screens(cells, rows)
    whole = np.flatnonzero(rows.faults == 0)
    is_doubled = np.zeros(len(cells), dtype=bool)
    is_doubled[whole] = count_rows(encode_rows(np.column_stack([screens, rows.items]))[whole]) > 1
    if len(doubled := np.flatnonzero(is_doubled & rows.is_usable)):
        item, line = cells.names[rows.items[doubled[0], 0]], cells.name_line(cells.get("line")[doubled[0]])
        raise AmbiguousReading(
            f"{cells.name} has “{item}” twice in one arrangement, first on line {line}. The columns trial and "
            "annotator must tell the arrangements apart, and each must have only the items' final positions."
        )
    rows.reject(np.isin(screens, screens[is_doubled]), "is in an arrangement that repeats an item")
    is_few = np.bincount(screens, rows.faults == 0)[screens] < LEAST_ITEMS
    rows.reject(is_few, f"is in an arrangement of fewer than {spell_number(LEAST_ITEMS)} items")


def _number_screens(cells: Cells, rows: Rows) -> np.ndarray:
    """Their numbers may start again for each table, person, condition, session or kind of trial."""
    keys = [cells.get(role) for role in ("table", "annotator", "condition", "session")]
    keys += [rows.kinds, cells.get_names("screen")]
    return np.unique(encode_rows(np.column_stack(keys)), return_inverse=True)[1]


def suggest_marked_rows(cells: Cells) -> list[Suggestion]:
    """For marks that were found in columns other than Tercet's own."""
    layout = cells.layouts[0]
    own = [layout.quote(role) for role in ("kind", "excluded") if role in layout.columns]
    found = [
        name for name, kinds in cells.list_columns("marks").items() if name not in own and (kinds != ORDINARY).any()
    ]
    meaning = f"The rows are all data, whatever {' or '.join(found)} says."
    return [layout.suggest(meaning, columns={"kind": ""})] if found else []


def _select(cells: Cells, name: str, codes: np.ndarray) -> np.ndarray:
    def simplify(text: str) -> str:
        return name_item(text).strip("[]'\" ").casefold()

    values = cells.layouts[0].options.where[name]
    present = [cells.texts[code] for code in np.flatnonzero(np.bincount(codes))]
    known, wanted = set(map(simplify, present)), set(map(simplify, values))
    for value in values:
        if simplify(value) not in known:
            some = ", ".join(f"“{text[:40]}”" for text in present[:12])
            raise Refusal(f"No row of {cells.name} has “{value}” in the column {name}. Its values include {some}.")
    return convert_texts(codes, cells.texts, lambda text: simplify(text) in wanted).astype(bool)


def _check_picked_items(cells: Cells, rows: Rows) -> None:
    """`item1,item2,odd` is a misreading if the third item is in another column, and `odd` only points to one."""
    layout, usable = cells.layouts[0], np.flatnonzero(rows.is_usable)
    # From all over the table, which may be sorted.
    items = rows.items[usable[:: len(usable) // 1_000 + 1]]
    n_values = [len(set(column)) for column in items.T.tolist()]
    is_place = n_values[layout.task.chosen] <= 3 and min(np.delete(n_values, layout.task.chosen)) > 6
    n_repeating = sum(len(set(row)) < len(row) for row in items.tolist())
    if len(items) >= 20 and (is_place or n_repeating > 0.5 * len(items)) and not layout.is_own:
        column = layout.quote(layout.form[layout.task.chosen])
        cause = f"{cells.name} is ambiguous: {column} seems to point to an item in another column, and not to hold one."
        raise AmbiguousReading(cause, advice=list_columns(layout.sheet))


def _find_strangers(rows: Rows) -> np.ndarray:
    """Where items recur, a row that shares none is a footer or a remark. As an answer it could place nothing."""
    counts = np.bincount(rows.items[rows.faults == 0].ravel(), minlength=rows.items.max(initial=0) + 1)
    if (counts == 1).sum() >= (counts > 1).sum():
        return np.zeros(len(rows.items), dtype=bool)
    return (counts == 1)[rows.items].all(axis=1)


def _find_sides(cells: Cells, rows: Rows) -> None:
    left, right = cells.get_names("left"), cells.get_names("right")
    rows.shown = np.full((len(cells), 3), -1, np.int8)
    rows.shown[(left == rows.items[:, 1]) & (right == rows.items[:, 2])] = 0, 1, 2
    rows.shown[(left == rows.items[:, 2]) & (right == rows.items[:, 1])] = 0, 2, 1


def _apply_responses(cells: Cells, rows: Rows) -> None:
    layout = cells.layouts[0]
    task, n_options = layout.task, len(layout.option_roles)
    assert isinstance(task, PickTask)
    responses = Responses(cells, layout.response_roles[0], layout.option_roles, rows.is_usable)
    places, confidence, is_by_name = responses.decode()
    if not is_by_name:
        _swap_sides(cells, rows)
    if confidence is None:
        rows.reject(~responses.is_given, NO_ANSWER)
        what = "neither option" if n_options == 2 else f"none of the {spell_number(n_options)} items"
        rows.reject(places == UNREAD, f"has an answer that is {what}")
        rows.confidence[places == TIE] = 0.5
    else:
        ends = layout.options.scale or ("-5", "5")
        rows.reject(places == UNREAD, f"has no slider position from {ends[0]} to {ends[-1]}")
        rows.confidence = confidence
    # For each place that can be chosen, the shown items in the order of the task's roles.
    positions = np.tile(np.arange(task.n_items, dtype=np.int8), (n_options, 1))
    orders = task.order_by_role(positions, np.array(task.options))
    for place, order in enumerate(orders):
        rows.items[places == place] = rows.items[places == place][:, order]
    rows.shown = orders.argsort(axis=1).astype(np.int8)[np.maximum(places, 0)]


def _swap_sides(cells: Cells, rows: Rows) -> None:
    """A response names a side, but the options' columns may follow the design, with another column for the sides."""
    layout = cells.layouts[0]
    if "swapped" not in layout.columns:
        return
    names, column = cells.get_names("swapped"), layout.quote("swapped")
    values = sorted(np.unique(names[rows.is_usable]), key=lambda code: order_naturally(cells.names[code]))
    is_given = "swapped" in layout.options.columns
    if len(values) < 2 or (not is_given and "left" in layout.quote("left").casefold()):
        return
    if is_given and len(values) == 2:
        rows.items[names == values[1]] = rows.items[names == values[1]][:, [0, 2, 1]]
        return
    left, right = layout.refer("left", "right").values()
    suggestions = []
    for value, sides in zip(values[:2], [(right, left), (left, right)], strict=True):
        meaning = f"{layout.quote('left')} was on the right where {column} is “{cells.names[value]}”."
        columns = {"left": sides[0], "right": sides[1], **layout.refer("swapped")}
        suggestions.append(layout.suggest(meaning, columns=columns))
    cause = f"{cells.name} is ambiguous: {column} may say which option was on which side."
    cause += " If it does not, give that column no role."
    raise AmbiguousReading(cause, suggestions if len(values) == 2 else [], "The option --column swapped= does so.")


def _check_numbers(cells: Cells, rows: Rows) -> None:
    is_off_scale = (rows.confidence < 0.5) | (rows.confidence > 1)
    doubted = cells.get("line")[is_off_scale & rows.is_usable]
    rows.reject(is_off_scale, "has a confidence that is not from 0.5 to 1")
    # Keeping only the rows that happen to say 1 on a scale of 1 to 5 would be a silent misreading.
    if len(doubted) > max(2, rows.is_usable.sum() / 4):
        raise AmbiguousReading(
            f"The confidence in {cells.name} seems to be on another scale: {len(doubted):,} rows, the first on line "
            f"{cells.name_line(doubted[0])}, are not from 0.5 (a guess) to 1 (sure). Rescale it to use it.",
            [cells.layouts[0].suggest("The answers are to be read as plain choices.", columns={"confidence": ""})],
        )
    if "weight" in cells.columns:
        weights = cells.get("weight")
        rows.reject(
            (weights <= 0) | (weights > MAX_WEIGHT), "has a weight that is not a number above 0 and up to 10^12"
        )
    if "left_votes" in cells.columns:
        left, right = cells.get("left_votes"), cells.get("right_votes")
        is_invalid = (np.minimum(left, right) < 0) | (np.maximum(left, right) > MAX_WEIGHT)
        rows.reject(is_invalid, "has votes that are not a number from 0 to 10^12")
        rows.reject(left + right == 0, "has no votes")


def _list_deciding_roles(layout: Layout) -> tuple[str, ...]:
    """Those of the columns that say what people answered."""
    return layout.response_roles or layout.item_roles[1:]


def _compare_responses(cells: Cells, rows: Rows, name: str) -> None:
    """Refuse if an unused column of responses contradicts the answers, as when the columns read hold the design."""
    layout = cells.layouts[0]
    roles, said = layout.option_roles, _list_deciding_roles(layout)
    has_sides = rows.shown is not None and (rows.shown[rows.is_usable] >= 0).all()
    if layout.form == ORDERED and has_sides:
        roles = CHOICE[1:3]
    responses = Responses(cells, ("responses", name), roles, rows.is_usable & (rows.confidence != 0.5))
    n_given, places = responses.counts.total(), responses.by_name
    enough = (1 - MAX_UNREAD_SHARE) * n_given
    if has_sides and responses.count_read(places) < enough:
        places = responses.read_places()
    if responses.count_read(places) >= enough:
        picked = np.choose(np.maximum(places, 0), [cells.get_names(role) for role in roles])
        n_other = (responses.counted & (places != UNREAD) & (picked != rows.items[:, layout.task.chosen])).sum()
        cause = f"says otherwise in {n_other:,} of {n_given:,} rows" if n_other else ""
    else:
        is_two_valued = sum(n for _, n in responses.counts.most_common(2)) >= enough and len(responses.counts) > 1
        cause = "holds responses too" if layout.describes_design and is_two_valued else ""
    if not cause:
        return
    used = " and ".join(map(layout.quote, said))
    raise AmbiguousReading(
        f"{cells.name} is ambiguous: the answers could be read from {used}, but “{name}” {cause}.",
        [
            layout.suggest_responses(name, roles),
            layout.suggest(f"The answers are in {used}, whatever “{name}” says.", columns=layout.refer(*said)),
        ],
    )
