import io
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tercet
from crowd.errors import Refusal
from embedding import designs, simulation
from tercet.files import tables
from tests.files import pack
from tests.people import Volunteer, judge_by_id, route
from tests.requirements import require_data

CLEAN = "target,closer,farther,confidence\ncafé,tea,green tea,0.8\ntea,green tea,café,1\ngreen tea,tea,café,0.55\n"
MEANING = [("café", "tea", "green tea", 0.8), ("tea", "green tea", "café", 1), ("green tea", "tea", "café", 0.55)]
# A few rows without a header cannot show their order.
IN_ORDER = {"target": 1, "closer": 2, "farther": 3}


@pytest.fixture
def read(tmp_path):
    def read_content(content, **columns):
        (path := tmp_path / "answers.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tercet.read(path, columns=columns)

    return read_content


def list_rows(table):
    rows = [tuple(table.items[index] for index in row) for row in table.rows]
    return (
        rows if np.isnan(table.confidence).all() else [(*row, p) for row, p in zip(rows, table.confidence, strict=True)]
    )


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": CLEAN.split("\n", 1)[1].replace(",", ";").replace(".", ","),
    "percent": CLEAN.replace("0.8", "80%").replace("0.55", "55 %"),
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no-break spaces": CLEAN.replace(" ", "\xa0", 1),
    "full-width digits": CLEAN.replace("0.8", "\uff10\uff0e\uff18"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "title and empty rows": "Drinks, round 2\n\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title, no header": "Drinks\n" + CLEAN.split("\n", 1)[1],
    "spaces": CLEAN.replace(",", " , "),
    "quotes and spaces": '"' + CLEAN.strip().replace(",", '" , "').replace("\n", '"\n"') + '"',
    "letter case": CLEAN.replace("target,closer,farther,confidence", "TARGET,Closer ID,farther_name,Confidence"),
    "other names": CLEAN.replace("target,closer,farther", "anchor,positive,negative"),
    "an index column": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "zipped": pack({"study/answers.csv": CLEAN, "study/README.txt": "About this", "__MACOSX/._answers.csv": "x"}),
    "xlsx": make_workbook(
        Notes=[["Drinks"]], Data=[[], [None, *CLEAN.split()[0].split(",")], *([None, *r] for r in MEANING)]
    ),
    "zipped xlsx, no header": pack({"a.xlsx": make_workbook(Data=MEANING)}),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_means_the_same_however_it_was_saved(read, way):
    table = read(SAVED[way], **(IN_ORDER if "no header" in way else {}))
    assert (list_rows(table), table.source.left_out, list(table.items)) == (MEANING, {}, ["café", "green tea", "tea"])


@pytest.mark.parametrize(
    "content",
    [
        "10,2,7\n2,7,10\n",
        "10 2 7\n2  7 10\n",
        "1.000000e+01 2.000000e+00 7.000000e+00\n2.000000e+00 7.000000e+00 1.000000e+01\n",
        "head,winner,loser\n10,2.0,7\n2,7.0,10\n",
        "center,left,right,answer\n10,7,2,2\n2,7,10,7\n",
        "Center;Left;Right;Answer\n10;7;2;Right\n2;7;10;L\n",
        "target,left,right,choice\n10,7,2,2\n2,7,10,1\n",
        "center,left,right,answer,head,winner,loser\n1,3,4,3,10,2,7\n1,3,4,4,2,7,10\n",
        make_workbook(Data=[[10.0, 2, 7], [2, 7, 10]]),
    ],
    ids=range(9),
)
def test_numbers_are_names_and_choices_are_put_in_order(read, content):
    has_header = isinstance(content, str) and content[0].isalpha()
    table = read(content, **({} if has_header else IN_ORDER))
    assert (list_rows(table), list(table.items)) == ([("10", "2", "7"), ("2", "7", "10")], ["2", "7", "10"])


@pytest.mark.parametrize("name", ["猫", "ё", "ő", "🎸", "ü"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, name):
    assert read(f"a,b,{name}\n" * 50, **IN_ORDER).items.tolist() == ["a", "b", name]


@pytest.mark.parametrize("typed", ["HEN", "Hen.", '"\n\nhen"'])
def test_a_typed_answer_may_differ_in_letter_case_or_a_full_stop(read, typed):
    assert list_rows(read(f"center,left,right,answer\ncat,dog,hen,{typed}\n")) == [("cat", "hen", "dog")]


def test_names_with_spaces_are_not_split_at_them(read):
    assert read("my cat 1.png,my cat 2.png,my cat 3.png\n" * 3, **IN_ORDER).items[2] == "my cat 3.png"


@pytest.mark.parametrize(
    "content",
    [
        "target,closer,farther\n1,2,3\n2,3,1\nTotal,3,5\n",
        "trial,target,closer,farther\n1,1,2,3\n2,2,3,1\nMEAN,1.5,2.5,2\n",
        "rt,target,closer,farther\n900,1,2,3\n800,2,3,1\n,Grand Total,5,4\n",
    ],
)
def test_a_row_of_totals_is_no_answer(read, content):
    table = read(content)
    assert (list(table.items), table.source.left_out) == (["1", "2", "3"], {"is a total or a mean": [4]})


def test_the_word_total_can_be_an_item(read):
    assert list_rows(read("target,closer,farther\ntotal,sum,cat\n")) == [("total", "sum", "cat")]


@pytest.mark.parametrize(
    ("separator", "heading", "cells"),
    [
        (",", "response_ms", ['"1,200"', "950"]),
        (";", "response_ms", ["1.200", "950"]),
        (";", "response_ms", ["1.200", "950,0"]),
        ("\t", "rt", ["1,200", "950"]),
        (";", "rt", ["1,200", "0,950"]),
        (",", "key_resp.rt", ["1.200", "[0.95]"]),
        (",", "response_ms", ["1 200", "950"]),
        (",", "rt", ["1200 ms", "950ms"]),
        (",", "rt", ["1.2 s", "0.95 s"]),
    ],
)
def test_times_are_milliseconds_however_they_are_written(read, separator, heading, cells):
    rows = [["target", "closer", "farther", heading], *(["a", "b", "c", cell] for cell in cells)]
    assert read("\n".join(map(separator.join, rows))).response_ms.tolist() == [1200, 950]


def test_names_that_only_look_alike_stay_apart(read):
    with pytest.warns(UserWarning, match="letter case"):
        table = read("target,closer,farther\n007,7,1.10\n1.1,1.0,1\nCat,cat,7\n")
    assert len(table.items) == 8
    assert table.source.warnings[0].endswith("count as different items: Cat and cat.")


@pytest.mark.parametrize("twin", ["cat.", "\N{FULLWIDTH LATIN SMALL LETTER C}at"])
def test_a_name_that_was_typed_in_two_ways_is_pointed_out(read, twin):
    with pytest.warns(UserWarning, match=f"count as different items: .*{twin}"):
        assert len(read(f"target,closer,farther\ncat,dog,hen\n{twin},hen,dog\n").items) == 4


def test_file_names_that_do_not_fit_the_numbers_are_pointed_out(read):
    header = "head,left,right,winner,head_filename,left_filename,right_filename\n0,1,2,1,cat,dog,hen\n"
    assert read(header + "1,0,2,0,dog,cat,hen\n").source.notes == []
    table = read(header + "1,0,2,0,fox,cat,hen\n")
    assert list(table.items) == ["0", "1", "2"]
    assert "keep their numbers" in table.source.notes[0]


def test_broken_json_is_not_taken_for_a_table_with_an_open_quote(tmp_path):
    (path := tmp_path / "answers.json").write_text('// Saved by hand\n[{"head": 0, "winner": 1, "loser": 2}]')
    with pytest.raises(Refusal, match=r"cannot be read as JSON: .* line 1 column 1"):
        tercet.read(path)


def test_unusable_rows_are_reported_by_line_and_the_rest_are_read(read):
    header = "target,closer,farther,confidence,weight,Worker ID,note"
    rows = ['a,b,c,0.7,2,w2,"two\nlines"', "a,a,c,1,1,w1", "", "a,b", "a,b,NA,1,1,w1", "a,b,z,7,1,w1", "a,b,c,1,-1,w1"]
    table = read("\n".join([header, *rows, header, "a,b,c,0,7,1,w1,x", "c,b,a,,,w1"]))
    assert table.source.left_out == {
        "repeats an item": [4],
        "lacks an item": [6, 7],
        "has a confidence that is not from 0.5 to 1": [8],
        "has a weight that is not a number above 0 and up to 10^12": [9],
        "repeats the header": [10],
        "has more cells than the table has columns": [11],
    }
    assert (list(table.items), table.lines.tolist(), table.weights.tolist()) == (["a", "b", "c"], [2, 12], [2, 1])
    assert np.array_equal(table.confidence, [0.7, np.nan], equal_nan=True)
    assert [table.annotator_names[index] for index in table.annotators] == ["w2", "w1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("target,closer,farther\n", "no usable rows"),
        ("a,b\n1,2\n", "no rows of three"),
        ("i,j,k\n1,2,3\n", "which three columns hold the items"),
        ("target,left,right\ncat,dog,hen\n", "which column holds the responses"),
        ("one,two,three\n" + "cat,dog,hen\ndog,hen,cat\n", "which three columns hold the items"),
        ("eins,zwei,drei,wahl\na,b,c,b\nb,d,e,d\nf,g,h,h\n", "which three columns hold the items"),
        ("1,2,3,4\n2,3,4,1\n", "4 columns and no header"),
        ("center,left,right,answer\n5,6,7,0\n6,7,5,1\n", "“0” and “1”"),
        ("center,left,right,answer\na,b,c,-4\nb,c,a,3\n", "“-4” and “3”"),
        ("target,closer,closer,farther\n1,2,3,4\n", "could each be the closer"),
        ("head,winner,loser,anchor,positive,negative\n1,2,3,4,5,6\n", "“head” and “anchor”"),
        ("target,closer,farther,confidence\n" + "a,b,c,1\na,b,c,4\n" * 3, "another scale"),
        ("target;closer;farther;weight\na;b;c;1.200\n", "could be 1200 or 1.2"),
        ('target,closer,farther,note\na,b,c,"oops\nb,c,a,\n', "Line 2 .* quote"),
        (make_workbook(Raw=MEANING, Clean=MEANING), r"several tables \(Raw; Clean\)"),
        (pack({"content.xml": ""}), "Save it as xlsx"),
        (pack({"xl/workbook.xml": "<"}), "damaged"),
        (b"\xd0\xcf\x11\xe0\0\0\0\0", "Save it as CSV"),
        ('{"participant_responses": {"p": [{"q": [1, 2, 3]}]}}', "target_indices"),
        ('{"a":' * 100_000, "cannot be read as JSON"),
        ("target,option1,option2,option3\na,b,c,d\n", "which column holds the responses"),
        ("item1,item2,item3,item4,odd\na,b,c,d,b\n", "more than three items"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", "whether a high one means alike"),
        ("trial,item,x,y\n1,a,0.5,0.5\n", "fewer than three items"),
        ("item1,item2,item3,rater1,rater2\na,b,c,1,3\n", "a column for each person: rater1 and rater2"),
        ("item1,item2,z,odd\n" + "".join(f"a{n},b{n},c{n},{n % 3 + 1}\n" for n in range(20)), "points? to an item"),
        ("target,left,right,answer\n" + "a,b,c,1\nb,c,a,2\n" * 20 + "a,b,c,3\n" * 5, "“1”, “2” and “3”"),
    ],
    ids=range(28),
)
def test_a_file_that_cannot_be_read_surely_gets_its_cause_named(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 5_000)
    with pytest.raises(Refusal, match="holds more than"):
        read(pack({"a.csv": CLEAN * 100}))


def test_next_is_read_by_its_labels_and_not_by_q(read):
    shown = [{"index": index, "label": label} for index, label in [(3, "left"), (1, "center"), (2, "right")]]
    queries = [{"target_indices": shown, "index_winner": 2, "q": [2, 3, 1]}, {"target_indices": shown}]
    table = read(json.dumps({"participant_responses": {"p1": queries}}))
    assert (list_rows(table), table.source.left_out) == ([("1", "2", "3")], {"has no answer": [2]})


def test_the_real_downloads_of_salmon_and_next():
    salmon = tercet.read(require_data("foreign/salmon-responses.csv.zip"))
    assert (len(salmon), list_rows(salmon)[0]) == (1_000, ("i0194.png", "i0112.png", "i0572.png"))
    download = tercet.read(require_data("foreign/next-responses.json.zip"))
    assert (len(download), len(download.source.left_out["has no answer"])) == (20_086, 418)


@pytest.mark.parametrize("names", [["'=x", "-cat.png", "=1+1", 'café, "old"'], ["2.0", "NA", "null", "Total"]])
def test_our_own_downloads_read_back_with_the_same_names(read, researcher, names):
    study = researcher.launch(4, calibrated=True)
    for item, name in zip(study.items.all(), names, strict=True):
        study.items.filter(pk=item.pk).update(name=name)
    Volunteer(study).calibrate(11).finish()
    Volunteer(study).calibrate().finish(lambda trial: judge_by_id(trial) or 1)
    downloads = ("triplets.csv", "answers.csv", "single_answers.csv")
    cleaned, raw, single = (read(researcher.get(route(study, name)).getvalue()) for name in downloads)
    assert list(cleaned.items) == list(raw.items) == list(single.items) == names
    assert "NA" not in names or "NA" in tercet.read(raw.to_frame()).items
    assert sorted(list_rows(raw)) == sorted(list_rows(cleaned))
    assert {reason: len(lines) for reason, lines in raw.source.left_out.items()} == {
        "is calibration": 22,
        "is from an excluded annotator": 12,
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(way=st.sampled_from(list(SAVED)), share=st.floats(0, 1), junk=st.binary(max_size=6))
def test_a_damaged_file_gives_triplets_or_a_refusal(read, way, share, junk):
    content = SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way]
    cut = int(share * len(content))
    try:
        rows = read(content[:cut] + junk + content[cut + 3 :]).rows.tolist()
    except Refusal:
        rows = []
    assert all(len(set(row)) == 3 for row in rows)


def write_numbered_answers():
    """Noise-free answers on twelve items that lie on a line."""
    triplets, _ = simulation.answer_queries(np.arange(12)[:, None] ** 1.1, designs.balanced_random(12, 150, 0))
    return triplets, "".join(f"{target},{closer},{farther}\n" for target, closer, farther in triplets)


def test_the_header_that_pandas_gives_an_array_is_no_answer(read):
    triplets, text = write_numbered_answers()
    answers = read(f"0,1,2\n{text}")
    assert list_rows(answers) == [tuple(map(str, row)) for row in triplets]
    assert "taken for a header" in answers.source.notes[0]


def test_a_sorted_file_may_start_with_the_answer_0_1_2(read):
    _, text = write_numbered_answers()
    assert len(read("0,1,2\n" + "".join(sorted(text.splitlines(keepends=True))))) == 151


def test_a_footer_of_three_cells_is_no_answer(read):
    answers = read(f"target,closer,farther\n{write_numbered_answers()[1]}Exported by,the lab,March\n")
    assert (len(answers), len(answers.items)) == (150, 12)
    assert answers.source.left_out == {"names three items that no other row has": [152]}
