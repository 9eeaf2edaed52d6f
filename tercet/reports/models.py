"""Models against people, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING

import msgspec

from tercet.analyses.models import ModelsResult, TestedAnswers
from tercet.catalogue import SIMILARITIES
from tercet.files.result_tables import ResultTable
from tercet.item_models import ANSWERS, SQUARE
from tercet.reports.base import Part
from tercet.reports.comparisons import ComparisonReport
from tercet.reports.findings import Finding, tabulate_rows
from tercet.statistics.models import (
    AnswerCount,
    Difference,
    Disagreement,
    ModelScore,
    PairCount,
    Score,
    Scoreboard,
    ScoreWithCeiling,
)
from tercet.tasks import TASKS, Task
from tercet.wording import count, join_words, list_some, spell_chance, spell_p_value

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

# By name, with the most accurate first.
Ranked = Mapping[str, ModelScore]
# Models on one set of answers.
Board = ModelsResult | Scoreboard

N_PICTURED = 6
N_COLUMNS_NAMED = 15
ABOUT_CEILING = (
    "People disagree with each other, so no model can pass the ceiling, and one inside it is as good as the answers "
    "can show. The band narrows with more people per query."
)
NO_CEILING = (
    "There is no noise ceiling, since too few queries were answered by several people. To get one, ask everyone the "
    "same 30 or more queries: on the site, these are the shared queries under Settings, Quality."
)


class ModelsReport(ComparisonReport[ModelsResult]):
    @cached_property
    def part(self) -> Part:
        result, items = self.result, self.result.items.values.tolist()
        by_accuracy = sorted(result.model_names, key=lambda name: -result.models[name].accuracy)
        ranked = {name: result.models[name] for name in by_accuracy}
        findings = [_describe_accuracy(result, ranked)]
        if result.differences:
            findings.append(_describe_differences(result.differences))
        if result.on_all_answers:
            findings += _describe_all_answers(result, result.on_all_answers)
        if of_items := {name: model for name, model in ranked.items() if model.similarity != ANSWERS}:
            findings.append(_describe_correlations(of_items, result.pairs, TASKS[result.task]))
        for number, name in enumerate(result.model_names if TASKS[result.task].picks_one else [], start=1):
            findings.append(_describe_disagreements(result, name, number, items))
        return Part("Models against people", items, findings, [*self.list_cautions(), *_list_cautions(result)])

    def summarise(self) -> list[str]:
        lines = super().summarise()
        return lines if self.result.ceiling else [*lines, NO_CEILING]


def _list_cautions(result: ModelsResult) -> Iterator[str]:
    for name in result.model_names:
        model = result.models[name]
        yield from model.notes
        if model.missing_items:
            yield f"{name} lacks {count(len(model.missing_items), 'item')}: {list_some(model.missing_items)}."
        if model.undecided_share > 0.25:
            yield f"{name} has no preference on {model.undecided_share:.0%} of the answers, and guesses."
        if model.interval[1] < result.chance and model.similarity in SQUARE:
            yield f"{name} does worse than chance. Check that it holds {model.similarity}, as it was read."
    if result.ceiling and not result.has_annotators:
        yield "The answers name no annotators, so the ceiling takes each answer to a query for another person's."
    if result.n_conditions > 1:
        yield f"The models are scored on all {result.n_conditions} conditions together."


def _describe_accuracy(result: ModelsResult, ranked: Ranked) -> Finding:
    about_models = " ".join(
        _state_coverage(name, model) or f"{name} compares items by {_spell_measure(model)}."
        for name, model in ranked.items()
    )
    return Finding(
        name="models",
        title="Which model predicts people's answers?",
        sentence=f"{_state_best(result, ranked, result.chance)}{_account_for_answers(result.tested)} {about_models}"
        f"{_explain_accuracy(result)}",
        hint=ABOUT_CEILING if result.ceiling else NO_CEILING,
        methods=_describe_scoring(result, ranked),
        table=_tabulate_accuracy(result, ranked, result.models),
        plot=lambda _: _plot_accuracy(result, ranked, result.chance),
    )


def _describe_all_answers(result: ModelsResult, board: Scoreboard) -> Iterator[Finding]:
    """What the other models would have without those that answered only some queries."""
    names = sorted(filter(board.models.__contains__, result.model_names), key=lambda name: -board.models[name].accuracy)
    ranked = {name: board.models[name] for name in names}
    answering = join_words([name for name in result.model_names if name not in ranked])
    yield Finding(
        name="models-all",
        title=f"And on all answers, without {answering}?",
        sentence=_state_best(board, ranked, result.chance),
        hint=f"These include queries that {answering} did not answer. Do not set them against the scores above.",
        methods=f"On all {_spell_answers(board.tested)}, the accuracy was: {_spell_scores(ranked)}."
        f"{_describe_ceiling(board, ranked, TASKS[result.task])}",
        table=_tabulate_accuracy(board, ranked, result.models),
        plot=lambda _: _plot_accuracy(board, ranked, result.chance),
    )
    if board.differences:
        finding = _describe_differences(board.differences)
        yield replace(finding, name="differences-all", title="Do they differ on all answers?")


def _has_ceiling_on_fewer_answers(board: Board) -> bool:
    return board.ceiling_answers is not None and board.ceiling_answers.n_answers != board.tested.n_answers


def _state_best(board: Board, ranked: Mapping[str, ScoreWithCeiling], chance: float) -> str:
    name, best = next(iter(ranked.items()))
    most = "the most answers, " if len(ranked) > 1 else ""
    scope = "" if board.tested.samples_annotators else ", for these annotators only"
    sentence = (
        f"{name} predicts {most}{best.accuracy:.1%} of {_spell_answers(board.tested)} "
        f"(95% interval{scope}: {_spell_span(best.interval)}), where chance is {spell_chance(chance)}"
    )
    if best.on_ceiling_answers and _has_ceiling_on_fewer_answers(board):
        sentence += f"; on the queries that several people answered it has {_spell_score(best.on_ceiling_answers)},"
    if board.ceiling:
        sentence += f" and the noise ceiling is {_spell_span(board.ceiling)}"
    return f"{sentence}."


def _state_coverage(name: str, model: ModelScore) -> str:
    """Empty unless the model is given by its answers."""
    if not model.coverage:
        return ""
    n_answers, n_queries, n_shared, n_unusable = msgspec.structs.astuple(model.coverage)
    sentence = (
        f"{name} gave {count(n_answers, 'usable answer')} to {count(n_queries, 'query', 'queries')}, {n_shared:,} of "
        "which people answered too."
    )
    if n_unusable:
        sentence += f" {count(n_unusable, 'more row')} could not be used."
    if n_answers > n_queries:
        sentence += " Where it answered a query several times, its most frequent answer counts."
    return sentence


def _describe_scoring(result: ModelsResult, ranked: Ranked) -> str:
    tested = result.tested
    models = join_words([f"{name} ({_spell_measure(model)})" for name, model in ranked.items()])
    each = "each" if len(ranked) > 1 else "it"
    sampled = "annotators and queries" if tested.samples_annotators else "queries, for these annotators"
    coverage = "".join(f" {_state_coverage(name, model)}" for name, model in ranked.items() if model.coverage)
    return (
        f"We scored {models} by the share of the same {_spell_answers(tested)} that {each} predicted, with "
        f"cluster-robust 95% intervals over {sampled}: {_spell_scores(ranked)}.{coverage}"
        f"{_account_for_answers(tested)}{_explain_accuracy(result)}"
        f"{_describe_ceiling(result, ranked, TASKS[result.task])}"
    )


def _explain_accuracy(result: ModelsResult) -> str:
    scoring = TASKS[result.task].scoring
    return scoring and f" An answer is predicted as far as its comparisons are. {scoring}"


def _describe_ceiling(board: Board, ranked: Mapping[str, ScoreWithCeiling], task: Task) -> str:
    if not (board.ceiling and board.ceiling_answers):
        return ""
    rule = "majority" if task.picks_one else "mean answer"
    text = (
        f" The noise ceiling, {_spell_span(board.ceiling)}, is the accuracy of the {rule} without and with the "
        f"person predicted, on the {_spell_answers(board.ceiling_answers)} that several people answered."
    )
    if _has_ceiling_on_fewer_answers(board):
        on_those = {name: score.on_ceiling_answers for name, score in ranked.items() if score.on_ceiling_answers}
        text += f" On those, the accuracy was: {_spell_scores(on_those)}."
    return text


def _spell_scores(scores: Mapping[str, Score]) -> str:
    return "; ".join(f"{name} {_spell_score(score)}" for name, score in scores.items())


def _spell_score(score: Score) -> str:
    return f"{score.accuracy:.1%} ({_spell_span(score.interval)})"


def _account_for_answers(tested: TestedAnswers) -> str:
    """A sentence in which the answers that were scored and those left out add up. Empty if all were scored."""
    counts = {
        "to adaptive queries, which are harder than random ones": tested.n_adaptive,
        "on an item or a pair that a model lacks": tested.n_without_items,
        "that favoured neither option": tested.n_ties,
        "to queries that a model did not answer": tested.n_unanswered,
    }
    parts = [f"{count(n_answers, 'answer')} {cause}" for cause, n_answers in counts.items() if n_answers]
    if not parts:
        return ""
    total = tested.n_answers + sum(counts.values())
    return f" Of {total:,} in all, every model's score leaves out {join_words(parts)}."


def _tabulate_accuracy(board: Board, ranked: Mapping[str, ScoreWithCeiling], models: Ranked) -> ResultTable:
    header = ["model", "similarity", "accuracy", "low", "high", "n_answers"]
    of_ceiling = ["accuracy_on_ceiling_answers", "ceiling_low", "ceiling_high", "n_ceiling_answers"]
    rows = []
    for name, model in ranked.items():
        row: list[object] = [name, models[name].similarity, model.accuracy, *model.interval, board.tested.n_answers]
        if model.on_ceiling_answers and board.ceiling and board.ceiling_answers:
            row += [model.on_ceiling_answers.accuracy, *board.ceiling, board.ceiling_answers.n_answers]
        else:
            row += [None] * len(of_ceiling)
        rows.append(row)
    return tabulate_rows(header + of_ceiling, rows)


def _plot_accuracy(board: Board, ranked: Mapping[str, ScoreWithCeiling], chance: float) -> "Plot":
    from tercet.figures.bars import Bars, plot_bars

    def lay_out(title: str, scores: Sequence[Score], ceiling: list[float] | None) -> Bars:
        return Bars(
            title,
            "Accuracy, with 95% interval",
            list(ranked),
            [score.accuracy for score in scores],
            [score.interval for score in scores],
            base=chance,
            base_name="Chance",
            limits=(chance, board.ceiling[1] if board.ceiling else chance),
            ceiling=ceiling,
            is_percent=True,
        )

    title, scores = f"The {_spell_answers(board.tested)}", list(ranked.values())
    if not (board.ceiling_answers and _has_ceiling_on_fewer_answers(board)):
        return plot_bars(lay_out(title, scores, board.ceiling))
    shared_title = f"The {_spell_answers(board.ceiling_answers)} that several people answered"
    shared_scores = [model.on_ceiling_answers for model in scores if model.on_ceiling_answers]
    return plot_bars(lay_out(title, scores, None), lay_out(shared_title, shared_scores, board.ceiling))


def _spell_answers(answers: AnswerCount) -> str:
    return f"{count(answers.n_answers, 'answer')} to {count(answers.n_queries, 'query', 'queries')}"


def _spell_span(ends: Sequence[float]) -> str:
    return f"{ends[0]:.1%} to {ends[1]:.1%}"


def _spell_measure(model: ModelScore) -> str:
    """The measure, and the columns or the network that it was taken on."""
    text = (SIMILARITIES | SQUARE | {ANSWERS: "its own answers to the same queries"})[model.similarity]
    if model.network:
        text += f", from {model.network}"
    elif model.columns and (model.n_columns or 0) > N_COLUMNS_NAMED:
        text += f", in {model.n_columns:,} columns starting with {join_words(model.columns[:3])}"
    elif model.columns:
        text += f": {join_words(model.columns)}"
    if model.is_measure_from_answers:
        text += "; each half of the queries clearly favoured this measure"
    return text


def _describe_differences(differences: Sequence[Difference]) -> Finding:
    first = differences[0]
    (better, worse), (low, high) = first.models, first.interval
    verdict = "a clear lead" if first.p_value < 0.05 else "which may be chance"
    lead = (
        f"{100 * first.difference:.1f} percentage points (95% interval: {100 * low:z.1f} to {100 * high:z.1f}; "
        f"{spell_p_value(first.p_value)})"
    )
    hint = "Each difference is taken answer by answer, which is more precise than comparing the two intervals above."
    method = "We compared models by their paired differences, with the same clusters"
    if len(differences) > 1:
        hint += " The p-values allow for the number of pairs, and the intervals do not."
        method += " and Holm's correction"

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        names = [pair.models[0] for pair in differences]
        seconds = [("\N{MINUS SIGN}", pair.models[1]) for pair in differences]
        values = [100 * pair.difference for pair in differences]
        intervals = [[100 * end for end in pair.interval] for pair in differences]
        axis = "Percentage points, with 95% interval"
        return plot_bars(Bars("Paired differences", axis, names, values, intervals, seconds=seconds))

    rows = [[*pair.models, pair.difference, *pair.interval, pair.p_value] for pair in differences]
    return Finding(
        name="differences",
        title="Do the models differ?",
        sentence=f"{better} leads {worse} by {lead}, {verdict}.",
        hint=hint,
        methods=f"{method}; {better} led {worse} by {lead}.",
        table=tabulate_rows(["model", "other", "difference", "low", "high", "p_value"], rows),
        plot=plot,
    )


def _describe_correlations(ranked: Ranked, pairs: PairCount, task: Task) -> Finding:
    values = {name: model.rank_correlation for name, model in ranked.items()}
    spelt = join_words([f"{_spell_correlation(value)} for {name}" for name, value in values.items()])
    over = count(pairs.n_pairs, "pair")
    measure = "the share of answers that found it the closer pair"
    if task.n_values:
        measure = f"read from its mean value in the {task.noun}s"

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        lengths = [nan if value is None else value for value in values.values()]
        axis = "Rank correlation with people's"
        return plot_bars(Bars(f"Similarities of {over}", axis, list(values), lengths, limits=(0, 1)))

    rows = [[name, value, pairs.n_pairs] for name, value in values.items()]
    return Finding(
        name="correlations",
        title="Do the models rank pairs as people do?",
        sentence=f"Over {over} of items, the rank correlation with people's similarities is {spelt}.",
        hint="The same order gives 1, and an unrelated one 0. People's similarity of a pair is "
        f"{measure}. The typical pair has {count(round(pairs.median_answers), 'answer')}, and "
        "few answers lower every model's value.",
        methods=f"Spearman's correlation over {over} between a model's similarities and people's was {spelt}. "
        f"People's similarity of a pair was {measure}.",
        table=tabulate_rows(["model", "rank_correlation", "n_pairs"], rows),
        plot=plot,
    )


def _spell_correlation(value: float | None) -> str:
    return "undefined" if value is None else f"{value:z.2f}"


def _describe_disagreements(result: ModelsResult, name: str, number: int, items: Sequence[str]) -> Finding:
    task, queries = TASKS[result.task], result.models[name].disagreements

    def plot(marks: "Marks") -> "Plot":
        from tercet.figures.queries import ShownQuery, plot_queries

        shown = [
            ShownQuery([items.index(item) for item in query.items], _caption(task, query), query.people, query.model)
            for query in queries[:N_PICTURED]
        ]
        return plot_queries(marks, f"What people and {name} take for {task.pick_name}", shown)

    methods = (
        "We ranked disagreements by how many more people chose the favourite than the model's item, and then by the "
        "model's margin."
    )
    rows = [
        [*query.items, query.items[query.people], query.items[query.model], query.votes[query.people], sum(query.votes)]
        for query in queries
    ]
    return Finding(
        name=f"disagreements-{number}",
        title=f"Where do {name} and people disagree most?",
        sentence=_state_disagreement(task, name, queries),
        methods=methods if number == 1 else "",
        table=tabulate_rows([*task.shown_columns, "people", "model", "n_for_people", "n_answers"], rows),
        plot=plot if queries else None,
    )


def _state_disagreement(task: Task, name: str, queries: Sequence[Disagreement]) -> str:
    if not queries:
        return f"On no query does {name} go against most people."
    worst = queries[0]
    targets = worst.items[: task.n_targets]
    pick = f"{task.pick_name} to {join_words(targets)}" if targets else task.pick_name
    return (
        f"Among {join_words(worst.items)}, people take {worst.items[worst.people]} for {pick} "
        f"({_spell_votes(worst)}), and {name} takes {worst.items[worst.model]}."
    )


def _caption(task: Task, query: Disagreement) -> list[str]:
    captions = ["Target" if place < task.n_targets else "" for place in range(task.n_items)]
    captions[query.model] = "Model"
    captions[query.people] = f"People: {_spell_votes(query)}"
    return captions


def _spell_votes(query: Disagreement) -> str:
    return f"{query.votes[query.people]:,.10g} of {sum(query.votes):,.10g}"
