"""Every way in which an analysis treats imported answers differently from collected ones."""

from crowd.models import Collection, Run, Study


def may_pool(study: Study) -> bool:
    """A file's conditions may be only sessions or sites. A study's own conditions were set up to differ."""
    return study.is_imported


def expects_all_items(run: Run) -> bool:
    """An import may have items that its table never names, and features place an item without answers."""
    return not (run.study.is_imported or run.uses_features)


def wants_forecast(study: Study) -> bool:
    """It says what more answers would add, and an import gets none."""
    return not study.is_imported


def count_response_steps(study: Study) -> int:
    """Those of the control that people answered with. Imported confidences may lie anywhere, which is 0."""
    return 0 if study.is_imported else study.procedure.control.n_steps


def read_plan(study: Study) -> Collection:
    """What its answers are counted against. An import's is blank, and wants none."""
    return Collection() if study.is_imported else study.collection


def knows_sessions(study: Study) -> bool:
    """Whether its answers are from several, whether it collected them or a file named them."""
    return study.has_sessions or bool(study.imported_sessions)


def read_question_kinds(study: Study) -> dict[str, str]:
    """By the name of each question in its questionnaire."""
    return {question["name"]: question["kind"] for question in read_plan(study).questionnaire}
