"""A draft's plan as a text to preregister. Brackets mark what only the researcher can say."""

import hashlib
from collections.abc import Iterator
from importlib.metadata import version

from django.utils import timezone

from crowd.analysis.individuals import asks_again
from crowd.collection.screening import COMPREHENSION_TRIES
from crowd.errors import Refusal, WrongState
from crowd.models import Collection, Registration, Study
from crowd.models.collections import SETTINGS
from crowd.studies import foresight, registration
from crowd.studies.access import require_collection
from crowd.studies.design import Plan
from crowd.studies.locking import call_off_change, lock_study
from crowd.studies.planning import Budget, count_calibration, plan_budget
from crowd.studies.query_lists import select_shared_list
from tercet.analyses.groups import GROUPS
from tercet.analyses.separate_fits import INDIVIDUALS
from tercet.catalogue import DEFAULT_METHOD
from tercet.reports.references import add_references
from tercet.wording import count, join_words


def write_preregistration(study: Study) -> str:
    """A draft's follows its settings. After launch, there is only the text that was registered."""
    require_collection(study)
    if not study.is_draft:
        if not (registered := registration.find_registration(study)):
            raise WrongState("This study was launched without a preregistration.")
        return registered.text
    if obstacle := foresight.find_obstacle(study):
        raise WrongState(obstacle)
    budget = plan_budget(study)
    sections = {
        "Hypotheses": ["[State what you expect, and which result would count against it.]"],
        "Design": [*_describe_task(study), *_describe_conditions(study), *_describe_queries(study, budget.design)],
        "Sample size": _describe_sample(study, budget),
        "Stopping rule": _describe_stopping(study),
        "Exclusions": _describe_exclusions(study),
        "Planned analysis": _describe_analysis(study),
    }
    parts = [f"{heading}\n{' '.join(sentences)}" for heading, sentences in sections.items()]
    return add_references("\n\n".join([f"Preregistration: {' '.join(study.title.split())}", *parts]))


def compute_checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def register(*, study: Study, checksum: str = "") -> Registration:
    """The researcher says that they have registered the text. `checksum` is that of the one that they saw."""
    with lock_study(study.pk) as study:
        if not study.is_draft:
            raise WrongState("A plan can be registered only before launch.")
        text = write_preregistration(study)
        if checksum and checksum != compute_checksum(text):
            raise Refusal("The study has changed since you saw this text. Read it again.")
        plan = {"registered": registration.gather_facts(study), "analyses": _list_analyses(study)}
        old = registration.find_registration(study)
        if old and (old.text, old.plan["registered"]) == (text, plan["registered"]):
            return old
        call_off_change(study)
        fields = {"text": text, "plan": plan, "registered_at": timezone.now()}
        return Registration.objects.update_or_create(study=study, defaults=fields)[0]


def withdraw_registration(*, study: Study) -> None:
    with lock_study(study.pk) as study:
        if not study.is_draft:
            raise WrongState("After launch, the registered plan stays.")
        call_off_change(study)
        Registration.objects.filter(study=study).delete()


def _list_analyses(study: Study) -> dict[str, str]:
    """By kind of result."""
    analyses = {DEFAULT_METHOD: "the recommended map"}
    if study.base_conditions.count() > 1:
        analyses[f"{GROUPS.name}:condition"] = "the comparison of the conditions"
    if study.has_sessions:
        analyses[f"{GROUPS.name}:session"] = "the comparison of the sessions"
    if study.collection.asks_whole_list:
        analyses["individuals"] = "each annotator's own result"
    if asks_again(study):
        analyses[INDIVIDUALS.name] = "each person's own result"
    return analyses


def _describe_task(study: Study) -> Iterator[str]:
    collection, task = study.collection, study.task_spec
    choices = f", of whose options they will choose {task.sizes['n_choices']}" if "n_choices" in task.sizes else ""
    steps = f", and is answered in {task.sizes['n_steps']} steps" if "n_steps" in task.sizes else ""
    yield (
        f"Participants will judge {count(study.items.count(), study.noun)} in Tercet's task “{study.procedure.title}”. "
        f"Each trial has {task.n_items} of them{choices}{steps}."
    )
    shown = collection.presentation._asdict()
    if chosen := [name for name in collection.presentation_settings if shown[name]]:
        spelt = [f"“{SETTINGS[name].label}”: {registration.spell_value(shown[name])}" for name in chosen]
        yield f"The presentation will have these settings. {'. '.join(spelt)}."
    if collection.has_practice:
        yield "Practice trials with feedback will teach the task."
    if names := [question["name"] for question in collection.questionnaire]:
        yield f"A questionnaire will ask about {join_words(names)}."


def _describe_conditions(study: Study) -> Iterator[str]:
    collection, conditions = study.collection, list(study.base_conditions)
    named = join_words([f"“{one.name}” (“{one.shown_question}”)" for one in conditions])
    if len(conditions) == 1:
        yield f"The question will be “{conditions[0].shown_question}”"
    elif collection.is_within:
        yield f"Everyone will do each of {len(conditions)} conditions, in blocks of counterbalanced order: {named}."
        if collection.break_seconds:
            yield f"A break of at least {count(collection.break_seconds, 'second')} will separate the blocks."
    else:
        yield (
            f"Each person will be in one of {len(conditions)} conditions: {named}. Unless their link names it, they "
            "will be assigned to the one with the fewest kept or active people."
        )
    if study.has_sessions:
        sessions = [
            f"“{one['name']}”" + (f" (at least {one['min_gap_hours']:,g} h later)" if one["min_gap_hours"] else "")
            for one in collection.sessions
        ]
        yield f"The same people will take part in {len(sessions)} sessions: {join_words(sessions)}."


