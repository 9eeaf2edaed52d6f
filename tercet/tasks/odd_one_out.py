"""Which of three items is the odd one out? The other two are then the closest pair."""

from tercet.tasks.base import ThreeWayTask

ODD_ONE_OUT = ThreeWayTask(
    name="odd_one_out",
    noun="odd-one-out answer",
    roles=("item1", "item2", "odd"),
    chosen=2,
    implied=((0, 1, 2), (1, 0, 2)),
    statement="found {2} the odd one out beside {0} and {1}",
    conversion="Each answer was fitted as two triplets: the other items are closer to each other than to the odd one.",
)
