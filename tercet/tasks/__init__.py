"""What people are asked. Each task has a module, and its name in `tercet.catalogue`."""

from importlib import import_module

from tercet.catalogue import TASK_NAMES
from tercet.tasks.base import Task
from tercet.tasks.choice import CHOICE
from tercet.tasks.most_central import MOST_CENTRAL
from tercet.tasks.odd_one_out import ODD_ONE_OUT
from tercet.tasks.pick import PickTask
from tercet.tasks.slider import SLIDER

__all__ = ["CHOICE", "MOST_CENTRAL", "ODD_ONE_OUT", "PROCEDURES", "SLIDER", "TASKS", "PickTask", "Task"]

# Each in its default size.
TASKS: dict[str, Task] = {name: getattr(import_module(f"tercet.tasks.{name}"), name.upper()) for name in TASK_NAMES}
# Of the tasks that the site collects.
PROCEDURES = {name: task.procedure for name, task in TASKS.items() if task.procedure}
