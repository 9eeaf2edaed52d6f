"""A study's conditions: setting them in a draft, and finding one by its name."""

from collections.abc import Mapping, Sequence

from crowd.errors import Refusal
from crowd.models import Condition, Study
from crowd.models.conditions import MAX_CONDITIONS
from tercet.wording import join_words

FIELDS = ("name", "question", "instructions")
Wording = Sequence[Mapping[str, str]]


def describe_conditions(study: Study) -> list[dict[str, str]]:
    """As `set_conditions` takes them."""
    return [
        {"name": one.base_name, "question": one.question, "instructions": one.instructions}
        for one in study.base_conditions
    ]


def complete_conditions(given: Wording) -> list[dict[str, str]]:
    """None at all is the same as one without a name."""
    conditions = [{field: one.get(field, "").strip() for field in FIELDS} for one in given or [{}]]
    if len(conditions) > MAX_CONDITIONS:
        raise Refusal(f"A study can have at most {MAX_CONDITIONS} conditions.")
    numbers: dict[str, int] = {}
    for number, condition in enumerate(conditions, start=1):
        name = condition["name"] = " ".join(condition["name"].split())
        if not name and len(conditions) > 1:
            raise Refusal(f"Condition {number} needs a name.")
        # A link may spell it in another letter case.
        if numbers.setdefault(name.casefold(), number) != number:
            raise Refusal(f"Conditions {numbers[name.casefold()]} and {number} have the same name, “{name}”.")
    return conditions


def set_conditions(study: Study, conditions: Wording) -> None:
    """Needs the draft's lock. The first row always stays, since it holds the draft's queries."""
    for number, condition in enumerate(conditions, start=1):
        study.conditions.update_or_create(number=number, defaults=condition)
    study.conditions.filter(number__gt=len(conditions)).delete()


def find_condition(conditions: Sequence[Condition], name: str, *, by_base_name: bool = False) -> Condition | None:
    names = {condition: condition.base_name if by_base_name else condition.name for condition in conditions}
    exact = [condition for condition, own in names.items() if own == name]
    wanted = " ".join(name.split()).casefold()
    return next(iter(exact or [condition for condition, own in names.items() if own.casefold() == wanted]), None)


def require_condition(study: Study, name: str) -> Condition:
    """For a researcher, who may be told the names."""
    conditions = list(study.conditions.all())
    if condition := find_condition(conditions, name) if name or len(conditions) > 1 else conditions[0]:
        return condition
    if len(conditions) == 1:
        raise Refusal(f"This study has only one condition, and it is not called “{name}”. Leave condition out.")
    problem = f"There is no condition “{name}”" if name else "Say which condition is meant"
    raise Refusal(f"{problem}. This study has {join_words([f'“{condition.name}”' for condition in conditions])}.")
