import random
from itertools import chain, repeat
from string import digits
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import never_cache

from crowd.collection.joining import find_linked_condition
from crowd.collection.outcomes import advise, describe_declining, describe_outcome, receives_latecomers
from crowd.collection.trials import make_up_trials
from crowd.errors import Refusal
from crowd.formats.markdown import render_markdown
from crowd.models import Annotator, Collection, Condition, Study
from crowd.models.annotators import MAX_EXTERNAL_ID_LENGTH
from crowd.studies import calibration, panels
from crowd.studies.history import find_consent_version
from crowd.studies.planning import count_calibration, estimate_duration
from crowd.studies.presentation import find_task_fault, find_typical_loudness, has_long_text
from crowd.studies.questionnaire import MAX_REPLY_LENGTH, PARTS, list_questions
from crowd.studies.texts import list_texts
from crowd.web.decorators import collection_page

N_PREVIEW_TRIALS = 6
PLAY_KEYS = "ASDFGHJKL"
PREVIEW_ENDINGS = ("completed", "stopped", "failed_comprehension")
# In place of the default texts that say that answers are saved.
PREVIEW_TEXTS = {
    "completed": "The preview ends here. Annotators are told at this point that their answers have arrived.",
    "stopped": "You stopped the preview. Annotators are told at this point that their answers are kept.",
}


@never_cache
def show_task(request: HttpRequest, slug: str) -> HttpResponse:
    """Anyone can type an id into the link, so nothing here may depend on whether it took part."""
    study = get_object_or_404(Collection.objects.select_related("study"), study__slug=slug, study__purge_at=None).study
    if study.is_draft:
        return render(request, "task/not_started.html", {"study": study, "texts": list_texts(study)}, status=404)
    external_id, conditions = _read_id(request, study), _read_conditions(request, study)
    config = {
        # Those whom a panel still sends are asked for consent, since their id is stored with their code.
        "state": Study.State.OPEN if receives_latecomers(study) else study.state,
        "externalId": external_id or "",
        "condition": conditions[0].name if len(conditions) == 1 else "",
        "linkFault": "missing_id" if external_id is None else "" if conditions else "unknown_condition",
        "consentVersion": find_consent_version(study),
        "joinUrl": reverse("api:annotators", args=[study.slug]),
        "arrivalUrl": reverse("api:arrivals", args=[study.slug]),
        "declining": vars(describe_declining(study.collection, external_id or "")),
        "closedAdvice": advise(study.collection),
    }
    return _render(request, study, conditions, config)


@collection_page
def show_preview(request: HttpRequest, study: Study) -> HttpResponse:
    collection = study.collection
    if study.items.count() < study.task_spec.least_items:
        return redirect("items", study.slug)
    if find_task_fault(study):
        return redirect("settings", study.slug)
    conditions = _read_conditions(request, study) or list(study.conditions.all())
    known = _foresee_calibration(study)
    preview = {
        "trials": make_up_trials(study, known, N_PREVIEW_TRIALS),
        "nCalibration": len(known),
        "wording": {"question": conditions[0].shown_question, "instructions": conditions[0].shown_instructions},
        "rightOption": collection.comprehension_question and collection.comprehension_options[0],
        "outcomes": {
            ending: vars(describe_outcome(study, Annotator(ending=ending, external_id="PREVIEW")))
            for ending in PREVIEW_ENDINGS
        },
        "debrief": render_markdown(collection.debrief),
        "parts": [part for part in PARTS if list_questions(collection, part)],
    }
    config: dict[str, Any] = {"state": "open", "externalId": "", "joinUrl": "join", "preview": preview}
    config["declining"] = vars(describe_declining(collection, "PREVIEW"))
    config["texts"] = list_texts(study) | PREVIEW_TEXTS | collection.texts
    return _render(request, study, conditions, config)


