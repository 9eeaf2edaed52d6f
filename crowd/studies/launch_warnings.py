"""What annotators would find missing. None of it blocks a launch."""

from typing import NamedTuple

from crowd.models import Study
from crowd.models.studies import DEFAULT_CONSENT
from crowd.studies import panels, texts
from tercet.wording import count


class LaunchWarning(NamedTuple):
    text: str
    page: str


def list_launch_warnings(study: Study) -> list[LaunchWarning]:
    warnings = []
    if missing := panels.list_missing_exits(study):
        outcomes = ", ".join(f"“{panels.OUTCOMES[outcome]}”" for outcome in missing)
        advice = (
            "return their submission or contact you" if panels.PRESETS[study.panel].takes_returns else "contact you"
        )
        warnings.append(LaunchWarning(f"No code or URL for {outcomes}. These people are asked to {advice}.", "panel"))
    if study.language.lower().partition("-")[0] != "en":
        if untranslated := texts.list_untranslated(study):
            example = texts.list_defaults(study)[untranslated[0]]
            text = f"Still in English: {count(len(untranslated), 'text')} of the task page, such as “{example}”"
            warnings.append(LaunchWarning(text, "texts"))
        conditions = study.conditions.all()
        wordings = [
            ("question", "settings", study.procedure.question, [one.shown_question for one in conditions]),
            ("instructions", "settings", study.procedure.instructions, [one.shown_instructions for one in conditions]),
            ("consent", "consent", DEFAULT_CONSENT, [study.consent]),
        ]
        warnings += [
            LaunchWarning(f"Still in English: the {name}.", page)
            for name, page, default, shown in wordings
            if default.split() in [text.split() for text in shown]
        ]
    return warnings
