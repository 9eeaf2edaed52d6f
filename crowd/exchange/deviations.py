"""For the methods text: what was done otherwise than planned."""

from collections.abc import Iterator

from crowd.analysis.reporting import list_kinds
from crowd.analysis.tallies import read_current_counts
from crowd.models import Annotator, Registration, Study
from crowd.studies.registration import list_changes_after_launch, list_changes_before_launch
from tercet.wording import count, join_words


def describe_deviations(study: Study) -> Iterator[str]:
    """A study that was not registered has no planned analysis, so only its changed settings are listed."""
    if not (registration := Registration.objects.filter(study=study).first()):
        return
    sentences = []
    if before := list_changes_before_launch(study, registration):
        sentences.append(f"Before collection began, we changed {join_words(before)}.")
    if after := list_changes_after_launch(study, registration):
        sentences.append(f"After collection had begun, we changed {join_words(after)}.")
    if registration.text:
        day = registration.registered_at
        yield f"The study was preregistered on {day.day} {day:%B %Y} [add the registry's link]."
        sentences += [*_compare_sample(study, registration), *_compare_analyses(study, registration)]
        if not sentences:
            yield "Its settings, exclusions and reported analyses are those of that plan."
    yield from sentences


def _compare_sample(study: Study, registration: Registration) -> Iterator[str]:
    counts, planned = read_current_counts(study), registration.plan["registered"]
    # A rule that closes a study is planned, or else is listed among the changes.
    has_ended_by_hand = study.state == Study.State.CLOSED and not study.collection.closed_because
    is_short = has_ended_by_hand and not counts.is_complete
    if is_short or counts.n_places_filled > planned["n_answers"]:
        yield (
            f"We {'stopped at' if is_short else 'collected'} {count(counts.n_usable, 'usable answer')}, "
            f"where {planned['n_answers']:,} were planned."
        )
    for override, verb in ((Annotator.Override.EXCLUDE, "excluded"), (Annotator.Override.KEEP, "kept")):
        if n_people := study.annotators.filter(override=override).values("number").distinct().count():
            yield f"Outside the planned rules, we {verb} {count(n_people, 'person', 'people')} by our own decision."


def _compare_analyses(study: Study, registration: Registration) -> Iterator[str]:
    planned = registration.plan["analyses"]
    reported = {kind.name: kind.title for kind in list_kinds(study) if kind.is_reported}
    if added := [f"“{title}”" for name, title in reported.items() if name not in planned]:
        yield f"These analyses were not planned, and are exploratory: {join_words(added)}."
    if missing := [title for name, title in planned.items() if name not in reported]:
        yield f"[Planned, but not among the results to report: {join_words(missing)}.]"
