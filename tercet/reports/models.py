"""Models against people, from the entries of a comparison's report."""

from collections.abc import Iterator, Mapping, Sequence
from math import nan
from typing import TYPE_CHECKING, Any

from tercet.item_models import SIMILARITIES, SQUARE
from tercet.reports.findings import Finding, tabulate_rows
from tercet.tasks import TASKS
from tercet.wording import count, join_words, list_some, spell_chance, spell_p_value

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

Facts = Mapping[str, Any]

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


def describe_models(facts: Facts, names: Sequence[str]) -> Iterator[Finding]:
    ranked = dict(sorted(facts["models"].items(), key=lambda entry: -entry[1]["accuracy"]))
    yield _describe_accuracy(facts, ranked)
    if facts["differences"]:
        yield _describe_differences(facts["differences"])
    yield _describe_correlations(facts, ranked)
    for number, name in enumerate(facts["model_names"], start=1):
        yield _describe_disagreements(facts, name, number, {name: index for index, name in enumerate(names)})


def list_model_cautions(facts: Facts) -> Iterator[str]:
    for name in facts["model_names"]:
        model = facts["models"][name]
        yield from model["notes"]
        if missing := model["missing_items"]:
            yield f"{name} lacks {count(len(missing), 'item')}: {list_some(missing)}."
        if model["undecided_share"] > 0.25:
            yield f"{name} has no preference on {model['undecided_share']:.0%} of the answers, and guesses."
        if model["interval"][1] < facts["chance"] and model["similarity"] in SQUARE:
            yield f"{name} does worse than chance. Check that it holds {model['similarity']}, as it was read."
    if facts["ceiling"] and not facts["has_annotators"]:
        yield "The answers name no annotators, so the ceiling takes each answer to a query for another person's."
    if facts["n_conditions"] > 1:
        yield f"The models are scored on all {facts['n_conditions']} conditions together."


def _spell_answers(answers: Facts) -> str:
    return f"{count(answers['n_answers'], 'answer')} to {count(answers['n_queries'], 'query', 'queries')}"


def _account_for_answers(tested: Facts) -> str:
    """A sentence in which the answers that were scored and those left out add up. Empty if all were scored."""
    counts = {
        # Results that an earlier release stored do not have this count.
        "to adaptive queries, which are harder than random ones": tested.get("n_adaptive", 0),
        "on an item or a pair that a model lacks": tested["n_without_items"],
        "that favoured neither option": tested["n_ties"],
    }
    parts = [f"{count(n, 'answer')} {cause}" for cause, n in counts.items() if n]
    if tested["is_random_only"] and "n_adaptive" not in tested:
        return f" Every model's score leaves out {join_words([*parts, 'the answers to adaptive queries'])}."
    if not parts:
        return ""
    total = tested["n_answers"] + sum(counts.values())
    return f" Of {total:,} in all, every model's score leaves out {join_words(parts)}."


