"""The further questions under the map, each with its answer in a line."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from crowd.analysis.comparisons import list_groupings, list_paired_groupings, title_groups
from crowd.analysis.individuals import asks_again
from crowd.analysis.parameters import find_obstacle
from crowd.analysis.renewal import is_renewal_pending
from crowd.analysis.results import report_on, require_report
from crowd.analysis.runs import find_latest_runs
from crowd.models import Role, Run, Study
from crowd.web.live_map import LiveMap
from crowd.web.results.outcomes import Outcome, Outcomes, State
from tercet.analyses.groups import GROUPS
from tercet.analyses.models import MODELS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.analyses.trust import TRUST
from tercet.reports import questions
from tercet.reports.fits import FitReport
from tercet.reports.models import ModelsReport
from tercet.reports.separate_fits import SeparateReport
from tercet.reports.statements import Statement

WITH_AND_WITHOUT_CONFIDENCE = ("tspte", "tste")


class Question(NamedTuple):
    route: str
    title: str
    methods: tuple[str, ...]
    # From the finished runs of its methods.
    answer: Callable[[Sequence[Run]], Statement]
    applies: Callable[[Study], bool] = lambda study: True
    # What the researcher has to supply, if the standard analyses do not answer it.
    need: str = ""


class Line(NamedTuple):
    question: Question
    outcome: Outcome
    text: Statement
    # Whether the standard analyses would give it an answer, or a newer one.
    is_due: bool


def are_paired(runs: Sequence[Run]) -> bool:
    """Whether two maps were fitted to the same answers, and tested on the same ones."""
    if len(runs) != 2 or any(run.result.caveats for run in runs):
        return False
    names = ("data_hash", "seed", "parameters", "uses_features")
    return all(getattr(runs[0], name) == getattr(runs[1], name) for name in names)


def _answer_confidence(runs: Sequence[Run]) -> Statement:
    return questions.answer_confidence(*_report(runs)) if are_paired(runs) else questions.UNPAIRED


def list_replaced_models(runs: Sequence[Run]) -> list[str]:
    """Those whose table was uploaded again after they were compared."""
    return [
        name
        for run in runs
        for name, checksum in run.study.model_tables.values_list("name", "checksum")
        if require_report(run, ModelsReport, "models").result.checksums.get(name, checksum) != checksum
    ]


def _report(runs: Sequence[Run]) -> list[Any]:
    return [report_on(run) for run in runs]


TRUSTED = Question(
    "trust",
    "Can the map be trusted?",
    (TRUST.name,),
    lambda runs: questions.answer_trust(*_report(runs)),
)
CONFIDENCE = Question(
    "confidence",
    "Does confidence help?",
    WITH_AND_WITHOUT_CONFIDENCE,
    _answer_confidence,
    applies=lambda study: study.has_confidence,
)
# Only the mixture can tell how many maps there are.
SEVERAL_WAYS = Question(
    "several-maps",
    "Do people compare in several ways?",
    ("mixture",),
    lambda runs: questions.answer_several_ways(*_report(runs)),
    applies=lambda study: not find_obstacle(study, "mixture"),
)
GROUPS_DIFFER = Question(
    "groups",
    "Do groups differ?",
    (GROUPS.name,),
    lambda runs: questions.answer_groups(_report(runs)),
    applies=lambda study: bool(list_groupings(study)),
    need="Choose the groups to compare.",
)
MODEL_FITS = Question(
    "models",
    "Which model fits?",
    (MODELS.name,),
    lambda runs: questions.answer_models(*_report(runs)),
    need="Choose a model, such as a network's features, to compare with people.",
)
# Any other study reaches its page from that of the several ways.
OWN_RESULTS = Question(
    "own-results",
    "What does each annotator see?",
    (INDIVIDUALS.name,),
    lambda runs: require_report(runs[0], SeparateReport, "results of single annotators").state(),
    applies=asks_again,
)
QUESTIONS = (OWN_RESULTS, TRUSTED, CONFIDENCE, SEVERAL_WAYS, GROUPS_DIFFER, MODEL_FITS)


def find_own_results(study: Study) -> Outcome:
    """One run reads all conditions and sessions."""
    newest = find_latest_runs(study, OWN_RESULTS.methods)
    done = find_latest_runs(study, OWN_RESULTS.methods, status=Run.Status.DONE)
    is_due = asks_again(study) and all(run.is_out_of_date for run in newest)
    return Outcome(newest, done, is_due and is_renewal_pending(study))


def _list_questions(study: Study) -> Sequence[Question]:
    """Where people are asked twice, whether they changed is what the study is for."""
    usual = list(QUESTIONS)
    if not asks_again(study) and not SEVERAL_WAYS.applies(study):
        # Other studies reach it from the question about several ways.
        usual.remove(OWN_RESULTS)
        usual.append(OWN_RESULTS._replace(applies=lambda _: True, need="Fit a map to each person's answers."))
    if not list_paired_groupings(study):
        return usual
    change = GROUPS_DIFFER._replace(title=title_groups(study), need="Compare them now, or when the study closes.")
    return [change, *(question for question in usual if question is not GROUPS_DIFFER)]


def list_lines(live: LiveMap) -> list[Line]:
    study, outcomes = live.condition.study, Outcomes(live.condition)
    has_too_few = _has_too_few_answers(live)
    lines = []
    for question in _list_questions(study):
        outcome = find_own_results(study) if question.route == OWN_RESULTS.route else outcomes.select(*question.methods)
        is_for_editors = question.need and outcome.state == State.MISSING
        if not (outcome.done or question.applies(study)) or (is_for_editors and study.role == Role.VIEWER):
            continue
        is_due = not (question.need or has_too_few or outcome.is_busy) and outcome.state != State.CURRENT
        lines.append(Line(question, outcome, _state_line(question, outcome, has_too_few), is_due))
    return lines


def _has_too_few_answers(live: LiveMap) -> bool:
    """Answers that cannot test a map cannot answer anything further."""
    if isinstance(live.report, FitReport):
        return not live.report.result.held_out
    study = live.condition.study
    return live.has_lost_answers or study.count_answers() < study.items.count()


def _state_line(question: Question, outcome: Outcome, has_too_few: bool) -> Statement:
    if outcome.state == State.COMPUTING or (outcome.is_busy and len(outcome.done) < len(question.methods)):
        return Statement("", "The answer appears here when it is ready.")
    if question is MODEL_FITS and not outcome.is_busy and list_replaced_models(outcome.done):
        return Statement("", "A model's table has been replaced. Compare the models again.")
    if outcome.done:
        return question.answer(outcome.done)
    if has_too_few and not question.need:
        return questions.TOO_FEW
    if outcome.state == State.STOPPED:
        return Statement("", outcome.newest[0].error or "The analysis was cancelled.")
    return Statement("", question.need or "Not analysed yet.")
