"""Still images. Their decoders are slow to load, so each function imports them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

import numpy as np

from crowd.errors import Refusal
from crowd.media.base import Entry, Facts, Medium, PracticeItem, Prepared, Wishes
from tercet.catalogue import IMAGE_MODEL
from tercet.features.networks import ImageNetwork
from tercet.files.archives import NamedFile
from tercet.files.encoded import Encoded
from tercet.files.names import IMAGE_ENDING


class Images(Medium):
    name = noun = "image"
    ending = IMAGE_ENDING
    formats = "a JPEG, PNG, GIF, WebP, BMP, TIFF, AVIF, HEIC or SVG image"
    settings = ("max_item_size", "lossless", "viewing_ms")
    network = IMAGE_MODEL

    def recognises(self, file: NamedFile, wishes: Wishes) -> bool:
        from tercet.files.images import is_image

        if super().recognises(file, wishes):
            return not wishes.takes_as_video(file)
        with suppress(Refusal), file.open() as content:
            return is_image(content)
        return False

    def list_entries(self, file: NamedFile, wishes: Wishes) -> list[Entry]:
        return [Entry(file.path, partial(_open, file, wishes.lossless))]

    def make_practice_item(self, size: int) -> PracticeItem:
        return {"file": f"practice/circle-{size}.svg"}

    def compute_features(self, network: str, items: Sequence[Any]) -> Iterator[np.ndarray]:
        loaded = ImageNetwork(network)
        for item in items:
            with item.image.open() as file:
                yield loaded.compute(file)


def convert_image(content: IO[bytes], size: int, lossless: bool = False) -> Prepared:
    from tercet.files.images import prepare_image

    image = prepare_image(content, size, lossless=lossless)
    files = {"image": image.shown, "thumbnail": image.thumbnail}
    facts: Facts = {"is_lossless": image.is_lossless}
    if master := image.master:
        files["master"] = Encoded(master.pack(), "npz")
        facts |= {"is_float": master.is_float, "own_white": master.own_white, "shown_white": master.own_white}
    return Prepared(image.pixel_hash, files, facts, image.note)


def _open(file: NamedFile, lossless: bool) -> Prepared:
    with file.open() as content:
        return convert_image(content, file.size, lossless)


IMAGE = Images()
