"""People who are promised a fixed number of trials: in every condition, on a whole list, or in a later session.

Half of such a session is of little use. So the quotas decide who may start, and never end it early.
"""

import random
from collections import Counter
from collections.abc import Sequence
from math import ceil

from django.db.models import Count, Q, QuerySet, Sum

from crowd.collection.materials import get_materials
from crowd.collection.quota import Offer, count_free_queries, find_shortage
from crowd.models import Annotator, Answer, Query, Study, sql
from crowd.models.answers import Kind
from crowd.models.packing import INTEGER, pack_integers, unpack_integers
from crowd.models.queries import digest_items
from tercet.designs.counterbalancing import list_orders


def measure_room(study: Study, condition_ids: Sequence[int]) -> tuple[int, str]:
    """Return the length of a newcomer's block in each of these conditions, or else 0 and the shortage."""
    collection, length = study.collection, study.collection.n_ordinary_trials
    if study.pilot_of_id:
        return length, ""
    n_free = max(count_free_queries(study, pk, length) for pk in condition_ids)
    if not n_free:
        return 0, find_shortage(study, condition_ids)
    taken = _select_staying(condition_ids).aggregate(
        n_promised=Sum("block_length", default=0), n_active=Count("reserved_until")
    )
    n_spare = collection.n_wanted_answers - taken["n_promised"]
    if n_spare <= 0 and taken["n_active"]:
        return 0, "busy"
    # With everyone done, a few queries may still lack an answer.
    return length if collection.asks_whole_list else min(length, n_spare if n_spare > 0 else n_free), ""


def count_open_places(study: Study, condition_ids: Sequence[int]) -> int:
    """How many more people it takes to do these conditions, if all who are answering finish."""
    n_promised = _select_staying(condition_ids).aggregate(n=Sum("block_length", default=0))["n"]
    return max(0, ceil((study.collection.n_wanted_answers - n_promised) / study.collection.n_ordinary_trials))


def choose_order(condition_ids: Sequence[int]) -> list[int]:
    """The counterbalanced order that the fewest people have, so that those who leave or are excluded are replaced."""
    stored = _select_staying(condition_ids).values_list("blocks").annotate(Count("id"))
    n_by_order = Counter({unpack_integers(blocks): n for blocks, n in stored})
    n_by_start: Counter[int] = Counter()
    for order, n in n_by_order.items():
        n_by_start[order[0]] += n
    orders = [tuple(condition_ids[place] for place in order) for order in list_orders(len(condition_ids))]
    return list(min(orders, key=lambda order: (n_by_order[order], n_by_start[order[0]], random.random())))


def name_blocks(annotator: Annotator) -> list[str]:
    """Their conditions in order, or nothing if they do only one."""
    if not annotator.blocks:
        return []
    return [get_materials(annotator.study).conditions[pk].base_name for pk in annotator.block_ids]


def make_schedule(study: Study, annotator: Annotator) -> bytes:
    """The queries of the block that they now begin, or nothing if they get the emptiest ones as they go."""
    queries = Query.objects.filter(condition=annotator.condition_id, kind=Kind.ORDINARY)
    if study.collection.asks_whole_list:
        ids, size = list(queries.order_by("id").values_list("id", flat=True)), study.collection.n_queries or 1
        passes = [ids[start : start + size] for start in range(0, len(ids), size)]
    else:
        passes = [_find_earlier_queries(study, annotator)] if annotator.session > 1 else []
    return pack_integers([pk for one in passes for pk in random.sample(one, len(one))])


def start_next_block(study: Study, annotator: Annotator) -> None:
    annotator.condition_id = annotator.block_ids[annotator.block + 1]
    annotator.schedule = make_schedule(study, annotator)
    annotator.save(update_fields=["condition", "schedule"])


def read_schedule(annotator: Annotator, n_given: int, n_wanted: int) -> list[Offer]:
    """Their next queries. `n_given` counts their ordinary trials in all blocks."""
    start = n_given - annotator.block * (annotator.block_length or 0)
    ids = unpack_integers(annotator.schedule[start * INTEGER.itemsize : (start + n_wanted) * INTEGER.itemsize])
    items = dict(sql.select(Query, ["id", "items"], ["id"], [(pk,) for pk in ids]))
    return [(pk, unpack_integers(items[pk])) for pk in ids]


def _find_earlier_queries(study: Study, annotator: Annotator) -> list[int]:
    """This session's copies of what they answered in this condition last time, which makes the two comparable.

    There are none after a withdrawal, or if the queries adapt to each session's answers.
    """
    if study.has_adaptive_queries:
        return []
    present = study.conditions.get(pk=annotator.condition_id or 0)
    earlier = study.annotators.get(number=annotator.number, session=annotator.session - 1)
    condition = study.conditions.get(number=present.number - study.base_conditions.count())
    answered = Answer.objects.filter(annotator=earlier, kind=Kind.ORDINARY, condition=condition).values("query")
    asked = [bytes(items) for items in Query.objects.filter(pk__in=answered).values_list("items", flat=True)]
    keys = [(present.pk, Kind.ORDINARY.value, digest_items(items), items) for items in asked]
    copies = [pk for (pk,) in sql.select(Query, ["id"], ["condition", "kind", "digest", "items"], keys)]
    return copies if len(copies) == annotator.block_length else []


def _select_staying(condition_ids: Sequence[int]) -> QuerySet[Annotator]:
    """Those who have finished or are answering, and are not excluded."""
    stays = Q(reserved_until__isnull=False) | Q(ending=Annotator.Ending.COMPLETED)
    people = Annotator.objects.filter(stays, study__conditions=condition_ids[0], condition__in=condition_ids)
    return people.exclude(status=Annotator.Status.EXCLUDED)
