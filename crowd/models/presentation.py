"""How a study shows its items."""

from typing import NamedTuple

from django.core.exceptions import ValidationError

# Every medium has these.
COMMON = ("background", "pause_ms", "min_screen_width", "full_screen")


class Presentation(NamedTuple):
    """The settings that are in force. One that the study's medium lacks has its default."""

    background: str = ""
    max_item_size: int | None = None
    lossless: bool = False
    viewing_ms: int | None = None
    pause_ms: int | None = None
    min_screen_width: int | None = None
    full_screen: bool = False
    uses_sound: bool = False
    equalises_loudness: bool = False

    @property
    def is_timed(self) -> bool:
        return bool(self.viewing_ms or self.pause_ms)


def spell_colour(text: str) -> str:
    """As #rrggbb, from any spelling of an opaque colour that CSS has."""
    from PIL import ImageColor

    for spelling in (text.strip(), f"#{text.strip()}"):
        try:
            channels = ImageColor.getrgb(spelling)
        except ValueError:
            continue
        if len(channels) == 3 and max(channels) <= 255:
            return f"#{bytes(channels).hex()}"
    raise ValidationError("Give a colour such as #808080, black or rgb(128, 128, 128).")


def validate_colour(text: str) -> None:
    """A migration names it."""
    spell_colour(text)
