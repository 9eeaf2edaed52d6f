"""Recruitment panels: the link carries a participant id, and each outcome has a completion code or URL."""

import re
import secrets
from dataclasses import dataclass
from urllib.parse import parse_qs, quote, urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from crowd.errors import Refusal
from crowd.models import Collection, Study
from crowd.models.collections import MAX_SESSIONS

OUTCOMES = {
    "completed": "Finished",
    "full": "Found the study full or closed",
    "screened_out": "Screened out by calibration",
    "failed_attention": "Failed the attention checks",
    "failed_comprehension": "Failed the comprehension check",
    "stopped": "Stopped early",
    "no_consent": "Did not consent",
}
# By the session's number, the key of the exit for those who finish it.
COMPLETIONS = {1: "completed"} | {number: f"completed_{number}" for number in range(2, MAX_SESSIONS + 1)}
# Those who had answered when the study closed. They share the code of "full", if it has one.
CUT_SHORT = "cut_short"
MAX_EXIT_LENGTH = 1_000
PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
# How survey tools and panels mark a field to fill in: {{id}}, ${e://Field/id}, [id], <id>, %ID%, #id# or $id.
PLACEHOLDER = re.compile(r".*(\{.*\}|\[.*\]|<.*>).*|([%#@]).*\2|\$.+|ID|X{3,}|undefined|null")

# The code to show and the URL to go to. Either may be missing.
Exit = dict[str, str | None]


@dataclass(frozen=True)
class Preset:
    id_parameter: str
    # What the panel replaces with the id. Empty where the panel adds the parameter itself.
    placeholder: str = ""
    more_parameters: str = ""
    # Whether a participant can hand back an unfinished submission without a penalty.
    takes_returns: bool = False
    # The outcomes that take the exit of "completed" if they have none. It may pay at once, so all must be owed pay.
    like_completed: tuple[str, ...] = ("full", CUT_SHORT, "screened_out")
    # Whether the panel itself pays those who bring back its code for being screened out.
    pays_screened_out: bool = False


PRESETS = {
    "prolific": Preset(
        "PROLIFIC_PID",
        "{{%PROLIFIC_PID%}}",
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        takes_returns=True,
        pays_screened_out=True,
    ),
    "sona": Preset("id", "%SURVEY_CODE%"),
    # Connect forbids its completion code for people who were turned away, or whom a check has ended.
    "connect": Preset("participantId", takes_returns=True, like_completed=(CUT_SHORT,)),
    "other": Preset("external_id", "ID"),
    "": Preset("external_id"),
}


def name_id_parameter(collection: Collection) -> str:
    return collection.id_parameter or PRESETS[collection.panel].id_parameter


def write_link_query(collection: Collection) -> str:
    preset = PRESETS[collection.panel]
    return preset.placeholder and f"?{name_id_parameter(collection)}={preset.placeholder}{preset.more_parameters}"


def clean_external_id(collection: Collection, external_id: str) -> str:
    """A placeholder that was not filled in would make everyone the same person, so it counts as no id."""
    external_id = "" if PLACEHOLDER.fullmatch(external_id) else external_id
    if collection.panel and not re.fullmatch(r"\w[\w.@+-]*", external_id, re.ASCII):
        raise Refusal("This study needs the participant id from the panel's link, and it is missing or not valid.")
    return external_id


def check_exit(text: str) -> None:
    if not _is_address(text):
        if not re.fullmatch(r"[\w-]{1,100}", text):
            raise ValidationError("Enter a code of letters, digits and hyphens, or a URL that starts with https://.")
        return
    URLValidator(["http", "https"], message="This URL is not valid.")(text.replace("{id}", "id"))
    if len(text) > MAX_EXIT_LENGTH:
        raise ValidationError(f"A URL can have at most {MAX_EXIT_LENGTH:,} characters.")


def find_exit(collection: Collection, outcome: str, external_id: str = "", session: int = 1) -> Exit | None:
    exits = collection.exits | {
        "completed": collection.exits.get(COMPLETIONS[session], collection.exits.get("completed"))
    }
    text = exits.get("full" if outcome == CUT_SHORT else outcome)
    if not text and outcome in PRESETS[collection.panel].like_completed:
        text = exits["completed"]
    if not text:
        return None
    if not _is_address(text):
        return {
            "code": text,
            "url": PROLIFIC_EXIT + quote(text) if collection.panel == Collection.Panel.PROLIFIC else None,
        }
    if collection.panel == Collection.Panel.SONA:
        # SONA shows its URL with XXXX, or a survey tool's own placeholder, where the id belongs.
        text = re.sub(r"(?<=[?&]survey_code=)[^&#]*", "{id}", text)
    codes = parse_qs(urlsplit(text).query).get("cc", []) if collection.panel == Collection.Panel.PROLIFIC else []
    return {"code": next(iter(codes), None), "url": text.replace("{id}", quote(external_id, safe=""))}


def complete_exits(changed: Collection, stored: dict[str, str]) -> dict[str, str]:
    """If the first session has a code, each later one gets its own, or the first's would claim the pay for all."""
    later = [COMPLETIONS[number] for number in range(2, changed.n_sessions + 1)]
    exits = {key: text for key, text in changed.exits.items() if key in OUTCOMES or key in later}
    if (find_exit(changed, "completed") or {}).get("code"):
        return {key: stored.get(key) or secrets.token_hex(4).upper() for key in later} | exits
    return exits


def find_code(study: Study, outcome: str) -> str | None:
    return (find_exit(study.collection, outcome) or {}).get("code")


def is_paid_by_panel(collection: Collection, outcome: str) -> bool:
    """Whether the outcome leads to a screen-out code that pays by itself. Other outcomes may share that code."""
    if not PRESETS[collection.panel].pays_screened_out:
        return False
    screen_out = find_exit(collection, "screened_out")
    return screen_out != find_exit(collection, "completed") and screen_out == find_exit(collection, outcome)


def find_exit_fault(collection: Collection) -> str:
    """Return what would keep annotators from being paid, or nothing."""
    completed = collection.exits.get("completed", "")
    if collection.panel and not completed:
        return "Enter the completion code or URL from your panel, so that annotators can be paid."
    if collection.panel == Collection.Panel.SONA and not ("survey_code=" in completed or "{id}" in completed):
        return "Enter SONA's client-side completion URL, which contains survey_code=. SONA needs it to grant credit."
    return ""


def list_missing_exits(collection: Collection) -> list[str]:
    """The outcomes that can happen in this study and would get no exit."""
    can_happen = {
        "full": True,
        "screened_out": collection.screens_out and collection.n_calibration != 0,
        "failed_attention": collection.n_attention_checks > collection.max_attention_errors,
        "failed_comprehension": bool(collection.comprehension_question),
        "stopped": True,
        "no_consent": True,
    }
    if not collection.panel or find_exit_fault(collection):
        return []
    return [
        outcome for outcome, is_possible in can_happen.items() if is_possible and not find_exit(collection, outcome)
    ]


def _is_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))
