"""Which queries a study asks, and how many answers each gets. Each design has a module and a place in `DESIGNS`."""

from tercet.designs.adaptive import ADAPTIVE
from tercet.designs.balanced import BALANCED
from tercet.designs.base import Asked, Design, Pool
from tercet.designs.once import ONCE
from tercet.designs.own_list import OWN_LIST
from tercet.designs.tree import TREE

__all__ = ["ADAPTIVE", "BALANCED", "DESIGNS", "ONCE", "OWN_LIST", "TREE", "USUAL_DESIGNS", "Asked", "Design", "Pool"]

DESIGNS: dict[str, Design] = {design.name: design for design in (BALANCED, ONCE, ADAPTIVE, TREE, OWN_LIST)}
# The launch page sets these side by side, and offers the others apart. The first is the default.
USUAL_DESIGNS = (BALANCED, ONCE)
