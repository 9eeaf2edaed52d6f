"""What the methods text says of conditions and sessions."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from crowd.collection.blocks import name_blocks
from crowd.models import Annotator, Condition, Study
from tercet.wording import count, join_words


def name_division(condition: Condition) -> str:
    if not condition.session_name:
        return f"the condition “{condition.name}”"
    session = f"the session “{condition.session_name}”"
    return f"the condition “{condition.base_name}” of {session}" if condition.base_name else session


def describe_conditions_and_sessions(study: Study) -> Iterator[str]:
    collection, conditions = study.collection, list(study.base_conditions)
    has_own_questions = len({condition.shown_question for condition in conditions}) > 1
    named = join_words(
        [
            f"“{one.base_name}” (“{one.shown_question}”)" if has_own_questions else f"“{one.base_name}”"
            for one in conditions
        ]
    )
    if study.n_blocks > 1:
        every = "both" if len(conditions) == 2 else f"all {len(conditions)}"
        pause = f", with a break of at least {count(collection.break_seconds, 'second')} between blocks"
        yield (
            f"Each person did {every} conditions, one block each: {named}. The order of the blocks was "
            f"counterbalanced by a Williams design{pause if collection.break_seconds else ''}."
        )
        yield from _describe_orders(study)
    elif len(conditions) > 1:
        yield (
            f"Each person was in one of {len(conditions)} conditions: {named}. Unless their link named "
            "it, they were assigned to the one with the fewest kept or active people."
        )
    if collection.has_sessions:
        sessions = join_words([f"“{session['name']}”" for session in collection.sessions])
        yield f"The same people were invited to {collection.n_sessions} sessions, {sessions}, and consented to each."
        if not study.has_adaptive_queries:
            yield "Each person was asked the same queries each time, in a new order."


def describe_attendance(study: Study) -> Iterator[str]:
    """With the gaps that people really left, since the least gap can change."""
    finished = study.annotators.filter(ending=Annotator.Ending.COMPLETED)
    ended_at = {(one.number, one.session): one.ended_at for one in finished}
    for session in range(1, study.collection.n_sessions + 1):
        people = list(study.annotators.filter(session=session))
        n_finished = sum(one.ending == Annotator.Ending.COMPLETED for one in people)
        sentence = (
            f"{count(len(people), 'person', 'people')} consented to the session "
            f"“{study.collection.name_session(session)}”, and {n_finished:,} finished it"
        )
        hours = [
            (one.consented_at - earlier).total_seconds() / 3_600
            for one in people
            if (earlier := ended_at.get((one.number, session - 1)))
        ]
        if hours:
            sentence += (
                f"; they began it {min(hours):,.1f} to {max(hours):,.1f} hours (median {median(hours):,.1f}) "
                "after the one before"
            )
        yield f"{sentence}."


def _describe_orders(study: Study) -> Iterator[str]:
    kept = study.annotators.filter(session=1, status=Annotator.Status.KEPT).exclude(blocks=b"")
    if firsts := Counter(name_blocks(person)[0] for person in kept):
        starts = [f"{n:,} began with “{name}”" for name, n in sorted(firsts.items())]
        yield f"Of the people kept, {join_words(starts)}."
