"""What annotators would find missing or wrong. None of it blocks a launch."""

from typing import NamedTuple

from crowd.models import Study
from crowd.models.collections import DEFAULT_CONSENT
from crowd.studies import panels, texts
from crowd.studies.rewording import find_stray_word
from tercet.wording import count

MOST_ITEMS_ON_A_PHONE = 13


class LaunchWarning(NamedTuple):
    text: str
    page: str


def list_launch_warnings(study: Study) -> list[LaunchWarning]:
    collection = study.collection
    warnings = _list_stray_words(study)
    if study.task_spec.n_items > MOST_ITEMS_ON_A_PHONE and not collection.min_screen_width:
        text = (
            f"On a phone, a trial's {study.task_spec.n_items} {study.noun}s are each about a fingertip wide. "
            "If their details matter, set a minimum screen width."
        )
        warnings.append(LaunchWarning(text, "presentation"))
    if missing := panels.list_missing_exits(collection):
        outcomes = ", ".join(f"“{panels.OUTCOMES[outcome]}”" for outcome in missing)
        advice = (
            "return their submission or contact you"
            if panels.PRESETS[collection.panel].takes_returns
            else "contact you"
        )
        warnings.append(LaunchWarning(f"No code or URL for {outcomes}. These people are asked to {advice}.", "panel"))
    if collection.language.lower().partition("-")[0] != "en":
        if untranslated := texts.list_untranslated(study):
            example = texts.list_defaults(study)[untranslated[0]]
            text = f"Still in English: {count(len(untranslated), 'text')} of the task page, such as “{example}”"
            warnings.append(LaunchWarning(text, "texts"))
        conditions = study.conditions.all()
        wordings = [
            ("question", "settings", study.procedure.question, [one.shown_question for one in conditions]),
            ("instructions", "settings", study.procedure.instructions, [one.shown_instructions for one in conditions]),
            ("consent", "consent", DEFAULT_CONSENT, [collection.consent]),
        ]
        warnings += [
            LaunchWarning(f"Still in English: the {name}.", page)
            for name, page, default, shown in wordings
            if default.split() in [text.split() for text in shown]
        ]
    return warnings


def _list_stray_words(study: Study) -> list[LaunchWarning]:
    collection = study.collection
    conditions = study.conditions.all()
    written = []
    if not all(condition.question for condition in conditions):
        written.append(("The question says", study.question, "settings"))
    if not all(condition.instructions for condition in conditions):
        written.append(("The instructions say", study.instructions, "settings"))
    for one in conditions:
        written.append((f"The condition “{one.name}” says", f"{one.question} {one.instructions}", "conditions"))
    if collection.comprehension_question:
        check = " ".join([collection.comprehension_question, *collection.comprehension_options[:1]])
        written.append(("The comprehension check says", check, "training"))
    shown = [collection.texts[key] for key in texts.list_defaults(study) if key in collection.texts]
    written.append(("A text that you reworded says", " ".join(shown), "texts"))
    facts = f"this study has {study.noun}s, and its task is “{study.procedure.title}”"
    return [
        LaunchWarning(f"{subject} “{word}”, but {facts}.", page)
        for subject, text, page in written
        if (word := find_stray_word(study, text))
    ]
