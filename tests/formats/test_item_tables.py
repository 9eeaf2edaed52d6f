"""Features and models, as people and programs save them."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from tercet.comparing.models import find_rows
from tercet.errors import Refusal
from tercet.features import read_features, write_features
from tercet.features.models import read_model
from tercet.features.sources import open_source, read_named_texts
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import tabulate, tabulate_maps
from tercet.item_features import Features
from tercet.reading.item_tables import open_item_table
from tercet.reading.label_tables import read_labels
from tercet.reading.query_lists import read_queries
from tercet.tasks import CHOICE

POINTS = np.random.default_rng(0).normal(size=(6, 2)).round(2)
DISTANCES = cdist(POINTS, POINTS).round(4)
WORDS = ["cat", "ice cream", "NA", "name", "=x", "total"]
NAMINGS = {"words": WORDS, "files": [f"{n}.png" for n in range(6)], "from 0": list("012345"), "from 1": list("123456")}
each_naming = pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)
BELOW = np.tri(6, k=-1, dtype=bool)


@pytest.fixture
def save(tmp_path):
    def save_text(content, name="distances.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else b"".join(content))
        return tmp_path / name

    return save_text


def read(path, names):
    """The model, with its rows in the order of `names`."""
    model = read_model(path, "auto", names, CHOICE, lambda _: None)
    assert sorted(model.items) == sorted(names)
    return model.select(find_rows(names, model.items.tolist(), ""))


def list_pairs(square, mask):
    return square.where(mask).stack().dropna().rename_axis(["first", "second"]).rename("distance")


def write_ragged(square, extra):
    return "".join(",".join([name, *map(str, DISTANCES[n, : n + extra])]) + "\n" for n, name in enumerate(square.index))


LAYOUTS = {
    "lower triangle": lambda square: square.where(~BELOW.T).to_csv(),
    "upper triangle": lambda square: square.where(~BELOW).to_csv(sep=";", decimal=","),
    "below the diagonal": lambda square: square.where(BELOW).to_csv(na_rep="NA"),
    "without its empty row and column": lambda square: square.where(BELOW).iloc[1:, :-1].to_csv(),
    "zeros above": lambda square: square.where(BELOW, 0).to_csv(),
    "zeros above, no header": lambda square: square.where(BELOW, 0).to_csv(header=False),
    "blank diagonal": lambda square: square.where(BELOW | BELOW.T).to_csv(),
    "dashes on the diagonal": lambda square: square.where(BELOW | BELOW.T).to_csv(na_rep="-", index_label="item"),
    "triangle with numbered columns": lambda square: square.where(~BELOW.T).set_axis(range(6), axis=1).to_csv(),
    "ragged": lambda square: write_ragged(square, 1),
    "ragged without a diagonal": lambda square: write_ragged(square, 0),
    "each pair once": lambda square: list_pairs(square, BELOW.T).to_csv(),
    "all pairs": lambda square: list_pairs(square, np.ones((6, 6), bool)).to_csv(sep=";", decimal=","),
    "pairs without a header": lambda square: list_pairs(square, BELOW).to_csv(header=False),
    "pairs with more columns": lambda square: list_pairs(square, BELOW).reset_index().assign(n=20).to_csv(),
    "pairs as pandas stacks them": lambda square: square.stack().to_csv(),
}


@each_naming
@pytest.mark.parametrize("layout", LAYOUTS)
def test_distances_are_read_in_any_layout(save, layout, names):
    model = read(save(LAYOUTS[layout](pd.DataFrame(DISTANCES, names, names))), names)
    assert (model.similarity, model.notes) == ("distances", ())
    assert np.nan_to_num(model.values) == pytest.approx(DISTANCES)


@pytest.mark.parametrize("name", ["model.csv", "simclr.csv", "distilbert.csv"])
def test_a_table_without_a_diagonal_must_say_which_way_it_runs(save, name):
    text = pd.DataFrame(DISTANCES, WORDS, WORDS).where(BELOW).to_csv()
    with pytest.raises(Refusal, match="either distances, or similarities"):
        read(save(text, name), WORDS)
    assert read(save(f"Similarity{text}", name), WORDS).similarity == "similarities"


@each_naming
@pytest.mark.parametrize("heading", ["id", "item_number", "Nr.", "#", "videoID", "Unnamed: 0"])
@pytest.mark.parametrize("place", [0, 3])
def test_a_column_of_ids_is_left_out_and_named(save, names, heading, place):
    frame = pd.DataFrame(POINTS, columns=["x", "y"]).assign(name=names)[["name", "x", "y"]]
    frame.insert(place, heading, [3, 1, 2, 6, 5, 4])
    model = read(save(frame.to_csv(index=False), "f.csv"), names)
    assert (model.columns, model.values.tolist()) == (("x", "y"), POINTS.tolist())
    assert model.notes == (f"In f.csv, columns that only number the items were left out: “{heading}”.",)


def test_whole_numbers_under_other_headings_are_features_unless_they_count_rows_before_the_names(save):
    text = "Zeile,name,atomic_number,grid,step\n1,a,8,2,1\n2,b,6,4,2\n3,c,7,9,3\n"
    assert read(save(text), list("abc")).columns == ("atomic_number", "grid", "step")


@pytest.mark.parametrize("row", ["Total,3.5,-1", "Mean,0.5,", "Summe:,3,1", "Source: our own ratings", ",cm,kg"])
def test_a_row_of_totals_or_a_remark_is_left_out_and_named(save, row):
    path = save(f"name,x,y\na,1,2\nb,2.5,-3\n{row}\n")
    features = read_features(path, names=["a", "b"])
    assert (features.items.tolist(), features.values.tolist()) == (["a", "b"], [[1, 2], [2.5, -3]])
    assert "rows that are no items were left out: line 4" in features.notes[0]


def test_a_typing_error_in_a_triangle_is_no_gap(save):
    with pytest.raises(Refusal, match=r"Line 4 .* “0.5o”, which is not a number, in “b”"):
        read(save(",a,b,c,d\na,,,,\nb,1,,,\nc,2,0.5o,,\nd,3,4,5,\ne,1,2,3,4\n"), list("abcde"))


def test_a_list_of_pairs_may_spell_a_name_in_two_ways(save):
    model = read(save("one,two,distance\na,b,1\nA,c,2\nb,c,3\na,d,4\nb,d,5\nc,d,6\n"), list("abcd"))
    assert model.values[0, 1:].tolist() == [1, 2, 4]


@pytest.mark.parametrize("header", ["rater,i,j,sim", "subject,first,second,rating"])
def test_ratings_and_raters_are_not_taken_for_numbered_items(save, header):
    pairs = zip(*np.triu_indices(4, 1), [1, 2, 3, 1, 0, 2], strict=True)
    rows = [f"{rater},{first},{second},{rating}" for first, second, rating in pairs for rater in range(4)]
    model = read(save("\n".join([header, *rows]), "similarities.csv"), list("0123"))
    assert model.values[np.triu_indices(4, 1)].tolist() == [1, 2, 3, 1, 0, 2]


def test_row_numbers_are_not_taken_for_numbered_items(save):
    rows, names = "0,2,0.5\n1,0,1.5\n2,1,2.5\n", list("012")
    assert read(save(f",video,x\n{rows}"), names).values.tolist() == [[1.5], [2.5], [0.5]]
    with pytest.raises(Refusal, match="could be in column 1 or in “Bild”"):
        read(save(f",Bild,x\n{rows}"), names)


@pytest.mark.parametrize("top", ["2 3", "sound 250 500 1000", "country 2019 2020 2021"])
def test_numbers_above_the_items_are_no_item(save, top):
    assert read(save(f"{top}\na 5 1.5 1\nb 6 2 7\n"), ["a", "b"]).values.tolist() == [[5, 1.5, 1], [6, 2, 7]]


def test_names_only_along_the_top_are_refused(save):
    with pytest.raises(Refusal, match="only along its top"):
        read(save("feature,a,b,c\nsize,1,2,3\nage,3,4,1\n"), list("abc"))


def test_one_column_shows_what_the_points_of_another_mean(save):
    features = read_features(save("name;weight;price\na;1.200;1.950,50\nb;2.350;7\n"))
    assert features.values.tolist() == [[1200, 1950.5], [2350, 7]]


def test_a_column_that_starts_late_is_not_lost(save):
    text = "name,x,y\n" + "".join(f"a{n},{n}.5,{'7' if n > 250 else ''}\n" for n in range(300))
    with pytest.raises(Refusal, match=r"Line 2 .* no value in “y”"):
        read_features(save(text))


@pytest.mark.parametrize("heading", ["", "word\n"])
def test_one_column_of_words_names_itself(save, heading):
    words = ["ice cream", "hot dog", "red wine", "tea"]
    features = save(heading + "\n".join(words))
    with open_source(features, words) as table:
        assert read_named_texts(table)[0] == dict(zip(words, words, strict=True))


def test_texts_with_ids_are_texts(save):
    table = open_item_table(save("id,video,caption\n7,a,A dog barks\n9,b,It rains\nTotal,,\n"), "t.csv", ["a", "b"])
    assert read_named_texts(table)[0] == {"a": "A dog barks", "b": "It rains"}


@each_naming
def test_tercet_reads_back_its_own_tables(save, names):
    features = Features(np.array(names, dtype=object), POINTS)
    assert read(save(write_features(features)), names).values.tolist() == POINTS.tolist()
    own_map = tabulate_maps(names, POINTS[None], np.zeros(6, bool)).write()
    assert read(save(own_map), names).values.tolist() == POINTS.tolist()
    with_gap = np.where(np.isin(DISTANCES, DISTANCES[1, 2]), np.nan, DISTANCES)
    model = read(save(tabulate("item", names, names, with_gap).write()), names)
    assert (model.similarity, model.values) == ("distances", pytest.approx(with_gap, nan_ok=True))
    queries = [[2, 4, 5], [3, 2, 0]]
    own_queries = write_csv(["target", "closer", "farther"], np.take(names, queries).tolist(), names=names)
    assert read_queries(save(own_queries), "triplets.csv", names, 10, CHOICE) == queries


def test_a_name_that_matches_two_files_names_both(save):
    names, both = ["a.jpg", "a.png", "b.png", "c.png"], "“a” matches a.jpg and a.png"
    path = save("name,x\na,1\nb,2\nc,4\n")
    with pytest.raises(Refusal, match=both):
        read_labels(open_item_table(path, "labels.csv", names), names)
    with pytest.raises(Refusal, match=both):
        find_rows(names, ["a", "b", "c"], "model.csv")
    with pytest.raises(Refusal, match=both):
        find_rows(["a", "b", "c"], names, "model.csv")
    with pytest.raises(Refusal, match=both):
        read_queries(save("b,c,a\n"), "list.csv", names, 10, CHOICE)
