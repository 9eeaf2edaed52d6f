"""The reasons for which a study closes by itself, and what reopening does to them."""

from crowd.models import Collection

FLAT = "its map had stopped improving"


def describe_spent(collection: Collection) -> str:
    return f"it reached its budget of {collection.answer_budget:,} answers"


def lift_closing_rule(collection: Collection) -> dict[str, bool | None]:
    """The changes without which a reopened study would only close again. A budget that was changed since stays."""
    if collection.answer_budget and collection.closed_because == describe_spent(collection):
        return {"answer_budget": None}
    return {"closes_when_flat": False} if collection.closes_when_flat and collection.closed_because == FLAT else {}
