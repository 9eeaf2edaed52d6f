"""An item's files in the storage. A file's name is never used again, which backups rely on."""

from collections.abc import Iterable, Mapping

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile

from crowd.models.items import Item, make_key
from crowd.studies.file_removal import remove_on_commit
from tercet.files.encoded import Encoded


def store_file(item: Item, content: bytes, extension: str) -> str:
    """Return its name."""
    return default_storage.save(f"{item.study_id}/{make_key()}.{extension}", ContentFile(content))


def store_files(item: Item, files: Mapping[str, Encoded]) -> None:
    """By field."""
    for field, encoded in files.items():
        setattr(item, field, store_file(item, *encoded))


def delete_on_commit(files: Iterable[FieldFile]) -> None:
    remove_on_commit([file.name for file in files if file.name])
