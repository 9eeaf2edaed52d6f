from itertools import combinations

import numpy as np
import pytest
from django.db import IntegrityError, transaction
from scipy.stats import chisquare

from crowd.models import Query
from crowd.studies import query_lists
from crowd.studies.query_lists import N_SHOWN_QUERIES, add_common_queries
from tests.people import name_queries, route


def test_a_list_sorted_by_target_is_stored_whole_and_in_mixed_order(researcher):
    study, names = researcher.draft(8), [f"{number}.png" for number in range(8)]
    rows = [(target, *options) for target in names for options in combinations(names, 2) if target not in options]
    swapped = [(target, second, first) for target, first, second in rows]
    reply = researcher.send_table(study, "queries/", "\n".join(map(",".join, rows + swapped)))
    assert reply.json() == {"n_queries": 168, "n_repeats": 168}

    researcher.post(route(study, "launch/"))
    stored = name_queries(study, kind="ordinary")
    assert sorted(stored) == rows
    assert stored[:N_SHOWN_QUERIES] == rows[:N_SHOWN_QUERIES]
    # In the file's order, a study that stopped halfway would have had only four targets.
    assert len({target for target, _, _ in stored[:84]}) >= 7


def test_a_query_is_stored_only_once_and_in_one_spelling(researcher):
    study = researcher.draft(4)
    a, b, c, _ = sorted(study.items.values_list("id", flat=True))
    add_common_queries(study, Query.Kind.SHARED, [(a, b, c)])
    with pytest.raises(IntegrityError), transaction.atomic():
        add_common_queries(study, Query.Kind.SHARED, [(a, b, c)])
    for kind, row in [("shared", (a, c, b)), ("shared", (a, a, b)), ("calibration", (a, b, a))]:
        with pytest.raises(ValueError, match="repeats an item, or its options are not sorted"):
            add_common_queries(study, kind, [row])
    assert study.queries.count() == 1


def test_any_first_part_of_a_shuffled_list_is_as_even_as_a_random_one():
    rows = np.array([(target, *pair) for target in range(30) for pair in combinations(range(30), 2)])
    rows = rows[(rows[:, :1] != rows[:, 1:]).all(axis=1)]
    shuffled = query_lists._shuffle(rows)
    assert sorted(shuffled.tolist()) == rows.tolist()
    for n_first in (300, 3_000):
        assert chisquare(np.bincount(shuffled[:n_first].ravel(), minlength=30)).pvalue > 0.01
