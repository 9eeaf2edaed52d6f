"""The designs as the launch page offers them: two side by side, and the others apart."""

from typing import NamedTuple

from crowd.models import Study
from crowd.models.collections import USUAL_ANSWERS_PER_QUERY
from crowd.studies.planning import Budget
from tercet.designs import BALANCED, DESIGNS, ONCE, USUAL_DESIGNS, Design
from tercet.wording import count, spell_number

# A map is called about as good from this share of the queries that were measured to match it.
NEARLY = 0.9


class Card(NamedTuple):
    design: Design
    title: str
    purpose: str
    text: str
    # None where the items are too few for it.
    budget: Budget | None
    # Whether `text` asks the researcher to change their own number of queries.
    needs_more_queries: bool = False


class Offer(NamedTuple):
    design: Design
    text: str
    is_possible: bool
    budget: Budget | None


def list_cards(study: Study, budgets: dict[Design, Budget], n_items: int) -> list[Card]:
    cards = [_describe_repeats(study, budgets[BALANCED]), _describe_once(study, budgets, n_items)]
    return [card for card in cards if not card.design.find_obstacle(study.task_spec)]


def list_offers(study: Study, budgets: dict[Design, Budget], n_items: int, n_listed: int) -> list[Offer]:
    """An own list is chosen by uploading it, so it is offered only once there is one."""
    offers = []
    for design in DESIGNS.values():
        if design not in USUAL_DESIGNS and (n_listed or not design.uses_list):
            obstacle = design.find_obstacle(study.task_spec)
            text = obstacle or design.recommend(study.task_spec, n_items, study.noun) or design.title
            offers.append(Offer(design, text, not obstacle, None if obstacle else budgets.get(design)))
    return offers


def _describe_repeats(study: Study, budget: Budget) -> Card:
    if not study.task_spec.combination:
        people = count(budget.answers_per_query, "person", "people")
        text = f"Each query goes to {people}. Where there are several, that also shows how far people agree."
        return Card(BALANCED, f"{people} per query", "For a map and a noise ceiling", text, budget)
    if budget.answers_per_query == 1:
        text = "You have asked for one answer per query. Ask for several to get cleaned triplets."
        return Card(BALANCED, "One answer per query", "Your own numbers", text, budget)
    number, combination = spell_number(budget.answers_per_query), study.task_spec.combination
    text = f"Each query goes to {number} people. Their {combination} is one clean triplet, to publish or to reuse."
    if study.has_confidence:
        text += " It also suits distances estimated without a map."
    return Card(BALANCED, f"The {combination} of {number}", "For cleaned triplets and a map", text, budget)


def _describe_once(study: Study, budgets: dict[Design, Budget], n_items: int) -> Card:
    repeated, once = budgets[BALANCED], budgets[ONCE]
    card = Card(ONCE, ONCE.title, "For a map at less cost", "", once)
    factor = min(repeated.answers_per_query, ONCE.queries_per_item / BALANCED.queries_per_item)
    n_needed = round(factor * repeated.design.n_queries)
    if once.design.n_queries < NEARLY * n_needed:
        if study.collection.n_queries and not once.design.is_cut_short:
            text = (
                f"Your own number of {once.design.n_queries:,} queries holds here too. "
                f"Without repeats, as good a map takes about {n_needed:,}."
            )
            return card._replace(text=text, needs_more_queries=True)
        text = f"Your {n_items:,} {study.noun}s allow too few different queries for as good a map without repeats."
        return card._replace(text=text, budget=None)
    sentences = []
    # Nothing was measured against more repeats than the usual, and a budget cuts both designs short.
    is_measured = repeated.answers_per_query <= USUAL_ANSWERS_PER_QUERY and repeated.n_affordable is None
    if is_measured and study.task_spec.picks_one and once.hours < repeated.hours:
        sentences.append(f"About as good a map, for {once.hours / repeated.hours:.0%} of the cost.")
    if once.n_shared_queries:
        sentences.append(
            f"Everyone also answers the same {once.n_shared_queries:,} queries, which show how far people agree."
        )
    return card._replace(text=" ".join(sentences))
