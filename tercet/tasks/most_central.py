"""Which of three items is the most central? The other two are then the farthest pair."""

from tercet.tasks.three_way import SHOWN_MEANINGS, ThreeWayTask

MOST_CENTRAL = ThreeWayTask(
    name="most_central",
    noun="most-central answer",
    roles=("central", "item2", "item3"),
    chosen=0,
    # The central item is closer to each of the others than they are to each other.
    pattern=(((0, 1), (1, 2)), ((0, 2), (1, 2))),
    statement="found {0} the most central, between {1} and {2}",
    response_column="central",
    column_meanings=SHOWN_MEANINGS | {"central": ("string", "The item chosen as the most central.")},
    pick_name="the central item",
    conversion=(
        "Each answer was fitted as two triplets: the other items are closer to the central one than to each other."
    ),
)
