"""Pictures in a study's instructions. A line such as `![what it shows](name.png)` stands for one."""

import io
import re
import unicodedata
from collections.abc import Iterator

from django.core.files.uploadedfile import UploadedFile

from crowd.errors import Refusal
from crowd.models import Condition, Picture, Study
from crowd.site.upload_handler import ClosedUpload
from crowd.studies.locking import lock_draft, require_draft
from tercet.files.encoded import check_size

MAX_PICTURES = 20
MAX_PICTURE_BYTES = 20 * 10**6
MAX_NAME_LENGTH = 200
SUBJECT = "A picture in the instructions"
# As in `static/js/task/instructions.js`.
PICTURE_LINE = re.compile(r"[ \t]*!\[(?P<description>[^\]]*)\]\((?P<name>.+)\)[ \t]*")


def store_picture(study: Study, name: str, content: bytes) -> Picture:
    """Encode an untrusted image anew, at most 1,024 pixels wide and high. It replaces a picture of the same name."""
    from tercet.files.images import prepare_image

    require_draft(study, SUBJECT)
    name = _clean_name(name)
    try:
        check_size(len(content), MAX_PICTURE_BYTES)
        shown = prepare_image(io.BytesIO(content), len(content)).shown
    except Refusal as refusal:
        raise Refusal(f"{name} cannot be used as a picture. {refusal}") from refusal
    with lock_draft(study.pk, SUBJECT):
        if study.pictures.exclude(name=name).count() >= MAX_PICTURES:
            raise Refusal(f"{name} was not added, since a study can have at most {MAX_PICTURES} pictures.")
        return study.pictures.update_or_create(name=name, defaults=shown._asdict())[0]


def store_upload(study: Study, upload: UploadedFile) -> Picture:
    assert isinstance(upload, ClosedUpload)
    with upload.path.open("rb") as file:
        return store_picture(study, upload.name or "", file.read(MAX_PICTURE_BYTES + 1))


def remove_picture(study: Study, name: str) -> None:
    with lock_draft(study.pk, SUBJECT):
        study.pictures.filter(name=_clean_name(name)).delete()


def list_picture_names(study: Study) -> list[str]:
    return sorted(study.pictures.values_list("name", flat=True))


def find_picture_fault(study: Study) -> str:
    """Say which line of the instructions would not show its picture, if any."""
    names = list_picture_names(study)
    for condition in study.base_conditions:
        whose = f"The instructions of “{condition.name}”" if condition.instructions else "The instructions"
        for line in _split_lines(condition.shown_instructions):
            if found := PICTURE_LINE.fullmatch(line):
                if found["name"] not in names:
                    return (
                        f"{whose} show the picture “{found['name']}”, which is not uploaded. "
                        "Add it under Task and wording, or correct the line."
                    )
            elif misplaced := [name for name in names if f"]({name})" in line]:
                return f"{whose} must have the picture “{misplaced[0]}” on a line of its own, or it is shown as text."
    return ""


def split_at_pictures(condition: Condition) -> Iterator[dict[str, str]]:
    """Its instructions in parts, each with a `text`, or with an uploaded picture's `name` and `description`."""
    names, lines = list_picture_names(condition.study), list[str]()
    for line in _split_lines(condition.shown_instructions):
        found = PICTURE_LINE.fullmatch(line)
        if found and found["name"] in names:
            yield {"text": "\n".join(lines).strip()}
            yield found.groupdict()
            lines = []
        else:
            lines.append(line)
    yield {"text": "\n".join(lines).strip()}


def _split_lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text))


def _clean_name(name: str) -> str:
    # macOS gives file names with separate accents, and keyboards type joined ones. Its screenshots have odd spaces.
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name.strip(".") or len(name) > MAX_NAME_LENGTH or not name.isprintable() or set(name) & set("/\\[]"):
        raise Refusal(f"A picture's name needs 1 to {MAX_NAME_LENGTH} characters, without slashes or square brackets.")
    return name
