import numpy as np

from tercet.files.result_tables import tabulate, tabulate_pairs

NAMES = ["=cell", 'a "null", b', "猫\r\n", ""]


def test_a_square_table_is_written_like_any_other():
    values = np.random.default_rng(0).random((4, 4))
    values[1, 2], values[3, 0] = np.nan, 0
    square, plain = tabulate_pairs(NAMES, lambda: values), tabulate("item", NAMES, NAMES, values)
    assert b"".join(square.write()) == b"".join(plain.write())


def test_a_square_table_is_computed_only_when_it_is_read():
    calls = []
    chunks = tabulate_pairs(NAMES, lambda: calls.append(1) or np.eye(4)).write()
    assert calls == []
    assert (len(list(chunks)), calls) == (5, [1])
