"""Queries with three items of equal standing, of which the annotator picks one."""

from dataclasses import dataclass

from tercet.tasks.pick import PickTask

SHOWN_MEANINGS = {
    "item1": ("string", "The item shown first, on the left or at the top. An import may not have known the order."),
    "item2": ("string", "The item shown second."),
    "item3": ("string", "The item shown third."),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ThreeWayTask(PickTask):
    places: tuple[str, ...] = ("left", "middle", "right")
    n_targets: int = 0
    shown_columns: tuple[str, ...] = tuple(SHOWN_MEANINGS)
    usual_accuracy: str = "60 to 65%"
