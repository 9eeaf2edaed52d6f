"""The kinds of item. A medium checks and converts uploads, and says how annotators meet them."""

from crowd.media.audio import AUDIO
from crowd.media.base import Medium
from crowd.media.image import IMAGE
from crowd.media.text import TEXT
from crowd.media.video import VIDEO

__all__ = ["IMAGE", "MEDIA", "Medium"]

# A mixed upload gives the first medium that it holds, since a Live Photo or a note often lies beside the items.
MEDIA: dict[str, Medium] = {medium.name: medium for medium in (IMAGE, VIDEO, AUDIO, TEXT)}
