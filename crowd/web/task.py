import random
from itertools import chain, repeat
from string import digits
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import never_cache

from crowd.collection.joining import find_linked_condition
from crowd.collection.outcomes import Outcome, advise, describe_declining, describe_outcome, receives_latecomers
from crowd.collection.trials import make_up_trials
from crowd.errors import Refusal
from crowd.formats.markdown import render_markdown
from crowd.models import Annotator, Collection, Condition, Study
from crowd.models.annotators import MAX_EXTERNAL_ID_LENGTH
from crowd.studies import calibration, panels
from crowd.studies.history import find_consent_version
from crowd.studies.planning import count_calibration, estimate_duration
from crowd.studies.presentation import find_task_fault, find_typical_loudness, has_long_text
from crowd.studies.questionnaire import MAX_REPLY_LENGTH, PARTS, Question, list_questions, list_required
from crowd.studies.sessions import find_session
from crowd.studies.texts import list_texts
from crowd.web.decorators import collection_page

N_PREVIEW_TRIALS = 6
N_PREVIEW_TRIALS_PER_BLOCK = 3
LONGEST_PREVIEW_BREAK_SECONDS = 5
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
    if study.is_draft or study.is_rehearsal:
        return render(request, "task/not_started.html", {"study": study, "texts": list_texts(study)}, status=404)
    session, is_lab = _read_session(request, study), request.GET.get("lab") == "1"
    external_id = "" if is_lab else _read_id(request, study)
    conditions = _read_conditions(request, study, session)
    faults = {
        "session_unknown": not session,
        "missing_id": external_id is None,
        "session_no_id": session > 1 and not (external_id or is_lab),
        "unknown_condition": not conditions,
    }
    config = {
        # Those whom a panel still sends are asked for consent, since their id is stored with their code.
        "state": Study.State.OPEN if receives_latecomers(study) else study.state,
        "externalId": external_id or "",
        "session": study.collection.name_session(session) if session else "",
        "condition": conditions[0].base_name if len(conditions) == 1 else "",
        "linkFault": next((key for key, applies in faults.items() if applies), ""),
        "storageKey": study.slug if session == 1 else f"{study.slug}@{session}",
        "consentVersion": find_consent_version(study),
        "joinUrl": reverse("api:annotators", args=[study.slug]),
        "arrivalUrl": reverse("api:arrivals", args=[study.slug]),
        "declining": vars(describe_declining(study.collection, external_id or "", session or 1)),
        "closedAdvice": advise(study.collection),
    }
    if is_lab:
        config |= _describe_lab(request, study, session)
    return _render(request, study, conditions, session, config)


@collection_page
def show_preview(request: HttpRequest, study: Study) -> HttpResponse:
    collection = study.collection
    if study.items.count() < study.task_spec.least_items:
        return redirect("items", study.slug)
    if find_task_fault(study):
        return redirect("settings", study.slug)
    conditions = _read_conditions(request, study, 1) or list(study.base_conditions)
    session = _read_session(request, study) or 1
    known = _foresee_calibration(study)
    preview = {
        **_make_up_blocks(study, conditions, known),
        "nCalibration": len(known),
        "wording": {"question": conditions[0].shown_question, "instructions": conditions[0].shown_instructions},
        "rightOption": collection.comprehension_question and collection.comprehension_options[0],
        "outcomes": {
            ending: vars(describe_outcome(study, Annotator(ending=ending, external_id="PREVIEW", session=session)))
            for ending in PREVIEW_ENDINGS
        },
        "debrief": render_markdown(collection.debrief),
        "parts": [part for part in PARTS if list_questions(collection, part)],
    }
    config: dict[str, Any] = {"state": "open", "externalId": "", "joinUrl": "join", "preview": preview}
    config["declining"] = vars(describe_declining(collection, "PREVIEW", session))
    config["texts"] = list_texts(study) | PREVIEW_TEXTS | collection.texts
    config["breakSeconds"] = min(collection.break_seconds, LONGEST_PREVIEW_BREAK_SECONDS)
    return _render(request, study, conditions, session, config)


