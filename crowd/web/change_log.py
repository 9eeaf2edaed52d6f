"""The change log in the words of the settings pages.

`studies.history` stores an edit as "Answers per query: 5 → 7", under the setting's own name, as the API gives it.
"""

import re
from typing import NamedTuple

from django.utils.text import capfirst

from crowd.models import Study
from crowd.models.collections import SETTINGS
from crowd.studies import panels, texts
from crowd.studies.history import name_setting

VALUE = r"none|“.*”|[\w.-]+|\[.*\]"
EDIT = re.compile(
    r"(?P<name>[A-Z][a-z ]+?)(?:, (?P<key>\w+))?: (?P<change>.*?)(?: \((?P<version>consent version \d+)\))?", re.DOTALL
)
VALUES = re.compile(f"({VALUE}) → ({VALUE})", re.DOTALL)
MOVES = {"“open”": "Reopened the study.", "“paused”": "Paused the study.", "“closed”": "Closed the study."}
# For settings whose field has no label, or one that is clear only in its form.
SUBJECTS = {
    "uses_features": "Using item features for maps",
    "publishes_free_text": "Including free text in the archive",
}
SETTING_NAMES = {name_setting(name): name for name in SETTINGS}


class Entry(NamedTuple):
    # The setting, if the entry is about one.
    subject: str
    text: str


def word_entry(study: Study, description: str) -> Entry:
    if not (edit := EDIT.fullmatch(description)):
        return Entry("", description)
    if edit["name"] == "State":
        return Entry("", MOVES[edit["change"].split()[-1]])
    text = _word_change(edit["change"])
    if edit["version"]:
        text += f" (now {edit['version']})"
    return Entry(_word_subject(study, edit["name"], edit["key"]), text)


def _word_subject(study: Study, stored: str, key: str | None) -> str:
    name = SETTING_NAMES.get(stored)
    if name == "texts" and key:
        return f"Your wording of “{texts.list_defaults(study).get(key, key)}”"
    if name == "exits" and key:
        return f"Completion code for “{panels.OUTCOMES.get(key, key)}”"
    if name is None:
        return stored
    setting = SETTINGS[name]
    return SUBJECTS.get(name) or setting.label or capfirst(str(setting.field.verbose_name))


def _word_change(change: str) -> str:
    if change.startswith("only "):
        return "changed only in its spaces or line breaks"
    # Of a long text, each passage that differs has a line.
    passages = re.split(r"(?<=”)\n(?=added “|removed “|“)", change)
    return ";\n".join(map(_word_passage, passages))


def _word_passage(passage: str) -> str:
    if not (values := VALUES.fullmatch(passage)):
        return re.sub("^removed ", "lost ", re.sub("^added ", "gained ", passage))
    match values.groups():
        case _, "True":
            return "turned on"
        case _, "False":
            return "turned off"
        case "none", after:
            return f"set to {after}"
        case before, "none":
            return f"removed (it was {before})"
        case _:
            return f"changed from {values[1]} to {values[2]}"
