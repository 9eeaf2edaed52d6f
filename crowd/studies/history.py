"""The versions of a study's consent, and the log of what changed after launch."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from django.utils.text import capfirst

from crowd.errors import Refusal
from crowd.models import Study
from crowd.models.history import CONSENT_FIELDS
from crowd.studies.settings import Edit, read_settings

SHORT_TEXT = 200
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)\s*|\n\s*")


def log_change(study: Study, by: str, description: str) -> None:
    if not study.is_draft:
        study.changes.create(author=by, description=description)


def log_settings(study: Study, by: str, edits: Iterable[Edit]) -> None:
    """Call `record_consent` first, so that an entry names the version that it made."""
    for name, before, after in () if study.is_draft else edits:
        label = name_setting(name)
        if name == "sessions":
            for old, new in zip(before, after, strict=True):
                if old != new:
                    change = describe_change(old["min_gap_hours"], new["min_gap_hours"])
                    log_change(study, by, f"Least hours before the session “{new['name']}”: {change}")
        elif isinstance(after, dict):
            for key in sorted(key for key in before | after if before.get(key) != after.get(key)):
                log_change(study, by, f"{label}, {key}: {describe_change(before.get(key), after.get(key))}")
        else:
            version = find_consent_version(study) if name in CONSENT_FIELDS else 0
            suffix = f" (consent version {version})" if version else ""
            log_change(study, by, f"{label}: {describe_change(before, after)}{suffix}")


def name_setting(name: str) -> str:
    return capfirst(name.removeprefix("n_").replace("_", " "))


def describe_change(before: Any, after: Any) -> str:
    """Of a long text, only the sentences that differ are quoted, each passage on a line of its own."""
    if not (isinstance(before, str) and isinstance(after, str)) or max(len(before), len(after)) <= SHORT_TEXT:
        return f"{_show(before)} → {_show(after)}"
    old, new = (SENTENCE_END.split(text.strip()) for text in (before, after))
    passages = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = _show(" ".join(old[old_start:old_end])), _show(" ".join(new[new_start:new_end]))
        if kind != "equal":
            passages.append(
                {"insert": f"added {added}", "delete": f"removed {removed}"}.get(kind, f"{removed} → {added}")
            )
    return "\n".join(passages) or "only spaces or line breaks changed"


def record_consent(study: Study) -> None:
    """Needs the study's lock."""
    wording = read_settings(study, CONSENT_FIELDS)
    latest = study.consent_versions.order_by("number").last()
    if not latest or any(getattr(latest, name) != text for name, text in wording.items()):
        study.consent_versions.create(number=latest.number + 1 if latest else 1, **wording)


def find_consent_version(study: Study, shown: int | None = None) -> int:
    """Return the version that a page showed, which may be older than the newest, or else the newest."""
    numbers = list(study.consent_versions.values_list("number", flat=True))
    if shown is not None and shown not in numbers:
        raise Refusal(f"This study has no consent version {shown}.")
    return shown or max(numbers, default=0)


def _show(value: Any) -> str:
    if value in (None, ""):
        return "none"
    return f"“{value}”" if isinstance(value, str) else str(value)
