"""Which options are most like the target, in any order? It is fitted as one choice among the possible subsets."""

from functools import cache
from math import comb, log2

from tercet.errors import Refusal
from tercet.tasks.grid import GridTask, describe_columns, make_procedure
from tercet.wording import join_words

TEXTS = {
    "attention_option": "Attention check: ignore the images and include the marked one in your choice.",
    "practice_same": "One circle is the same size as the one on top, so it belongs in your choice.",
}


def make(n_options: int = 12, n_choices: int | None = None) -> GridTask:
    return _make(n_options, max(1, min(4, n_options // 3)) if n_choices is None else n_choices)


@cache
def _make(n_options: int, n_choices: int) -> GridTask:
    columns = describe_columns(n_options, n_choices)
    if n_choices == n_options:
        raise Refusal(f"Selecting all {n_options} options says nothing. Choose fewer, or rank them.")
    procedure = make_procedure(
        n_options,
        n_choices,
        False,
        TEXTS,
        title="Select",
        summary="Tap the closest few in a grid. For simple items.",
        instructions=(
            "You will see one image on top and several below it. Choose the lower images that are most like the one "
            "on top, in any order.\n\nIf you can't tell, go with your first impression."
        ),
        method=(
            f"Participants saw a target and a grid of {n_options} options from {{n_items}} images, under {{question}} "
            f"They selected the {n_choices} most similar, and could undo a choice before confirming. The options' "
            "positions were random."
        ),
        limits={"n_options": range(3, 17), "n_choices": range(1, 16)},
        seconds=round(2 + 0.5 * n_options + n_choices),
        defaults={"trials_per_annotator": 40},
    )
    others = [(0, option) for option in range(n_choices + 1, n_options + 1)]
    return GridTask(
        name="select",
        noun="selection",
        make=make,
        is_ordered=False,
        pattern=tuple(((0, chosen), *others) for chosen in range(1, n_choices + 1)),
        is_subset=n_choices > 1,
        worth=log2(comb(n_options, n_choices)),
        statement=f"found {join_words([f'{{{turn}}}' for turn in range(1, n_choices + 1)])} closest to {{0}}",
        comparison="an option that the annotator chose and one of the same screen that they did not",
        conversion="Each selection was fitted as the triplets that it implies.",
        likelihood="Each selection was fitted as one choice among all subsets of its size (conditional logit).",
        procedure=procedure,
        **columns,  # type: ignore[arg-type]
    )


SELECT = make()