def _describe_queries(study: Study, plan: Plan) -> Iterator[str]:
    collection, design = study.collection, study.collection.design_spec
    queries, each = count(plan.n_queries, "query", "queries"), " in each condition" if plan.n_conditions > 1 else ""
    if design.adapts:
        yield f"There will be {queries}{each}, chosen adaptively from the answers so far; a tenth will stay random."
    else:
        yield f"There will be {queries}{each}, {design.source.format(balance=study.task_spec.balance)}."
    if collection.asks_whole_list:
        yield f"Everyone will answer all of them {count(collection.n_copies, 'time')}, each time in a new random order."
    else:
        n_trials = collection.count_ordinary_trials(plan.n_queries)
        yield f"Each person will answer up to {n_trials:,} of them{each if collection.is_within else ''}."
    if collection.n_shared_queries:
        source = "chosen by us" if select_shared_list(study).exists() else "drawn at random"
        shared = count(collection.n_shared_queries, "shared query", "shared queries")
        yield f"In addition, {shared}, {source}, will be put to everyone and left out of all fits."
    if collection.n_repeats:
        yield f"Up to {count(collection.n_repeats, 'trial')} will be repeated, only to measure consistency."


def _describe_sample(study: Study, budget: Budget) -> Iterator[str]:
    collection, plan = study.collection, budget.design
    each = f" ({plan.n_annotators // plan.n_groups:,} in each condition)" if plan.n_groups > 1 else ""
    per_query = count(collection.answers_per_query * collection.n_copies, "answer")
    yield (
        f"We will collect {count(plan.n_answers, 'usable answer')}: {per_query} to each query"
        f"{' in each session' if study.has_sessions else ''}. "
        f"That takes about {count(plan.n_annotators, 'person', 'people')}{each}."
    )
    if budget.n_affordable is None:
        yield (
            f"Those who are excluded will be replaced. Expecting to exclude {collection.expected_exclusions}%, we will "
            f"recruit about {budget.n_people:,}."
        )
    else:
        yield (
            f"The budget will end the study sooner, at about {count(budget.n_affordable, 'usable answer')} from "
            f"{count(budget.n_people, 'recruited person', 'recruited people')}."
        )
    if collection.panel not in ("", Collection.Panel.OTHER):
        yield f"Participants will be recruited through {collection.get_panel_display()}."
    yield "[Say why this size is enough.]"


def _describe_stopping(study: Study) -> Iterator[str]:
    collection = study.collection
    if study.has_sessions:
        yield "We will stop recruiting when every query has its planned number of usable answers in the first session."
        yield "[Say how long people have to return.]"
    else:
        yield "We will stop when every query has its planned number of usable answers."
    if collection.answer_budget:
        yield (
            f"The study will close sooner if it reaches {count(collection.answer_budget, 'answer')}, counting checks "
            "and the answers of excluded people."
        )
    if collection.closes_when_flat:
        yield (
            "The study will close sooner if doubling the answers is forecast to add less than 0.25 percentage points "
            "to the accuracy of every map."
        )


def _describe_exclusions(study: Study) -> Iterator[str]:
    collection = study.collection
    if collection.comprehension_question:
        yield f"We will exclude anyone who fails a question on the instructions in {COMPREHENSION_TRIES} tries."
    if n_calibration := count_calibration(study):
        ending = ", and end their session" if collection.screens_out else ""
        yield (
            f"Each person will first get {count(n_calibration, 'calibration query', 'calibration queries')} with a "
            f"known answer. We will exclude anyone who leaves earlier, or gets "
            f"{_exceed(collection.max_calibration_errors)} wrong{ending}."
        )
    if collection.n_attention_checks:
        yield (
            f"We will exclude anyone who fails {_exceed(collection.max_attention_errors)} of up to "
            f"{count(collection.n_attention_checks, 'attention check')}."
        )
    yield "The answers of anyone who withdraws will be deleted. Those of kept people who stop early will be used."
    yield "Any other exclusion will be reported as a deviation from this plan."


def _exceed(limit: int) -> str:
    return f"more than {limit}" if limit else "any"


def _describe_analysis(study: Study) -> Iterator[str]:
    n_conditions = study.base_conditions.count()
    parts = [noun for noun, has in (("condition", n_conditions > 1), ("session", study.has_sessions)) if has]
    each = f" for each {join_words(parts)}" if parts else ""
    yield (
        f"We will fit the recommended map of Tercet {version('tercet')} to the usable answers{each}, with its default "
        "settings. It chooses its number of dimensions from the answers. We will report how well it predicts answers "
        "that it was not fitted to."
    )
    if study.uses_features:
        source = "our own table" if study.feature_checksum else "a pretrained network"
        yield f"The fit will use features of the items from {source}."
    if n_conditions > 1:
        how = "within each person" if study.collection.is_within else "between people"
        yield f"We will test whether the conditions differ by permuting them {how}, at a level of 0.05."
    if study.has_sessions:
        yield "We will test whether the sessions differ by permuting them within each person, at a level of 0.05."
    if study.collection.asks_whole_list:
        yield (
            "We will fit each person's answers by themselves too: a difference scale if the queries are triads of "
            "items on a physical scale, and otherwise a map."
        )
    if asks_again(study):
        yield (
            "We will fit each person's own map, or their difference scale if the queries are triads on a physical "
            "scale, and report their test-retest reliability."
        )
    yield "Any other analysis will be reported as exploratory."
