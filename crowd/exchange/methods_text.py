"""A methods paragraph for the researcher to edit. It is written from what happened, since settings can change."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby

from django.db.models import F, Max, Min

from crowd.analysis.findings import interpret_run
from crowd.analysis.reporting import LABELS, Kind, count_excluded_by_check, list_kinds, order_by_condition
from crowd.analysis.results import report_on
from crowd.analysis.tallies import Counts, read_current_counts
from crowd.collection.screening import judge_annotator
from crowd.exchange.deviations import describe_deviations
from crowd.exchange.procedure_text import describe_attendance, describe_conditions_and_sessions, name_division
from crowd.models import Annotator, Collection, Run, Study
from crowd.models.annotators import N_ORDINARY_ANSWERS
from crowd.studies.planning import spell_amount
from crowd.studies.presentation import describe_presentation
from crowd.studies.query_lists import select_shared_list
from crowd.studies.questionnaire import PARTS as QUESTIONNAIRE_PARTS
from crowd.studies.questionnaire import list_questions, list_required
from tercet.analyses import ANALYSES
from tercet.catalogue import DEFAULT_METHOD
from tercet.designs import Asked
from tercet.reports.comparisons import list_methods
from tercet.reports.references import add_references
from tercet.wording import count, join_words, spell_number

EXCLUSIONS = {"Excluded by you": "by our own decision", "Withdrew": "who withdrew and whose answers were deleted"}


def write_methods(study: Study, kinds: list[Kind] | None = None) -> str:
    """It describes the reported results that are up to date. Brackets mark what to deal with before publishing."""
    kinds, counts = kinds or list_kinds(study), read_current_counts(study)
    current = [(kind, run) for kind, run in order_by_condition(kinds) if run not in kind.stale_runs]
    published = [(kind, run) for kind, run in current if run.is_published]
    sentences = [*(_describe_import if study.is_imported else _describe_collection)(study, counts)]
    if study.is_rehearsal:
        sentences.insert(0, "[This is a rehearsal. All its answers are simulated.]")
    sentences += [sentence for _, run in current if not run.is_published for sentence in _describe_check(run)]
    sentences += _describe_preparation(study, counts, [run for _, run in published])
    paragraphs = [sentences]
    previous: dict[str, Run] = {}
    everything = "sessions" if study.has_sessions else "conditions"
    for name, group in groupby(published, lambda pair: pair[1].condition_name):
        results = list(group)
        condition = results[0][1].condition
        opening = f"In {name_division(condition)}:" if condition else f"In all {everything} together:"
        described = list(_describe_results(results, previous))
        paragraphs.append([opening, *described] if name else described)
        previous = {run.kind: run for _, run in results}
    versions = sorted({run.version for _, run in current}) or [version("tercet")]
    paragraphs[-1] += _note_gaps(study, [kind for kind in kinds if kind.is_reported])
    paragraphs[-1] += describe_deviations(study)
    paragraphs[-1].append(f"We used Tercet {join_words(versions)}.")
    # An empty line sets off only the references.
    return add_references("\n".join(" ".join(paragraph) for paragraph in paragraphs))


def _describe_results(results: list[tuple[Kind, Run]], previous: dict[str, Run]) -> Iterator[str]:
    """Those of one condition. `previous` has the runs of the condition before it, by kind."""
    # What is read off a map means nothing without how it was fitted, so the labels bring their map along.
    labelled = [run for kind, run in results if kind.name == LABELS]
    runs = dict.fromkeys([*(run for kind, run in results if kind.name != LABELS), *labelled])
    has_ceiling = False
    for run in runs:
        text = _describe_run(run, states_ceiling=not has_ceiling)
        yield _abbreviate(text, previous[run.kind]) if run.kind in previous else text
        has_ceiling = has_ceiling or bool(report_on(run).describe_ceilings())
    for run in labelled:
        yield from list_methods(interpret_run(run))


def _describe_run(run: Run, *, states_ceiling: bool = True) -> str:
    report = report_on(run)
    unwanted = [] if states_ceiling else report.describe_ceilings()
    sentences = [sentence for sentence in report.describe_methods() if sentence not in unwanted]
    return " ".join([*sentences, *(f"[{caveat}]" for caveat in report.result.caveats)])


def _abbreviate(text: str, earlier: Run) -> str:
    for passage, replacement in report_on(earlier).list_abbreviations().items():
        text = text.replace(passage, replacement)
    return text


def _describe_check(check: Run) -> Iterator[str]:
    yield _describe_run(check)
    if n_excluded := count_excluded_by_check(check):
        yield f"Of those whom we excluded, {n_excluded:,} {'was' if n_excluded == 1 else 'were'} flagged."


def _note_gaps(study: Study, reported: list[Kind]) -> Iterator[str]:
    stale = [(kind, run) for kind in reported for run in kind.stale_runs]
    if titles := [kind.name_result(run) for kind, run in stale if not run.is_automatic]:
        yield f"[Out of date, so not described here: {', '.join(titles)}.]"
    if any(run.is_automatic for _, run in stale):
        yield "[The map is being refreshed, so it is not described here yet.]"
    for kind in reported:
        if kind.name == DEFAULT_METHOD and (lacking := kind.list_lacking(study)):
            names = join_words([f"“{condition.name}”" for condition in lacking])
            where = f" of {names}" if study.has_conditions else ""
            yield f"[There is no recommended map{where} to describe yet.]"


def _describe_import(study: Study, counts: Counts) -> Iterator[str]:
    n_people = study.annotators.filter(n_answers__gt=0).count()
    n_items, task = count(study.items.count(), "item"), study.task_spec
    noun = f"{task.noun.removesuffix(' answer')} judgement" if task.picks_one else task.noun
    yield (
        f"We imported {count(counts.n_judgements, f'existing {noun}')} of {n_items}"
        + (f" by {n_people:,} annotators." if n_people > 1 else ", and treated them as one annotator's.")
    )
    if n_excluded := study.annotators.filter(n_answers__gt=0, status=Annotator.Status.EXCLUDED).count():
        left = count(counts.n_usable_judgements, "judgement")
        yield f"We excluded {count(n_excluded, 'annotator')}, which left {left}."
    if len(counts.conditions) > 1:
        names = join_words([f"“{condition['name']}”" for condition in counts.conditions])
        yield f"They came from {len(counts.conditions)} conditions: {names}."
    if sessions := [f"“{name}”" for name in study.imported_sessions if name]:
        yield f"Unless stated otherwise, we pooled the sessions {join_words(sessions)}."


def _describe_collection(study: Study, counts: Counts) -> Iterator[str]:
    if not counts.n_answers:
        yield "[Nobody has answered yet, so this describes what is planned.]"
    conditions = list(study.base_conditions)
    questions = {condition.shown_question for condition in conditions}
    question = f"the question “{min(questions)}”" if len(questions) == 1 else "their condition's question."
    yield study.procedure.method.format(n_items=f"{study.items.count():,}", question=question)
    yield from describe_presentation(study)
    yield from describe_conditions_and_sessions(study)
    yield from _describe_design(study, counts)
    yield from _describe_procedure(study)
    yield from _describe_people(study, counts)


def _describe_preparation(study: Study, counts: Counts, runs: list[Run]) -> Iterator[str]:
    """How these runs read the answers. What no run did is not said."""
    task, fits = study.task_spec, [run for run in runs if ANALYSES[run.method].fits_answers]
    combines = any(not run.reads_single_answers for run in fits)
    if study.is_imported and combines:
        rule = "the median of their signed confidences" if study.has_confidence else task.combination
        weights = ", counting their weights" if study.has_weights else ""
        yield f"Any repeated judgements of a query were combined by {rule}{weights}."
    elif not study.is_imported and fits:
        has_repeats = max((n for n, _ in counts.queries_by_answers), default=0) > 1
        yield from filter(None, [study.procedure.reading[combines and has_repeats]])
    conversions = {report_on(run).conversion or task.conversion for run in fits}
    # The usual way comes before a method's own.
    yield from sorted(filter(None, conversions), key=lambda sentence: sentence != task.conversion)


def _describe_design(study: Study, counts: Counts) -> Iterator[str]:
    origins = list(filter(None, study.query_features))
    asked = Asked(
        task=study.task_spec,
        n_queries=study.collection.n_queries or 0,
        has_conditions=study.base_conditions.count() > 1,
        n_answers=counts.n_usable,
        n_adaptive=counts.n_adaptive,
        rules=study.query_rules,
        feature_model=join_words(origins) if origins else "",
        uses_features=all(study.query_features),
    )
    yield study.collection.design_spec.describe(asked)
    if study.collection.asks_whole_list:
        times = (
            "once, in random order"
            if study.collection.n_copies == 1
            else f"{study.collection.n_copies} times, each time in a new random order"
        )
        yield f"Each person was asked the whole list {times}."
    if study.collection.n_shared_queries:
        source = "chosen by the researchers" if select_shared_list(study).exists() else "drawn at random"
        yield (
            f"In addition, {count(study.collection.n_shared_queries, 'shared query', 'shared queries')}, {source}, "
            f"{'was' if study.collection.n_shared_queries == 1 else 'were'} put to everyone and left out of all fits."
        )
    if study.collection.closed_because:
        yield f"The study closed automatically, because {study.collection.closed_because}."


def _describe_procedure(study: Study) -> Iterator[str]:
    collection = study.collection
    if collection.panel not in ("", Collection.Panel.OTHER):
        yield f"Participants were recruited through {collection.get_panel_display()}."
    # Without a panel, the hourly pay may have been typed only to see what volunteers save.
    if collection.panel and collection.hourly_pay and collection.currency:
        yield f"The planned pay was {spell_amount(float(collection.hourly_pay), collection.currency, 2)} an hour."
    if collection.approval_number:
        yield f"The study had ethics approval ({collection.approval_number})."
    if collection.has_practice:
        n_lessons = spell_number(len(study.procedure.lessons))
        yield f"{n_lessons.capitalize()} practice trials with feedback taught the task."
    if collection.comprehension_question:
        yield "A question on the instructions had to be answered correctly within two tries."
    for part in QUESTIONNAIRE_PARTS:
        questions = list_questions(collection, part)
        names = [question["name"] for question in questions]
        if required := list_required(questions):
            yield (
                f"A questionnaire {part} the trials asked about {join_words(names)}; an answer about "
                f"{join_words(required)} was required, though participants could stop."
            )
        elif names:
            yield f"An optional questionnaire {part} the trials asked about {join_words(names)}."
    # A changed limit applies to everyone, so today's is the one by which people were excluded.
    if collection.n_calibration:
        yield (
            f"Each person first got {count(collection.n_calibration, 'calibration query', 'calibration queries')}, and "
            f"was excluded for leaving earlier or for {_exceed(collection.max_calibration_errors, 'wrong answer')}."
        )
    most = study.annotators.aggregate(
        checks=Max(F("attention_right") + F("attention_wrong")), repeats=Max("n_repeat_answers")
    )
    if most["checks"]:
        yield (
            f"Sessions held up to {count(most['checks'], 'attention check')} with explicit instructions, and people "
            f"were excluded for {_exceed(collection.max_attention_errors, 'failure')}."
        )
    if n_ended := study.annotators.filter(ending=Annotator.Ending.SCREENED_OUT).count():
        yield f"For {count(n_ended, 'person', 'people')}, the session was ended after calibration."
    if most["repeats"]:
        yield f"Each person answered up to {count(most['repeats'], 'repeated trial')}, only to measure consistency."


def _describe_people(study: Study, counts: Counts) -> Iterator[str]:
    if study.has_sessions:
        yield from describe_attendance(study)
    n_kept, kept = counts.annotators["kept"], study.annotators.filter(status=Annotator.Status.KEPT)
    # With sessions, each of a person's is screened by itself.
    unit = "session" if study.has_sessions else "person"
    n_consented = counts.flow["consented"]
    begun = (
        f"{count(n_consented, 'session')} begun"
        if study.has_sessions
        else f"{count(n_consented, 'person', 'people')} who consented"
    )
    sentence = f"Of {begun}, {n_kept:,} {'was' if n_kept == 1 else 'were'} kept"
    if not counts.n_usable:
        yield f"{sentence}, and there are no usable answers."
    else:
        each = kept.aggregate(low=Min(N_ORDINARY_ANSWERS), high=Max(N_ORDINARY_ANSWERS))
        per_query, n_queries = zip(*counts.queries_by_answers, strict=True)
        sentence += f"; they gave {count(counts.n_usable, 'answer')} ({_span(**each)} per {unit})"
        # Otherwise the stored queries are copies of each other, and their number would mislead.
        if study.collection.n_copies == study.collection.n_sessions == 1:
            sentence += f" to {count(sum(n_queries), 'query', 'queries')}"
            sentence += f" ({_span(min(per_query), max(per_query))} per query)"
        yield f"{sentence}."
    if len(counts.conditions) > 1:
        sizes = [
            f"{count(one['annotators']['kept'], 'person', 'people')} with {count(one['n_usable'], 'answer')} in "
            f"“{one['name']}”"
            for one in counts.conditions
        ]
        yield f"That was {join_words(sizes)}."
    excluded = study.annotators.filter(status=Annotator.Status.EXCLUDED)
    if reasons := Counter(judge_annotator(study, person)[1] for person in excluded.iterator()):
        parts = [f"{n:,} {EXCLUSIONS.get(why, f'who {why.lower()}')}" for why, n in sorted(reasons.items())]
        yield f"We excluded {'the sessions of ' if study.has_sessions else ''}{join_words(parts)}."
    if n_pending := counts.annotators["pending"]:
        yield f"[Still being screened: {count(n_pending, 'person', 'people')}.]"
    if n_overridden := kept.filter(override=Annotator.Override.KEEP).count():
        yield f"We chose to keep {count(n_overridden, 'person', 'people')}, whatever the rule said."
    n_simulated = study.annotators.filter(is_simulated=True).count()
    if n_simulated and n_simulated == counts.flow["consented"]:
        yield "All annotators were simulated, not real."
    elif n_simulated:
        yield f"{n_simulated:,} of those who consented {'was' if n_simulated == 1 else 'were'} simulated, not real."


def _exceed(limit: int, noun: str) -> str:
    return f"more than {count(limit, noun)}" if limit else f"any {noun}"


def _span(low: int, high: int) -> str:
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
