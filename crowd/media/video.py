"""Video clips, and animated GIFs if the researcher asks."""

from pathlib import Path

from crowd.media.base import PracticeItem, Prepared, Wishes
from crowd.media.clips import Clips
from tercet.files.archives import NamedFile
from tercet.files.names import VIDEO_ENDING


class Videos(Clips):
    name = noun = viewer = "video"
    ending = VIDEO_ENDING
    formats = "an MP4, MOV or WebM video"
    settings = ("max_item_size", "uses_sound", "equalises_loudness")
    phrases = {"an image": "a video", "image": "video"}
    method = "The videos lasted {length}, and were shown as H.264, at most 960 pixels wide and high."

    def recognises(self, file: NamedFile, wishes: Wishes) -> bool:
        return super().recognises(file, wishes) or wishes.takes_as_video(file)

    def convert(self, path: Path, wishes: Wishes) -> Prepared:
        from crowd.media.video_conversion import convert_video

        return convert_video(path, self.formats, wishes.backdrop)

    def make_practice_item(self, size: int) -> PracticeItem:
        return {"file": f"practice/circle-{size}.mp4"}


VIDEO = Videos()