def _make_up_blocks(study: Study, conditions: list[Condition], known: list[calibration.KnownAnswer]) -> dict[str, Any]:
    if not (study.collection.is_within and len(conditions) > 1):
        return {"trials": make_up_trials(study, known, N_PREVIEW_TRIALS), "blocks": []}
    blocks = [
        {"number": n, "total": len(conditions), "question": one.shown_question, "instructions": one.shown_instructions}
        for n, one in enumerate(conditions, 1)
    ]
    trials = make_up_trials(study, known, N_PREVIEW_TRIALS_PER_BLOCK * len(blocks))
    for position, trial in enumerate(trials):
        trial["block"] = 1 + max(0, position - len(known)) // N_PREVIEW_TRIALS_PER_BLOCK
    return {"trials": trials, "blocks": blocks}


def _describe_lab(request: HttpRequest, study: Study, session: int) -> dict[str, Any]:
    """One link serves everyone there, so an id is typed into the first page and not read from the link."""
    kept = {name: request.GET[name] for name in ("session", "condition") if request.GET.get(name)}
    return {
        "labUrl": f"{request.path}?{urlencode(kept | {'lab': 1})}",
        "storageKey": f"{study.slug}@{session}@lab",
        # A panel's exit needs an id, which someone who declines has not given.
        "declining": vars(Outcome(message="declined")),
    }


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


def _read_session(request: HttpRequest, study: Study) -> int:
    """Return 0 for an unknown name. Without sessions, a `session` in the link is some panel's own parameter."""
    try:
        return find_session(study.collection, request.GET.get("session", "") if study.has_sessions else "")
    except Refusal:
        return 0


def _read_conditions(request: HttpRequest, study: Study, session: int) -> list[Condition]:
    """Those that the link allows. None, if joining would refuse it."""
    # Whoever returns keeps their condition.
    link_decides = session == 1 and not study.collection.is_within
    name = request.GET.get("condition", "") if link_decides else ""
    try:
        return find_linked_condition(list(study.base_conditions), name)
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


def _count_session(collection: Collection, texts: dict[str, str], session: int) -> str:
    if not (collection.has_sessions and session):
        return ""
    return texts["session_count"].replace("{n}", str(session)).replace("{total}", str(collection.n_sessions))


def _describe_id_field(collection: Collection, session: int) -> dict[str, Any] | None:
    """In the lab. A first session takes the lab's own id, if there is one, for the later ones to ask for."""
    if not (collection.panel or collection.has_sessions):
        return None
    return {"is_required": bool(collection.panel) or session > 1, "longest": MAX_EXTERNAL_ID_LENGTH}


def _describe_form(questions: list[Question]) -> dict[str, Any]:
    return {"questions": questions, "n_required": len(list_required(questions))}


def _render(
    request: HttpRequest, study: Study, conditions: list[Condition], session: int, own: dict[str, Any]
) -> HttpResponse:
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
        "instructions": min(instructions) if len(instructions) == 1 else "",
        "picturesUrl": study.pictures.exists() and reverse("picture", args=[study.slug, "_"]).removesuffix("_"),
        "idParameter": panels.name_id_parameter(collection),
    }
    config: dict[str, Any] = {
        f"{name}Url": reverse(f"api:{name}")
        for name in ("answers", "stop", "comprehension", "questionnaire", "withdrawals")
    }
    config["breakSeconds"] = collection.break_seconds
    context = {
        "study": study,
        "config": {"slug": study.slug, "title": study.title, "state": study.state, "texts": texts, **config, **own},
        "texts": texts,
        "session_count": _count_session(collection, texts, session),
        "lab_id": "labUrl" in own and _describe_id_field(collection, session),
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
        "questionnaires": {part: _describe_form(list_questions(collection, part)) for part in PARTS},
        "longest_reply": MAX_REPLY_LENGTH,
        "options": random.sample(collection.comprehension_options, len(collection.comprehension_options)),
    }
    return render(request, "task/task.html", context)
