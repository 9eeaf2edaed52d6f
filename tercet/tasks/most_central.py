"""Which of three items is the most central? The other two are then the farthest pair."""

from tercet.tasks.three_way import ThreeWayTask

MOST_CENTRAL = ThreeWayTask(
    name="most_central",
    noun="most-central answer",
    roles=("central", "item2", "item3"),
    chosen=0,
    implied=((1, 0, 2), (2, 0, 1)),
    statement="found {0} the most central, between {1} and {2}",
    response_column="central",
    combination="plurality",
    conversion=(
        "Each answer was fitted as two triplets: the other items are closer to the central one than to each other."
    ),
)
