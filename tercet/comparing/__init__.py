"""Models against people, groups against each other, and labels against a map."""

from tercet.comparing.comparison import Comparison
from tercet.comparing.pipeline import compare
from tercet.comparing.queries import list_queries

__all__ = ["Comparison", "compare", "list_queries"]
