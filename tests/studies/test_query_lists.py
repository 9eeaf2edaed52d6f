from itertools import combinations

from crowd.studies.query_lists import N_SHOWN_QUERIES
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
