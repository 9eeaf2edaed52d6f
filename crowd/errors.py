from tercet.errors import Refusal

__all__ = ["Refusal", "TooMany", "WrongState"]


class WrongState(Refusal):
    """A request that would be fine at another point in a study's life."""


class TooMany(Refusal):
    """A rate limit has been reached."""
