"""Which options are most like the target, in order? It is fitted as one choice after another."""

from functools import cache
from math import log2, perm

from tercet.tasks.grid import GridTask, describe_columns, make_procedure
from tercet.wording import join_words

TEXTS = {
    "attention_option": "Attention check: ignore the images and choose the marked one first.",
    "practice_same": "One circle is the same size as the one on top, so choose it first.",
}


def make(n_options: int = 8, n_choices: int = 2) -> GridTask:
    return _make(n_options, n_choices)


@cache
def _make(n_options: int, n_choices: int) -> GridTask:
    columns = describe_columns(n_options, n_choices)
    # The last option leaves nothing to choose.
    n_decided = min(n_choices, n_options - 1)
    procedure = make_procedure(
        n_options,
        n_choices,
        True,
        TEXTS,
        title="Rank",
        summary="Put the closest in order. For many items.",
        instructions=(
            "You will see one image on top and several below it. Choose the lower images that are most like the one "
            "on top, starting with the most alike.\n\nIf you can't tell, go with your first impression."
        ),
        method=(
            f"Participants saw a target and {n_options} options from {{n_items}} images, under {{question}} They "
            f"ranked the {n_choices} most similar, and could undo a choice before confirming. The options' positions "
            "were random."
        ),
        limits={"n_options": range(3, 9), "n_choices": range(1, 9)},
        seconds=round(2 + 0.5 * n_options + 1.5 * n_choices),
        defaults={"trials_per_annotator": 50},
    )
    return GridTask(
        name="rank",
        noun="ranking",
        make=make,
        is_ordered=True,
        pattern=tuple(tuple((0, later) for later in range(turn, n_options + 1)) for turn in range(1, n_decided + 1)),
        worth=log2(perm(n_options, n_decided)),
        statement=f"ranked {join_words([f'{{{turn}}}' for turn in range(1, n_choices + 1)])} closest to {{0}}",
        comparison="two options of one screen, of which the annotator ranked one above the other",
        conversion="Each ranking was fitted as the triplets that it implies.",
        likelihood="Each ranking was fitted as successive choices among the remaining options (Plackett-Luce).",
        procedure=procedure,
        **columns,  # type: ignore[arg-type]
    )


RANK = make()
