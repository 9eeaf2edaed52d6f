"""What a study will take in people, time and money, and what it still lacks."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, comb, log
from statistics import median

from crowd.models import Collection, Study
from crowd.studies.calibration import count_usual
from crowd.studies.design import Plan, find_design_fault, plan_design
from crowd.studies.panels import COMPLETIONS, find_exit_fault
from crowd.studies.pictures import find_picture_fault
from crowd.studies.pilots import list_response_times
from crowd.studies.presentation import find_presentation_fault, find_task_fault, measure_waiting
from crowd.studies.settings import imply_settings, vary_settings
from embedding.designs import min_answers_to_adapt
from tercet.designs import ADAPTIVE, USUAL_DESIGNS, Design

SECONDS_PER_QUESTION = 15
# Reading the first page, and the practice.
SECONDS_BEFORE_TRIALS = 45
SECONDS_BETWEEN_BLOCKS = 15
MIN_PILOT_ANSWERS = 30
# A 2-D map needs about N ln N noise-free triplets in theory, and a few times as many real answers.
THIN_FACTOR = 4
# Of the answers to random queries. docs/benchmarks.md has the measurements, under "Features and adaptive queries".
SHARES_NEEDED = {"Adaptive queries": 0.85, "Features": 0.6, "Both": 0.4}
SKILLS = {"A careful annotator": 0.95, "An honest annotator who finds it hard": 0.8}


@dataclass(frozen=True)
class Budget:
    design: Plan
    answers_per_query: int
    n_shared_queries: int
    n_people: int
    seconds_per_trial: float
    is_timed_by_pilot: bool
    # Of one session, as is the pay per person.
    minutes: float
    # Of everyone's time together.
    hours: float
    pay_per_person: float | None
    cost: float | None
    currency: str
    # The number of queries under which a map is unlikely to be good.
    n_queries_needed: int
    # The usable answers that `answer_budget` pays for, if it ends the study early. People and cost allow for that.
    n_affordable: int | None

    @property
    def n_answers(self) -> int:
        return self.design.n_answers if self.n_affordable is None else self.n_affordable

    @property
    def n_answers_per_condition(self) -> int:
        """In one session."""
        return self.n_answers // (self.design.n_conditions * self.design.n_sessions)

    @property
    def n_people_per_condition(self) -> int:
        return ceil(self.n_people / self.design.n_groups)

    @property
    def shown_cost(self) -> str:
        return "" if self.cost is None else spell_amount(self.cost, self.currency)

    @property
    def shown_pay(self) -> str:
        return "" if self.pay_per_person is None else spell_amount(self.pay_per_person, self.currency, decimals=2)

    @property
    def is_thin(self) -> bool:
        """Every query gets one answer before any gets a second."""
        return min(self.design.n_queries, self.n_answers_per_condition) < self.n_queries_needed


@dataclass(frozen=True)
class Todo:
    text: str
    page: str
    blocks_launch: bool = False


def plan_budget(study: Study) -> Budget:
    collection, design, n_items = study.collection, plan_design(study), study.items.count()
    pace, is_timed = _estimate_pace(study)
    n_per_group = ceil(100 * design.n_annotators / design.n_groups / (100 - collection.expected_exclusions))
    n_people = design.n_groups * n_per_group
    n_excluded, n_trials = n_people - design.n_annotators, _count_trials(study, design.n_queries)
    n_trials_excluded = count_calibration(study) if collection.screens_out else n_trials
    minutes = _estimate_minutes(collection, n_trials, pace)
    minutes_excluded = _estimate_minutes(collection, n_trials_excluded, pace)
    # Those who are excluded are not invited back.
    n_kept_sessions = design.n_annotators * design.n_sessions
    all_minutes = n_kept_sessions * minutes + n_excluded * minutes_excluded
    n_paid, n_affordable = n_kept_sessions * n_trials + n_excluded * n_trials_excluded, None
    if collection.answer_budget and collection.answer_budget < n_paid:
        share = Fraction(collection.answer_budget, n_paid)
        n_ordinary = n_kept_sessions * design.n_blocks * collection.count_ordinary_trials(design.n_queries)
        n_affordable = min(design.n_answers, int(share * n_ordinary))
        n_people, all_minutes = ceil(share * n_people), share * all_minutes
    pay = cost = None
    if collection.hourly_pay is not None:
        pay = float(collection.hourly_pay) * minutes / 60
        cost = float(collection.hourly_pay) * all_minutes / 60
    factor = THIN_FACTOR * (SHARES_NEEDED["Features"] if study.uses_features else 1)
    task = study.task_spec
    needed = min(ceil(factor * n_items * log(n_items) / task.worth), task.count_queries(n_items) // 2)
    if not task.splits_by_items:
        # Every answer to such a query counts, and the usual design shows each pair.
        needed = min(needed, task.count_usual_queries(n_items, 0) // 2)
    return Budget(
        design=design,
        answers_per_query=collection.answers_per_query,
        n_shared_queries=collection.n_shared_queries,
        n_people=n_people,
        seconds_per_trial=pace,
        is_timed_by_pilot=is_timed,
        minutes=minutes,
        hours=all_minutes / 60,
        pay_per_person=pay,
        cost=cost,
        currency=collection.currency,
        n_queries_needed=needed,
        n_affordable=n_affordable,
    )


def estimate_spending(study: Study, n_people: int, n_answers: int) -> float | None:
    """What these people's answers of all kinds cost, at the plan's pace and hourly pay."""
    collection = study.collection
    if collection.hourly_pay is None:
        return None
    minutes = n_people * _estimate_minutes(collection, 0, 0) + n_answers * _estimate_pace(study)[0] / 60
    return float(collection.hourly_pay) * minutes / 60


def spell_amount(amount: float, currency: str, decimals: int = 0) -> str:
    """With the code and not a sign, since many currencies share theirs."""
    number = f"{amount:,.{decimals}f}"
    return f"{currency}\N{NO-BREAK SPACE}{number}" if currency else number


def spell_cents(cents: int, currency: str = "") -> str:
    return spell_amount(cents / 100, currency, decimals=2)


def estimate_screening_minutes(study: Study) -> float:
    return _estimate_minutes(study.collection, count_calibration(study), _estimate_pace(study)[0])


def estimate_duration(study: Study) -> int:
    """The whole minutes that annotators are told, which are those of the plan."""
    n_queries = plan_design(study).n_queries if study.is_draft else study.collection.n_queries or 0
    return int(_estimate_minutes(study.collection, _count_trials(study, n_queries), _estimate_pace(study)[0]) + 0.5)


def compare_designs(study: Study) -> dict[Design, Budget]:
    """What each design of random or adaptive queries would take for this draft."""
    return {
        design: plan_budget(vary_settings(study, imply_settings(study, {"design": design.name})))
        for design in (*USUAL_DESIGNS, ADAPTIVE)
    }


def estimate_savings(study: Study) -> dict[str, object]:
    """The answers that each choice needs to match the usual number of random queries, asked once each."""
    n_items = study.items.count()
    per_condition = min(ADAPTIVE.queries_per_item * n_items, study.task_spec.count_queries(n_items))
    n_random = study.base_conditions.count() * study.collection.n_sessions * per_condition
    choices = [(label, ceil(float(f"{share * n_random:.2g}"))) for label, share in SHARES_NEEDED.items()]
    if SHARES_NEEDED["Adaptive queries"] * per_condition <= min_answers_to_adapt(n_items):
        # So small a study would end before its queries start to adapt.
        choices[0] = ("Adaptive queries", n_random)
    return {"n_random": n_random, "choices": choices if study.medium_spec.network else choices[:1]}


def count_calibration(study: Study) -> int:
    if study.collection.n_calibration is not None:
        return study.collection.n_calibration
    n_items = study.items.count()
    return min(count_usual(study), n_items * (n_items - 1))


def rate_rule(study: Study) -> list[dict[str, object]]:
    """How often the calibration rule keeps annotators who answer each query correctly with a given probability."""
    n = count_calibration(study)
    allowed = range(min(n, study.collection.max_calibration_errors) + 1)
    return [
        {"who": who, "right": p, "kept": sum(comb(n, wrong) * (1 - p) ** wrong * p ** (n - wrong) for wrong in allowed)}
        for who, p in (SKILLS | {"A guesser": study.task_spec.guess_rate}).items()
    ]


def list_todos(study: Study) -> list[Todo]:
    collection, todos = study.collection, []
    if study.items.count() < study.task_spec.least_items:
        todos.append(Todo(f"Upload at least {study.task_spec.least_items} {study.noun}s.", "items", blocks_launch=True))
    elif study.is_draft:
        if fault := find_design_fault(study, plan_design(study).n_queries):
            todos.append(Todo(fault, "launch", blocks_launch=True))
        if fault := find_task_fault(study):
            todos.append(Todo(fault, "settings", blocks_launch=True))
        if fault := find_presentation_fault(study):
            todos.append(Todo(fault, "settings" if fault == find_picture_fault(study) else "items", blocks_launch=True))
    if fault := find_exit_fault(collection):
        todos.append(Todo(fault, "panel", blocks_launch=True))
    if collection.panel and collection.screens_out and not collection.exits.get("screened_out"):
        todos.append(Todo("Add a separate code for annotators who are screened out.", "panel"))
    if collection.exits.get("completed") and collection.has_sessions and COMPLETIONS[2] not in collection.exits:
        todos.append(Todo("Give each later session a completion URL of its own.", "panel"))
    if not collection.contact:
        todos.append(Todo("Name a contact for participants' questions.", "consent"))
    if not collection.approval_number:
        todos.append(Todo("Add your ethics approval number, if you have one.", "consent"))
    if not collection.information:
        todos.append(Todo("Write an information sheet, if your ethics board asks for one.", "consent"))
    return todos


def _count_trials(study: Study, n_queries: int) -> int:
    collection = study.collection
    n_later = collection.count_later_trials(collection.count_ordinary_trials(n_queries), study.n_blocks)
    return count_calibration(study) + n_later


def _estimate_minutes(collection: Collection, n_trials: int, seconds_per_trial: float) -> float:
    besides: float = SECONDS_BEFORE_TRIALS + SECONDS_PER_QUESTION * len(collection.questionnaire)
    if collection.is_within and n_trials > count_calibration(collection.study):
        besides += (collection.study.n_blocks - 1) * max(collection.break_seconds, SECONDS_BETWEEN_BLOCKS)
    if check_seconds := collection.study.procedure.check_seconds:
        n_checks = min(n_trials, count_calibration(collection.study) + collection.n_attention_checks)
        besides -= n_checks * max(0, seconds_per_trial - check_seconds)
    return (besides + n_trials * seconds_per_trial) / 60


def _estimate_pace(study: Study) -> tuple[float, bool]:
    """The seconds per trial, and whether a pilot timed them."""
    times = list_response_times(study)
    if len(times) >= MIN_PILOT_ANSWERS:
        return (median(times) + (study.collection.pause_ms or 0)) / 1_000, True
    return study.procedure.seconds + measure_waiting(study), False
