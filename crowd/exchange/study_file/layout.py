"""The study file: a ZIP that holds all that a study asks, and nothing that anyone answered.

`study.json` is a `Manifest`, and names the other files. A query is a row of positions among its items. This is a
stored format. A new setting needs no new version, since a file that lacks it gets the default. Any other change raises
`VERSION`, and must go on reading the files in `tests/exchange/study_files`.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

from crowd.media.clips import MAX_SECONDS
from crowd.models.collections import MAX_CALIBRATION_QUERIES, MAX_SHARED_QUERIES
from crowd.models.items import MAX_NAME_LENGTH
from crowd.studies.items import MAX_ITEMS
from crowd.studies.pictures import MAX_PICTURES
from tercet.reading.label_tables import MAX_LABEL_COLUMNS

FORMAT = "tercet-study"
VERSION = 1
MANIFEST = "study.json"

# PostgreSQL stores no null character.
NO_NULL = r"\A[^\x00]*\Z"
Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"\A[^\x00-\x1f]*\Z")]
Line = Annotated[str, Meta(max_length=10_000, pattern=NO_NULL)]
Checksum = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Count = Annotated[int, Meta(ge=0, le=MAX_SHARED_QUERIES)]
Row = Annotated[list[Annotated[int, Meta(ge=0, lt=MAX_ITEMS)]], Meta(max_length=100)]


class Part(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Header(Struct):
    """What every version has."""

    format: str
    version: int


class FiledItem(Part, kw_only=True):
    name: Name
    # Of the original upload, so that it is still known as a duplicate.
    fingerprint: Checksum
    # Paths in the ZIP, by the field of `Item`.
    files: dict[str, str] = {}
    labels: Annotated[dict[Line, Line], Meta(max_length=MAX_LABEL_COLUMNS)] = {}
    text: str = ""
    sketch: Annotated[list[Annotated[float, Meta(ge=0, le=1)]], Meta(max_length=100)] = []
    is_lossless: bool = False
    seconds: Annotated[float, Meta(gt=0, le=MAX_SECONDS + 1)] | None = None
    loudness: Annotated[float, Meta(ge=-200, le=20)] | None = None
    backdrop: Annotated[str, Meta(pattern=r"\A(#[0-9a-f]{6})?\Z")] = ""


# Those of its fields that `Item` has under the same name.
ITEM_FACTS = ("name", "labels", "text", "sketch", "is_lossless", "seconds", "loudness", "backdrop")


class FiledFeatures(Part, kw_only=True):
    source: Annotated[str, Meta(max_length=300, pattern=NO_NULL)]
    notes: Annotated[list[Line], Meta(max_length=100)]
    items: list[Line]
    columns: Annotated[list[Line], Meta(min_length=1)]
    # The path of an .npy file, with a row for each of `items`.
    values: str


class Manifest(Part, kw_only=True):
    format: str
    version: int
    # The version of Tercet that wrote it.
    written_by: str
    medium: str
    seed: Annotated[int, Meta(ge=0, lt=2**31)]
    # As the API takes them.
    settings: dict[str, Any]
    # See `Collection`.
    answers_before_adaptive: Count | None
    n_shared_by_design: Count
    # In the order of their upload, on which the queries depend.
    items: Annotated[list[FiledItem], Meta(max_length=MAX_ITEMS)]
    # Paths by name.
    pictures: Annotated[dict[str, str], Meta(max_length=MAX_PICTURES)]
    features: FiledFeatures | None
    calibration: Annotated[list[Row], Meta(max_length=MAX_CALIBRATION_QUERIES)]
    # Whether the researcher has left it to the launch.
    is_calibration_automatic: bool
    shared_list: Annotated[list[Row], Meta(max_length=MAX_SHARED_QUERIES)]
    # Paths of .npy files. The last two hold what the seed gave, since another version may draw other queries from it.
    own_list: str | None
    drawn_queries: str | None
    drawn_shared: str | None