def _describe_accuracy(facts: Facts, ranked: Facts) -> Finding:
    (name, best), tested, ceiling = next(iter(ranked.items())), facts["tested"], facts["ceiling"]
    shared, (low, high) = facts["ceiling_answers"], best["interval"]
    is_same = not ceiling or shared["n_answers"] == tested["n_answers"]
    sentence = (
        f"{name} predicts {'the most answers, ' * (len(ranked) > 1)}{best['accuracy']:.1%} of {_spell_answers(tested)} "
        f"(95% interval{', for these annotators only' * (not tested['samples_annotators'])}: {low:.1%} to {high:.1%}), "
        f"where chance is {spell_chance(facts['chance'])}"
    )
    sampled = "annotators and queries" if tested["samples_annotators"] else "queries, for these annotators"
    introduced = [f"{name} ({_spell_measure(one)})" for name, one in ranked.items()]
    methods = (
        f"We scored {join_words(introduced)} by the share of the same "
        f"{_spell_answers(tested)} that "
        f"{'each' if len(ranked) > 1 else 'it'} predicted, with cluster-robust 95% intervals over {sampled}: "
        + "; ".join(f"{name} {_spell_score(score)}" for name, score in ranked.items())
        + f".{_account_for_answers(tested)}"
    )
    if ceiling:
        span = f"{ceiling[0]:.1%} to {ceiling[1]:.1%}"
        there = f"; on the queries that several people answered it has {best['on_ceiling_answers']['accuracy']:.1%},"
        sentence += f"{'' if is_same else there} and the noise ceiling is {span}"
        methods += (
            f" The noise ceiling, {span}, is the accuracy of the majority without and with the person predicted, on "
            f"the {_spell_answers(shared)} that several people answered."
        )

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        def lay_out(title: str, scores: list[Facts], ceiling: Any) -> Bars:
            values, intervals = ([score[key] for score in scores] for key in ("accuracy", "interval"))
            look: dict[str, Any] = {"base": facts["chance"], "base_name": "Chance", "is_percent": True}
            look["limits"] = (facts["chance"], facts["ceiling"][1] if facts["ceiling"] else facts["chance"])
            axis = "Accuracy, with 95% interval"
            return Bars(title, axis, list(ranked), values, intervals, ceiling=ceiling, **look)

        every = lay_out(f"The {_spell_answers(tested)}", list(ranked.values()), ceiling if is_same else None)
        if is_same:
            return plot_bars(every)
        scores = [score["on_ceiling_answers"] for score in ranked.values()]
        return plot_bars(every, lay_out(f"The {_spell_answers(shared)} that several people answered", scores, ceiling))

    header = ["model", "similarity", "accuracy", "low", "high", "n_answers", "accuracy_on_ceiling_answers"]
    rows = [
        [name, one["similarity"], one["accuracy"], *one["interval"], tested["n_answers"]]
        + ([one["on_ceiling_answers"]["accuracy"], *ceiling, shared["n_answers"]] if ceiling else [None] * 4)
        for name, one in ranked.items()
    ]
    measures = " ".join(f"{name} compares items by {_spell_measure(one)}." for name, one in ranked.items())
    return Finding(
        name="models",
        title="Which model predicts people's answers?",
        sentence=f"{sentence}.{_account_for_answers(tested)} {measures}",
        hint=ABOUT_CEILING if ceiling else NO_CEILING,
        methods=methods,
        table=tabulate_rows([*header, "ceiling_low", "ceiling_high", "n_ceiling_answers"], rows),
        plot=plot,
    )


def _spell_measure(model: Facts) -> str:
    """The measure, and the columns or the network that it was taken on."""
    text = (SIMILARITIES | SQUARE)[model["similarity"]]
    # Results that an earlier release stored have no columns.
    columns = model.get("columns")
    if model["network"]:
        text += f", from {model['network']}"
    elif columns and model["n_columns"] > N_COLUMNS_NAMED:
        text += f", in {model['n_columns']:,} columns starting with {join_words(columns[:3])}"
    elif columns:
        text += f": {join_words(columns)}"
    if model.get("is_measure_from_answers"):
        text += "; each half of the queries clearly favoured this measure"
    return text


def _spell_score(score: Facts) -> str:
    return f"{score['accuracy']:.1%} ({score['interval'][0]:.1%} to {score['interval'][1]:.1%})"


def _describe_differences(differences: Sequence[Facts]) -> Finding:
    first, several = differences[0], len(differences) > 1
    (better, worse), (low, high) = first["models"], first["interval"]
    verdict = "a clear lead" if first["p_value"] < 0.05 else "which may be chance"
    result = (
        f"{100 * first['difference']:.1f} percentage points (95% interval: {100 * low:z.1f} to {100 * high:z.1f}; "
        f"{spell_p_value(first['p_value'])})"
    )

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        names = [" \N{MINUS SIGN} ".join(one["models"]) for one in differences]
        values = [100 * one["difference"] for one in differences]
        intervals = [[100 * end for end in one["interval"]] for one in differences]
        return plot_bars(Bars("Paired differences", "Percentage points, with 95% interval", names, values, intervals))

    rows = [[*one["models"], one["difference"], *one["interval"], one["p_value"]] for one in differences]
    return Finding(
        name="differences",
        title="Do the models differ?",
        sentence=f"{better} leads {worse} by {result}, {verdict}.",
        hint="Each difference is taken answer by answer, which is more precise than comparing the two intervals above."
        + " The p-values allow for the number of pairs, and the intervals do not." * several,
        methods="We compared models by their paired differences, with the same clusters"
        + " and Holm's correction" * several
        + f"; {better} led {worse} by {result}.",
        table=tabulate_rows(["model", "other", "difference", "low", "high", "p_value"], rows),
        plot=plot,
    )


