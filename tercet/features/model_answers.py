"""A model that is given by its answers, as a language model is: telling such a table from features, and reading it."""

from typing import Any

import numpy as np

from tercet.analyses.fits import check_needs
from tercet.answers import Answers
from tercet.catalogue import DEFAULT_METHOD
from tercet.errors import Refusal
from tercet.features.tables import MAX_ITEMS, has_numbers
from tercet.item_models import AnsweringModel, ItemModel, Model
from tercet.methods import METHODS
from tercet.options import AmbiguousReading, Options
from tercet.progress import Progress
from tercet.reading.headings import find_order_roles, find_roles, is_header, simplify_title
from tercet.reading.item_tables import MAX_ROWS_ABOVE, ItemTable
from tercet.reading.pipeline import read_source
from tercet.reading.query_lists import names_all_roles
from tercet.reading.responses import LEAVE_OUT
from tercet.reading.row_checks import NO_ANSWER
from tercet.reading.set_aside import include_set_aside
from tercet.reports.reading import describe_left_out
from tercet.statistics.distances import measure_distances
from tercet.tasks import CHOICE, Task
from tercet.wording import count, join_words

# A wider table is one of features, or a square one.
MAX_COLUMNS = 200


def name_answer_columns(task: Task) -> tuple[str, ...]:
    """A model only picks an option, also where people said how sure they were. An arrangement needs other rows."""
    if task.has_confidence:
        return CHOICE.response_columns
    return task.response_columns if set(task.shown_columns) <= set(task.answer_columns) else ()


def holds_answers(table: ItemTable) -> bool:
    """Features can have headings such as a, b, c and response, and their ratings can be the numbers of items."""
    top = [table.titles, *(row.cells for row in table.sample[:MAX_ROWS_ABOVE])]
    width = max(map(len, top))
    if width > MAX_COLUMNS:
        return False
    if any(_names_screens(cells) for cells in top):
        return True
    of_items = [column for column in range(width) if _holds_items(table, column)]
    has_three_names = sum(not table.holds_numbers(column) for column in of_items) >= 3
    if not any(is_header(cells) or names_all_roles(cells) for cells in top):
        # The reader then says which headings it lacks.
        return has_three_names and not _has_row_for_each_item(table)
    if not _has_row_for_each_item(table):
        return True
    if simplify_title(table.get_title(table.key)) == "name":
        return False
    if has_three_names or not has_numbers(table) or "annotator" in find_roles(table.titles):
        return True
    if len(of_items) < 3:
        return False
    raise Refusal(
        f"{table.name} could hold a model's answers, as its headings suggest, or features, since it has one row of "
        "numbers for each item. For features, give the column of items the heading name. For answers, add a column "
        "annotator with the model's name."
    )


def _names_screens(cells: list[str]) -> bool:
    """Of rankings, selections or arrangements. Ratings are read as a list of pairs, and one arrangement as features."""
    found = find_order_roles(cells).keys() | find_roles(cells).keys()
    is_arranged = found >= {"item", "x", "y"} and bool(found & {"trial", "screen", "annotator"})
    return is_arranged or found >= {"target", "option3", "choice1"}


def _holds_items(table: ItemTable, column: int) -> bool:
    return 2 * sum(table.find(cell) is not None for cell in table.list_cells(column)) > len(table.sample)


def _has_row_for_each_item(table: ItemTable) -> bool:
    """Items recur in answers. Numbers that do not recur may only count the rows."""
    is_counter = table.holds_numbers(table.key) and simplify_title(table.get_title(table.key)) != "name"
    seen: dict[str, list[str]] = {}
    for row in table.read_rows(MAX_ITEMS + 1):
        name = row.get(table.key)
        if not name or table.is_summary(row):
            continue
        if seen.setdefault(name, row.cells) != row.cells or (is_counter and table.find(name) is None):
            return False
        if len(seen) == MAX_ITEMS:
            break
    return True


def read_answers_of_model(source: Any, task: Task, name: str = "") -> Answers:
    """`source` is `Answers`, a DataFrame or a path, and `name` what to call the file. `task` is that of the people."""
    return source if isinstance(source, Answers) else _read(source, name, task, Options())


def needs_map(answers: Answers, task: Task) -> bool:
    """Only picks among the same items can be set against people's query by query."""
    return not task.picks_one or answers.task.roles != task.roles


def read_model_answers(source: Any, task: Task, progress: Progress) -> Model:
    """Answers to another task are compared through the distances in their recommended map."""
    answers = read_answers_of_model(source, task)
    if not needs_map(answers, task):
        return convert_answers(answers)
    origin, method = answers.source, METHODS[DEFAULT_METHOD]
    assert origin
    check_needs(method, answers)
    if len(answers.condition_names) > 1:
        raise Refusal(f"{origin.name} has answers from several conditions. Put each in a table of its own.")
    usable = method.select_usable(answers.standardise())
    fit = method.fit_quietly(usable, {"random_state": 0}, progress)
    fitted = f"the recommended map of its {count(len(usable), answers.task.noun)}"
    return ItemModel(
        usable.items,
        measure_distances(fit.embedding_, fit.groups_),
        "distances",
        source=origin.name,
        paths=origin.paths,
        notes=(f"{origin.name} is compared through the distances in {fitted}.",),
    )


def convert_answers(answers: Answers) -> AnsweringModel:
    origin = answers.source
    assert origin
    answers = include_set_aside(answers, ["shared"])
    kept_lines = set() if answers.kinds is None or answers.lines is None else set(answers.lines.tolist())
    left_out = {reason: [line for line in lines if line not in kept_lines] for reason, lines in origin.left_out.items()}
    notes = [describe_left_out(reason, origin.name_lines(lines)) for reason, lines in left_out.items() if lines]
    notes = [note if note.endswith(".") else f"{note}." for note in notes]
    if len(answers.annotator_names) > 1:
        notes.append(f"Its {len(answers.annotator_names):,} annotators count as one model.")
    return AnsweringModel(
        items=answers.items,
        rows=answers.rows,
        votes=np.where(answers.is_decided, answers.weights, 0),
        conditions=answers.conditions,
        condition_names=answers.condition_names,
        n_answers=answers.total_judgements,
        n_queries=answers.count_queries(),
        n_unusable=sum(len(lines) for reason, lines in left_out.items() if reason != NO_ANSWER),
        source=origin.name,
        paths=origin.paths,
        notes=tuple(f"{origin.name}: {note}" for note in notes),
    )


def _read(source: Any, name: str, task: Task, options: Options) -> Answers:
    """Two doubts need no question here: the task is the people's, and text that names no option is no answer."""
    try:
        return read_source(source, options, name, keeps_strangers=True)
    except AmbiguousReading as doubt:
        for suggestion in doubt.suggestions:
            # What was ranked first was also selected.
            tasks = [task.name] if task.name == "rank" else [task.name, "select"]
            is_settled = suggestion.meaning == LEAVE_OUT or suggestion.options in [
                options.add(task=one) for one in tasks
            ]
            if is_settled and suggestion.options != options:
                return _read(source, name, task, suggestion.options)
        raise Refusal(f"{doubt.cause} {_describe_form(task)}") from None


def _describe_form(task: Task) -> str:
    if not task.picks_one:
        return f"A model's answers need the columns {join_words(task.answer_columns)}."
    return (
        f"A model's answers need the columns {join_words(task.shown_columns)}, and the name of the item that it picked "
        f"under {name_answer_columns(task)[0]}, as in queries.csv."
    )
