"""Which of two options is closer to the target?"""

from tercet.tasks.base import TargetTask

CHOICE = TargetTask(
    name="choice",
    noun="triplet",
    roles=("target", "closer", "farther"),
    chosen=1,
    implied=((0, 1, 2),),
    statement="found {1} closer to {0} than {2}",
)
