import pytest

from tercet.errors import Refusal
from tercet.files.labels import read_label_numbers
from tercet.files.numbers import is_number
from tercet.reading.item_tables import open_item_table
from tercet.reading.label_tables import read_labels

NAMES = ["cat.png", "dog.png", "hen.png"]
ROWS = "cat,4,pet\ndog,30,pet\n"
LABELS = {0: {"weight": "4", "kind": "pet"}, 1: {"weight": "30", "kind": "pet"}}


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (path := tmp_path / "labels.csv").write_text(text)
        return read_labels(open_item_table(path, "labels.csv", NAMES), NAMES)

    return read_text


@pytest.mark.parametrize(
    ("text", "unmatched_lines"),
    [
        ("name,weight,kind\n" + ROWS, []),
        ("Animal,Facts,\nname,weight,kind\n" + ROWS, []),
        (",Facts,Facts\nanimal,weight,kind\n" + ROWS, []),
        ("name,Facts,\n,weight,kind\n" + ROWS, []),
        ("Exported,2026-01-01\n\nname,weight,kind\n" + ROWS, []),
        ("Mine,2026\nanimal,weight,kind\n" + ROWS, []),
        ("index,item,image,label_weight,label_kind\n0,cat,images/cat.png,4,pet\n1,dog,images/dog.png,30,pet\n", []),
        ("name,weight,kind\n,kg,text\n" + ROWS, [2]),
        (",weight,kind\nname,,\n" + ROWS, [2]),
        ("name,weight,kind\nyak,500,wild\n" + ROWS, [2]),
        ("animal,weight,kind\nyak,500,wild\n" + ROWS, [2]),
        (",weight,kind\nyak,500,wild\n" + ROWS, [2]),
        (",name,weight,kind\n0,yak,500,wild\n1,cat,4,pet\n2,dog,30,pet\n", [2]),
        ('"weight" "kind"\n"cat" 4 "pet"\n"dog" 30 "pet"\n', []),
        ('"name" "weight" "kind"\n"1" "cat" 4 "pet"\n"2" "dog" 30 "pet"\n', []),
    ],
)
def test_labels_keep_their_titles_however_the_header_was_saved(read, text, unmatched_lines):
    table = read(text)
    assert (table.columns, table.by_item, table.unmatched_lines) == (["weight", "kind"], LABELS, unmatched_lines)


def test_a_header_that_no_line_holds_whole_is_refused(read):
    with pytest.raises(Refusal, match="all titles on one line"):
        read("name,mean,mean\n,kg,kg\n" + ROWS)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("name;weight;price\ncat;1.200;1.950,50\ndog;30;7\n", [1200, 30]),
        ("name;weight\ncat;1,200\ndog;3,125\n", [1.2, 3.125]),
        ('name,weight\ncat,"1,200"\ndog,30\n', [1200, 30]),
        ("name;weight;price\ncat;1.200;0.5\ndog;30;7\n", [1.2, 30]),
    ],
)
def test_a_stored_label_keeps_the_number_that_it_had_in_its_table(read, text, weights):
    stored = [labels["weight"] for labels in read(text).by_item.values()]
    assert [read_label_numbers(stored)[value] for value in stored] == weights


def test_doubtful_numbers_are_refused_in_a_table_and_still_read_where_they_are_stored(read):
    with pytest.raises(Refusal, match=r"in “weight” in labels.csv could be \d+ or"):
        read("name;weight\ncat;1.200\ndog;3.125\n")
    assert read_label_numbers(["1.200", "950"]) == {"1.200": 1.2, "950": 950}


def test_no_column_is_left_out(read):
    assert read("name,weight\n" + ROWS).by_item[0] == {"weight": "4", "label 2": "pet"}
    assert read("name,weight,kind\n" + "cat,4,\n" * 300 + "dog,30,pet\n").by_item[1] == LABELS[1]


def test_an_unknown_first_name_is_no_header(read):
    table = read("lost.png,bird\ncat.png,pet\n")
    assert (table.columns, table.unmatched_lines) == (["label 1"], [1])


@pytest.mark.parametrize(
    "values",
    [
        ["-0.5", "1,200.25"],
        ["\N{EN DASH}0,5", "1.200,25"],
        ["(0.50)", "1,200.25"],
        ["$(0.50)", "$1,200.25"],
        ["(0,50 €)", "1 200,25 €"],
        ["(0.5%)", "1200.25%"],
        ["-%0,5", "%1.200,25"],
        ["\uff0d\uff10\uff0e\uff15", "\uff11\uff12\uff10\uff10\uff0e\uff12\uff15"],
    ],
)
def test_numbers_are_read_however_they_were_formatted(values):
    assert read_label_numbers(values) == dict(zip(values, [-0.5, 1200.25], strict=True))


def test_numbering_and_powers_are_not_taken_for_other_numbers():
    assert read_label_numbers(["(1)", "(2)", "(3)"]) == read_label_numbers(["10²", "10³"]) == {}
    assert not is_number("10²")


@pytest.mark.parametrize("unit", ["€", " €", "€ ", " € "])
def test_a_unit_between_digits_does_not_join_them(unit):
    assert read_label_numbers([f"5{unit}50", f"12{unit}25"]) == {}
    assert read_label_numbers([f"5{unit}500", f"12{unit}250"]) == {}