def _foresee_calibration(study: Study) -> list[calibration.KnownAnswer]:
    """If none are chosen yet, queries like those that a launch would make."""
    if study.collection.n_calibration is not None:
        return calibration.list_known_answers(study)
    return calibration.propose_obvious(study)[: count_calibration(study)]


def _read_id(request: HttpRequest, study: Study) -> str | None:
    """Return nothing if joining would refuse the link's id."""
    given = request.GET.get(panels.name_id_parameter(study.collection), "").strip()
    if len(given) > MAX_EXTERNAL_ID_LENGTH or "\0" in given:
        return None
    try:
        return panels.clean_external_id(study.collection, given)
    except Refusal:
        return None


def _read_conditions(request: HttpRequest, study: Study) -> list[Condition]:
    """Those that the link allows. None, if joining would refuse it."""
    try:
        return find_linked_condition(list(study.conditions.all()), request.GET.get("condition", ""))
    except Refusal:
        return []


def _describe_task(study: Study) -> dict[str, Any]:
    def describe_item(position: int, size: int) -> dict[str, Any]:
        item: dict[str, Any] = {"id": position} | study.medium_spec.make_practice_item(size)
        return item | {"url": static(item["file"])} if "file" in item else item

    task, procedure = study.task_spec, study.procedure
    lessons = [
        lesson._asdict() | task.describe_trial([describe_item(n, size) for n, size in enumerate(lesson.circles)])
        for lesson in (procedure.lessons if study.collection.has_practice else [])
    ]
    control = procedure.control
    return {
        "control": control.name,
        "field": control.field,
        "settings": dict(control.settings),
        "places": task.places,
        "nOptions": len(task.options),
        "keys": procedure.keys,
        "lessons": lessons,
    }


def _label(texts: dict[str, str], place: str) -> str:
    """One text serves places such as option1 and option2."""
    stem = place.rstrip(digits)
    return texts.get(place) or texts[stem].replace("{n}", place.removeprefix(stem))


def _render(request: HttpRequest, study: Study, conditions: list[Condition], own: dict[str, Any]) -> HttpResponse:
    collection = study.collection
    texts, task, shown = list_texts(study), study.task_spec, collection.presentation
    # Where conditions differ in their instructions, a person learns theirs after joining.
    instructions = {condition.shown_instructions for condition in conditions}
    own = own | {
        "task": _describe_task(study),
        "medium": study.medium,
        "presentation": shown._asdict() | {"is_timed": shown.is_timed},
        "loudness": find_typical_loudness(study) if shown.uses_sound else None,
        "question": conditions[0].shown_question if len(conditions) == 1 else study.question,
        "needsBriefing": len(instructions) > 1,
    }
    config = {
        f"{name}Url": reverse(f"api:{name}")
        for name in ("answers", "stop", "comprehension", "questionnaire", "withdrawals")
    }
    context = {
        "study": study,
        "config": {"slug": study.slug, "title": study.title, "state": study.state, "texts": texts, **config, **own},
        "texts": texts,
        "instructions": min(instructions) if len(instructions) == 1 else "",
        "link_fault": texts.get(own.get("linkFault", "")),
        "tiles": [
            {"place": place, "label": _label(texts, place), "key": keys[0] if keys else "", "play_key": play_key}
            for place, keys, play_key in zip(
                task.places, study.procedure.keys, chain(PLAY_KEYS, repeat("")), strict=False
            )
        ],
        "has_players": shown.uses_sound,
        "has_sentences": has_long_text(study),
        "screen_width": shown.min_screen_width and texts["screen_width"].replace("{n}", str(shown.min_screen_width)),
        "duration": texts["duration"].replace("{n}", str(estimate_duration(study))),
        "information": render_markdown(collection.information),
        "consent": render_markdown(collection.consent),
        "questionnaires": {part: list_questions(collection, part) for part in PARTS},
        "longest_reply": MAX_REPLY_LENGTH,
        "options": random.sample(collection.comprehension_options, len(collection.comprehension_options)),
    }
    return render(request, "task/task.html", context)
