import secrets
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.text import slugify

from crowd.errors import Refusal, WrongState
from crowd.models import Query, Study, User
from crowd.models.collections import SETTINGS
from crowd.models.studies import TASK_SIZES
from crowd.studies import calibration, design, history, items, query_lists, stopping
from crowd.studies.access import require_collection
from crowd.studies.conditions import Wording, complete_conditions, describe_conditions, set_conditions
from crowd.studies.erasure import require_ids_kept
from crowd.studies.feature_tables import find_table_fault
from crowd.studies.locking import call_off_change, lock_study, require_draft
from crowd.studies.panels import find_exit_fault
from crowd.studies.presentation import find_presentation_fault, find_task_fault
from crowd.studies.registration import record_plan
from crowd.studies.rewording import reword_conditions
from crowd.studies.scales import lock_with_shared_scale
from crowd.studies.sessions import list_names
from crowd.studies.settings import (
    COLLECTION_FIELDS,
    Edit,
    apply_settings,
    check_settings,
    imply_settings,
    list_edits,
    make_blank_draft,
    save_settings,
    vary_settings,
)
from crowd.studies.staging import begin_change, open_stage
from crowd.studies.task_settings import changes_queries

SLUG_TAKEN = "Another study already has this slug."


def make_slug(title: str) -> str:
    """The random end keeps strangers from guessing the link of a paid study."""
    return f"{slugify(title)[:40].strip('-') or 'study'}-{secrets.token_hex(3)}"


def create_study(*, owner: User | None, title: str, slug: str = "", conditions: Wording = (), **fields: Any) -> Study:
    conditions, wording = _settle_conditions(conditions)
    study = make_blank_draft()
    study.owner, study.title, study.slug = owner, title, slug or make_slug(title)
    apply_settings(study, imply_settings(study, fields | wording))
    check_settings(study)
    try:
        with transaction.atomic():
            study.save()
            study.collection.save()
            set_conditions(study, conditions)
    except IntegrityError as error:
        raise Refusal(SLUG_TAKEN) from error
    return study


def list_frozen(study: Study) -> dict[str, str]:
    """What a launch fixes. An adaptive study can be made longer."""
    frozen = {name: setting.frozen_as for name, setting in SETTINGS.items() if setting.frozen_as}
    if study.has_adaptive_queries:
        del frozen["n_queries"]
    return frozen


def update_study(*, study: Study, by: str = "", conditions: Wording | None = None, **fields: Any) -> Study:
    with lock_study(study.pk) as study:
        if conditions is not None and list(conditions) != describe_conditions(study):
            conditions, wording = _settle_conditions(conditions)
            fields |= wording
            if conditions != describe_conditions(study):
                require_draft(study, "The conditions")
                set_conditions(study, conditions)
        if fields.keys() & COLLECTION_FIELDS.keys():
            require_collection(study)
        edits, frozen = list_edits(study, fields), list_frozen(study)
        for edit in edits:
            if edit.name in frozen:
                require_draft(study, frozen[edit.name])
            elif edit.name == "sessions" and [one["name"] for one in edit.after] != list_names(study.collection):
                require_draft(study, "The list of sessions")
        if any(edit.name in ("task", *TASK_SIZES, *COLLECTION_FIELDS) for edit in edits):
            fields = imply_settings(study, fields)
            edits = list_edits(study, fields)
            save_settings(study, fields)
            _follow_edits(study, edits)
        else:
            save_settings(study, fields)
        call_off_change(study)
        history.log_settings(study, by, edits)
    return study


def _follow_edits(study: Study, edits: list[Edit]) -> None:
    """Check how the study now collects its answers, and bring its other rows into line."""
    check_settings(study)
    old = {edit.name: edit.before for edit in edits}
    if "n_shared_queries" in old:
        # Another number asks for random ones in place of a list.
        query_lists.select_shared_list(study).delete()
    if old.keys() & {"task", *TASK_SIZES}:
        before = vary_settings(study, old)
        reword_conditions(study, before.procedure)
        if changes_queries(before, study):
            query_lists.drop_all_queries(study)
        calibration.drop_conflicts(study)
    if not study.is_draft:
        if "n_queries" in old:
            design.add_queries(study, old["n_queries"])
        history.record_consent(study)


def launch_study(*, study: Study, by: str = "") -> Study:
    with lock_with_shared_scale(study) as study:
        if not study.is_draft:
            raise WrongState("This study is already launched.")
        items.require_enough_items(study)
        faults = find_exit_fault(study.collection), find_task_fault(study), find_presentation_fault(study)
        if fault := next(filter(None, faults), "") or find_table_fault(study):
            raise Refusal(fault)
        query_lists.drop_repeated_shared(study)
        if study.collection.n_calibration is None:
            calibration.make_obvious_calibration(study=study)
            study.refresh_from_db()
        begin_change(study)
    record_plan(study)
    with open_stage(study) as stage:
        n_queries, shared = design.stage_design(study, stage)
        with stage.commit() as study:
            query_lists.add_common_queries(study, Query.Kind.SHARED, shared.tolist(), Query.Sampler.RANDOM)
            if study.collection.is_within:
                query_lists.copy_shared_queries(study)
            apply_settings(study, dict(study.task_spec.sizes))
            study.state, study.launched_at = Study.State.OPEN, timezone.now()
            study.design_seed = study.collection.seed
            study.has_adaptive_queries = study.collection.design_spec.adapts
            study.save()
            save_settings(study, {"n_queries": n_queries})
            history.record_consent(study)
            history.log_change(study, by, "Launched.")
    return study


def move_study(*, study: Study, state: str, by: str = "") -> Study:
    """Pause, reopen or close. Each can follow any other, so a study closed too early is not lost."""
    with lock_study(study.pk) as study:
        if study.is_draft:
            raise WrongState("Launch the study first.")
        require_collection(study)
        if state == study.state:
            return study
        if study.is_rehearsal and state != Study.State.CLOSED:
            raise WrongState("A rehearsal cannot be reopened.")
        require_ids_kept(study)
        changes = stopping.lift_closing_rule(study.collection) | {"state": state}
        edits = list_edits(study, changes)
        save_settings(study, changes | {"closed_because": ""})
        history.log_settings(study, by, edits)
    return study


def _settle_conditions(given: Wording) -> tuple[Wording, dict[str, str]]:
    """The wording of an only condition is the study's own, so that it can be changed where the pages show it."""
    if len(conditions := complete_conditions(given)) > 1:
        return conditions, {}
    own = {name: conditions[0][name] for name in ("question", "instructions") if conditions[0][name]}
    return [conditions[0] | dict.fromkeys(own, "")], own
