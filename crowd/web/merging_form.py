"""A form that two people can have open at once, without one undoing the other's changes."""

import hashlib
import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.utils.functional import cached_property

from crowd.errors import Refusal
from crowd.studies.history import describe_change


class MergingForm(forms.Form):
    """The page sends back, as `shown`, a digest of each value that it started with.

    Only the fields that differ from those are saved. Validate and save under the study's lock.
    """

    @property
    def shown(self) -> str:
        return urlencode(self._started_with)

    @property
    def edited(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if not self.fields[name].disabled and _digest(value) != self._started_with[name]
        }

    def clean(self) -> None:
        for name, mine in self.edited.items():
            stored = self[name].initial
            if _digest(stored) not in (self._started_with[name], _digest(mine)):
                # The warning has been given, so saving again is a decision.
                self._started_with[name] = _digest(stored)
                self.add_error(
                    name,
                    "Nothing was saved, because this was changed elsewhere after you opened the page. "
                    f"Save again to replace that change with yours:\n{describe_change(_spell(stored), _spell(mine))}",
                )
        for name in self._list_refused():
            self.add_error(name, f"Nothing was saved, because this can no longer change. You wrote: {self.data[name]}")

    @cached_property
    def _started_with(self) -> dict[str, str]:
        sent = dict(parse_qsl(self.data.get("shown", "")))
        return {name: sent.get(name) or _digest(self[name].initial) for name in self.fields}

    def _list_refused(self) -> list[str]:
        """The edited fields that were disabled after the page was shown, as by a launch."""
        sent = [name for name, field in self.fields.items() if field.disabled and name in self.data]
        typed = {name: self.fields[name].widget.value_from_datadict(self.data, {}, name) for name in sent}
        return [
            name
            for name, value in typed.items()
            if "shown" in self.data and _digest(value) not in (self._started_with[name], _digest(self[name].initial))
        ]


def digest_rows(rows: Sequence[object]) -> str:
    """For a form of rows, which is saved whole."""
    return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()


def require_unchanged(shown: str | None, rows: Sequence[object], noun: str) -> None:
    if shown != digest_rows(rows):
        raise Refusal(
            f"Nothing was saved, because {noun} were changed elsewhere after you opened the page. "
            "Save again to replace that change with yours."
        )


def _spell(value: Any) -> str:
    """The same text for a stored value and for what a browser sends back for it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return "\n".join(value)
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _digest(value: Any) -> str:
    return hashlib.sha256(_spell(value).encode()).hexdigest()[:16]