def _describe_correlations(facts: Facts, ranked: Facts) -> Finding:
    values, pairs = {name: one["rank_correlation"] for name, one in ranked.items()}, facts["pairs"]
    spelt = join_words([f"{'undefined' if r is None else format(r, 'z.2f')} for {name}" for name, r in values.items()])
    over = count(pairs["n_pairs"], "pair")

    def plot(_: "Marks") -> "Plot":
        from tercet.figures.bars import Bars, plot_bars

        known = [nan if value is None else value for value in values.values()]
        return plot_bars(
            Bars(f"Similarities of {over}", "Rank correlation with people's", list(values), known, limits=(0, 1))
        )

    return Finding(
        name="correlations",
        title="Do the models rank pairs as people do?",
        sentence=f"Over {over} of items, the rank correlation with people's similarities is {spelt}.",
        hint="The same order gives 1, and an unrelated one 0. People's similarity of a pair is the share of answers "
        f"that found it the closer pair. The typical pair has {count(round(pairs['median_answers']), 'answer')}, and "
        "few answers lower every model's value.",
        methods=f"Spearman's correlation over {over} between a model's similarities and the share of answers that "
        f"found each pair the closer one was {spelt}.",
        table=tabulate_rows(
            ["model", "rank_correlation", "n_pairs"], [[*entry, pairs["n_pairs"]] for entry in values.items()]
        ),
        plot=plot,
    )


def _describe_disagreements(facts: Facts, name: str, number: int, positions: Mapping[str, int]) -> Finding:
    task, queries = TASKS[facts["task"]], facts["models"][name]["disagreements"]
    choice = "the closer option" if task.has_target else f"the {task.response_column} item"

    def caption(query: Facts, place: int) -> str:
        if place == query["people"]:
            return f"People: {query['votes'][place]:,.10g} of {sum(query['votes']):,.10g}"
        return "Model" if place == query["model"] else "Target" if task.has_target else ""

    def plot(marks: "Marks") -> "Plot":
        from tercet.figures.queries import ShownQuery, plot_queries

        shown = [
            ShownQuery(
                [positions[item] for item in query["items"]],
                [caption(query, place) for place in range(3)],
                query["people"],
                query["model"],
            )
            for query in queries[:N_PICTURED]
        ]
        return plot_queries(marks, f"What people and {name} take for {choice}", shown)

    sentence = f"On no query does {name} go against most people."
    if queries:
        items, people, model = (queries[0][key] for key in ("items", "people", "model"))
        sentence = (
            f"Among {join_words(items)}, people take {items[people]} for {choice}{f' to {items[0]}' * task.has_target} "
            f"({caption(queries[0], people).removeprefix('People: ')}), and {name} takes {items[model]}."
        )
    rows = [
        [
            *one["items"],
            *(one["items"][one[key]] for key in ("people", "model")),
            one["votes"][one["people"]],
            sum(one["votes"]),
        ]
        for one in queries
    ]
    return Finding(
        name=f"disagreements-{number}",
        title=f"Where do {name} and people disagree most?",
        sentence=sentence,
        methods="We ranked disagreements by how many more people chose the favourite than the model's item, and then "
        "by the model's margin." * (number == 1),
        table=tabulate_rows([*task.shown_columns, "people", "model", "n_for_people", "n_answers"], rows),
        plot=plot if queries else None,
    )
