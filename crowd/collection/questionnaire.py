"""Asking the questionnaire's parts, and storing the replies."""

from collections.abc import Mapping
from typing import Any

from crowd.collection.quota import mark_answers_changed
from crowd.collection.state import Session
from crowd.errors import Refusal
from crowd.models import Annotator, Collection, Profile
from crowd.studies.questionnaire import MAX_REPLY_LENGTH, Question, list_questions, list_required

MAX_NUMBER = 10**12


def find_due_part(collection: Collection, annotator: Annotator) -> str | None:
    """Someone who stopped, or was sent away, is asked nothing more."""
    if annotator.ending == Annotator.Ending.COMPLETED and not annotator.withdrawn_at:
        part = Profile.Part.AFTER
    elif not (annotator.ending or annotator.n_answers):
        part = Profile.Part.BEFORE
    else:
        return None
    return part.value if annotator.questionnaire_done != part and list_questions(collection, part) else None


def answer_questionnaire(session: Session, *, part: str, answers: Mapping[str, object]) -> None:
    """The first reply to each question stands, as in the trials."""
    annotator, questions = (
        session.annotator,
        {one["name"]: one for one in list_questions(session.study.collection, part)},
    )
    if not questions or answers.keys() - questions.keys():
        raise Refusal(f"The questions {part} the trials are: {', '.join(questions) or 'none'}.")
    values = {name: text for name, reply in answers.items() if (text := _read_reply(questions[name], reply))}
    if annotator.withdrawn_at:
        return
    missing = [name for name in list_required(questions.values()) if name not in values]
    # A part is stored only with all its required replies, so one that is stored lacks none.
    if missing and not annotator.profiles.filter(part=part).exists():
        raise Refusal(f"These questions need an answer: {', '.join(missing)}.")
    if values:
        profile, _ = annotator.profiles.get_or_create(part=part, defaults={"values": {}})
        if values.keys() - profile.values.keys():
            profile.values = values | profile.values
            profile.save()
            # Groups may be formed by these, so a comparison is now out of date.
            if annotator.is_kept and annotator.n_answers:
                mark_answers_changed(session.study)
    if annotator.questionnaire_done != Profile.Part.AFTER:
        annotator.questionnaire_done = part
        annotator.save(update_fields=["questionnaire_done"])


def _read_reply(question: Question, reply: Any) -> str:
    name = question["name"]
    if reply is None or reply == "":
        return ""
    if question["kind"] == "number":
        if type(reply) not in (int, float) or not abs(reply) <= MAX_NUMBER:
            raise Refusal(f"{name} must be a number of up to twelve digits.")
        return f"{reply:.15g}"
    if question["kind"] == "choice" and reply not in question["options"]:
        raise Refusal(f"{name} must be one of its options.")
    if not isinstance(reply, str) or len(reply) > MAX_REPLY_LENGTH:
        raise Refusal(f"{name} must be text of at most {MAX_REPLY_LENGTH:,} characters.")
    # Neither can be stored, and neither is a reason to lose the reply.
    return reply.encode(errors="replace").decode().replace("\0", "").strip()
