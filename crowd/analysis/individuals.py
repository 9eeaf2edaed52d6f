"""What each annotator's own result needs of a study: who is who over its sessions, and the items' physical values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace

from crowd.analysis.sessions import separate_sessions
from crowd.analysis.sources import knows_sessions, read_plan
from crowd.errors import Refusal
from crowd.models import Item, Run, Study
from crowd.studies.items import arrange_labels, list_items, list_label_columns
from tercet.analyses.separate_fits import Levels, StudyAnswers
from tercet.answers import Answers
from tercet.files.levels import read_levels_from_label, read_levels_from_names
from tercet.methods.settings import AUTO
from tercet.progress import Progress
from tercet.statistics.separate_fits import MAX_LEVELS, are_triads, shows_triads

# Beside "auto" and a label's heading, what a run's `levels` can be. Without levels, it fits maps.
NAMES, NONE = "names", "none"


def asks_again(study: Study) -> bool:
    """Whether each person is meant to answer enough for a result of their own, or the same queries more than once."""
    return knows_sessions(study) or read_plan(study).asks_whole_list


def check_levels(study: Study, source: str) -> None:
    if source not in (AUTO, NONE):
        _read_levels(list_items(study), source)


def list_level_sources(study: Study) -> list[str]:
    """Those that give every item a physical value."""
    return [source for source, _ in _find_levels(study)]


def add_people(run: Run, snapshot: Answers, _: Progress) -> Answers:
    study, source = run.study, run.parameters["levels"]
    if study.is_imported and not study.annotators.exclude(external_id="").exists():
        snapshot = replace(snapshot, annotators=None)
    answers = separate_sessions(study, snapshot)
    ids: dict[int, list[int]] = {}
    # Whoever withdrew since the snapshot is still among them, and is removed from the stored result.
    for number, key in study.annotators.exclude(withdrawn_at__lt=run.started_at).values_list("number", "id"):
        ids.setdefault(number, []).append(key)
    return StudyAnswers(
        **{one.name: getattr(answers, one.name) for one in fields(answers)},
        levels=_choose_levels(study, source, answers),
        aliases={key: own for own in ids.values() for key in own},
    )


def _choose_levels(study: Study, source: str, answers: Answers) -> Levels | None:
    if source == NONE:
        return None
    if source != AUTO:
        return _read_levels(list_items(study), source)
    found = (levels for _, levels in _find_levels(study))
    return next((one for one in found if are_triads(answers, one.arrange(answers))), None)


def _find_levels(study: Study) -> Iterator[tuple[str, Levels]]:
    """Labels come first, since the numbers in names may only count the files."""
    if not shows_triads(study.task_spec) or study.items.count() > MAX_LEVELS:
        return
    items = list_items(study)
    for source in [*list_label_columns(items), NAMES]:
        with suppress(Refusal):
            yield source, _read_levels(items, source)


def _read_levels(items: list[Item], source: str) -> Levels:
    names, labels = [item.name for item in items], arrange_labels(items)
    if source in labels:
        heading, values = source, read_levels_from_label(names, labels[source], source)
    elif source == NAMES:
        heading, values = "", read_levels_from_names(names)
    else:
        raise Refusal(f"The items have no label “{source}”.")
    return Levels(heading, dict(zip((item.pk for item in items), values, strict=True)))
