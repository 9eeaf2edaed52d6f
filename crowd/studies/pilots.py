"""What a study's pilots teach about its calibration and its timing. They count only where they asked the same."""

from collections import Counter, defaultdict
from itertools import islice

import numpy as np
from django.db.models import QuerySet

from crowd.errors import Refusal
from crowd.models import Annotator, Answer, Collection, Condition, Item, Study
from crowd.models.answers import Kind, unpack_answers
from crowd.models.packing import unpack_integers
from crowd.studies import calibration
from crowd.studies.calibration import KnownAnswer
from crowd.studies.locking import lock_draft

# In each condition.
MIN_UNANIMOUS = 3
MAX_TIMES = 10_000
# Of all the items that a study or its pilot has, the share that both must have for their maps to be alike.
MIN_COMMON_ITEMS = 0.5


def propose_calibration(study: Study) -> list[KnownAnswer]:
    """The queries on which the pilots' kept people gave the same answer in every condition, the surest first."""
    if study.task_spec.n_values:
        return []
    wanted, asked = set(map(_spell_wording, study.conditions.all())), _find_like_conditions(study)
    own = dict(study.items.values_list("pixel_hash", "id"))
    theirs = Item.objects.filter(study__pilot_of=study).values_list("id", "pixel_hash")
    ids = {key: own.get(pixels) for key, pixels in theirs}
    answers = _select_kept_answers().filter(kind=Kind.ORDINARY, condition__in=asked)
    votes: dict[tuple[int, ...], list[tuple[KnownAnswer, float, str]]] = defaultdict(list)
    for items, response, condition in answers.values_list("items", "response", "condition"):
        rows, confidence = study.task_spec.interpret(*unpack_answers(study.task_spec, [items], [response]))
        # In one order, so that a selection's first choice is not the one that happened to be pressed first.
        rows = rows if study.task_spec.picks_one else study.task_spec.standardise(rows, np.array([False]))
        row = tuple(ids[key] or 0 for key in rows[0].tolist())
        if all(row):
            sureness = float(np.nan_to_num(confidence[0], nan=1)) - 0.5
            vote = calibration.spell_answer(study, row), sureness, asked[condition]
            votes[calibration.spell_query(study, row)].append(vote)
    support = {}
    for cast in votes.values():
        knowns, sures, wordings = zip(*cast, strict=True)
        n_votes = Counter(wordings)
        if len(set(knowns)) == 1 and all(sures) and min(n_votes[wording] for wording in wanted) >= MIN_UNANIMOUS:
            support[knowns[0]] = round(sum(sures), 6)
    return list(calibration.leave_out_asked(study, sorted(support, key=lambda row: (-support[row], row))))


def explain_no_proposal(study: Study) -> str:
    if study.task_spec.n_values:
        return f"A pilot's {study.task_spec.noun}s give no calibration queries. Use obvious ones, or choose your own."
    if set(map(_spell_wording, study.conditions.all())) - set(_find_like_conditions(study).values()):
        return (
            "No pilot has this study's present task, presentation, question and instructions. "
            "Create a new pilot to find calibration queries for them."
        )
    where = " in each condition" if study.has_conditions else ""
    return f"No pilot has a further query on which {MIN_UNANIMOUS} or more people{where} all agree."


def add_proposed_calibration(*, study: Study) -> None:
    with lock_draft(study.pk, "Calibration") as study:
        proposed, known = require_proposals(study), calibration.list_known_answers(study)
        if len(known) >= calibration.count_usual(study):
            raise Refusal(f"Calibration already has {len(known)} queries. Remove some to make room.")
        calibration.set_calibration(study=study, known=(known + proposed)[: calibration.count_usual(study)])


def require_proposals(study: Study) -> list[KnownAnswer]:
    if not (proposed := propose_calibration(study)):
        raise Refusal(explain_no_proposal(study))
    return proposed


def list_response_times(study: Study) -> list[int]:
    """In milliseconds, of trials whose items the study still has."""
    if not (pilots := _list_like_pilots(study)):
        return []
    items = Item.objects.filter(study__in=pilots, pixel_hash__in=study.items.values("pixel_hash"))
    answers = _select_kept_answers().filter(condition__in=Condition.objects.filter(study__in=pilots), response_ms__gt=0)
    kept = set(items.values_list("id", flat=True))
    stored = ((unpack_integers(shown), ms or 0) for shown, ms in answers.values_list("items", "response_ms"))
    # A check with fewer items is quicker.
    n_items = study.task_spec.n_items
    times = (ms for shown, ms in stored if kept >= set(shown) and len(shown) == n_items)
    return list(islice(times, MAX_TIMES))


def list_telling_conditions(study: Study) -> list[list[Condition]]:
    """For each pilot with mostly the study's items, the conditions that asked the same. An import does not say."""
    own, asked = set(study.items.values_list("pixel_hash", flat=True)), _find_like_conditions(study)
    found = []
    for pilot in _list_like_pilots(study):
        theirs = set(pilot.items.values_list("pixel_hash", flat=True))
        conditions = [one for one in pilot.conditions.all() if pilot.is_imported or one.pk in asked]
        if conditions and not pilot.is_draft and len(own & theirs) >= MIN_COMMON_ITEMS * len(own | theirs):
            found.append(conditions)
    return found


def _list_like_pilots(study: Study) -> list[Study]:
    """An imported one does not say how it showed the items, so its task and medium decide."""
    shown, pilots = study.collection.presentation, study.pilots.filter(task=study.task, medium=study.medium)
    unlike = [
        one.study_id
        for one in Collection.objects.filter(study__in=pilots)
        if (one.presentation.viewing_ms, one.presentation.uses_sound) != (shown.viewing_ms, shown.uses_sound)
    ]
    task = study.task_spec
    return [pilot for pilot in pilots.exclude(pk__in=unlike) if pilot.task_spec is task]


def _find_like_conditions(study: Study) -> dict[int, str]:
    """The wording, by id, of the pilots' conditions that asked what one of the study's asks."""
    wanted = set(map(_spell_wording, study.conditions.all()))
    asked = {one.pk: _spell_wording(one) for pilot in _list_like_pilots(study) for one in pilot.conditions.all()}
    return {key: wording for key, wording in asked.items() if wording in wanted}


def _spell_wording(condition: Condition) -> str:
    return " ".join(f"{condition.shown_question} {condition.shown_instructions}".split())


def _select_kept_answers() -> QuerySet[Answer]:
    return Answer.objects.filter(annotator__status=Annotator.Status.KEPT)
