import numpy as np
import pandas as pd
import pytest

import tercet
from tercet.catalogue import IMAGE_MODEL
from tercet.features import sources
from tests.files import draw
from tests.tercet.test_features import ANSWERS, FEATURES, NAMES, QUICK

# Without an item whose features are so extreme that it gets a warning.
USUAL = FEATURES.drop("Item34.png")
TABLE = USUAL.set_axis(["size", "weight", "hue", "gloss", "age"], axis=1)
JUDGED, NEW = TABLE[:30], TABLE[30:]


@pytest.fixture(scope="module")
def result():
    return tercet.fit(ANSWERS, features=JUDGED, **QUICK)


def embed(seed, n_features=60):
    """What a network might make of the items. Each seed is another network."""
    rng = np.random.default_rng(seed)
    values = USUAL.to_numpy() @ rng.normal(size=(5, n_features)) + rng.normal(0, 8, n_features)
    return pd.DataFrame(values, USUAL.index).add_prefix("f")


def test_a_saved_result_places_new_items_where_the_fit_itself_would_have(result, tmp_path):
    expected = tercet.fit(ANSWERS, features=TABLE, **QUICK).coordinates[30:]
    pd.testing.assert_frame_equal(result.transform(NEW), expected)
    result.save(tmp_path)
    pd.testing.assert_frame_equal(tercet.load(tmp_path).transform(NEW), expected)
    assert "placement" not in result.report


@pytest.mark.slow
def test_the_recommended_map_places_them_in_all_its_dimensions(tmp_path):
    fitted = tercet.fit(ANSWERS, features=TABLE, dimensions=3)
    fitted.save(tmp_path)
    pd.testing.assert_frame_equal(tercet.load(tmp_path).transform(NEW), fitted.coordinates[30:])


def test_columns_are_matched_by_name_and_rows_keep_their_order(result, tmp_path):
    expected, shuffled = result.transform(NEW), NEW.iloc[::-1, ::-1]
    shuffled.to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    for given in (shuffled, tmp_path / "new.csv", dict(shuffled.iterrows()), shuffled.to_dict("index")):
        pd.testing.assert_frame_equal(result.transform(given), expected[::-1])
    pd.testing.assert_frame_equal(result.transform(NEW[:1]), expected[:1])
    pd.testing.assert_frame_equal(result.transform(TABLE.round(2))[30:], expected, atol=0.05)


@pytest.mark.parametrize(
    ("given", "warning"),
    [
        (NEW.assign(price=[np.nan, *range(1, 9)]), "not fitted with were left out: price"),
        (dict(zip(NEW.index, NEW.to_numpy(), strict=True)), "no headings, so they were taken to be size, weight"),
    ],
)
def test_what_was_assumed_is_said(result, given, warning):
    with pytest.warns(UserWarning, match=warning):
        pd.testing.assert_frame_equal(result.transform(given), result.transform(NEW))


def test_items_far_from_the_judged_ones_get_a_warning(result):
    with pytest.warns(UserWarning, match="1 item lie far outside .*: giant"):
        result.transform(pd.concat([NEW, 100 * NEW[:1].set_axis(["giant"])]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (NEW.drop(columns="hue"), "lacks 1 column .*“hue”"),
        (NEW.assign(hue=np.nan), "lacks 1 column .*“hue”"),
        (NEW.assign(hue=[np.nan, *range(1, 9)]), "Line 1 .* has no value in “hue”"),
        (pd.concat([NEW, -NEW[["hue"]]], axis=1), "Several columns have the heading “hue”"),
        ({"new": [1, 2, 3]}, "has 3 features, and the map was fitted with 5"),
        (TABLE * 10, "gives Item0.png.* other features than the map was fitted with"),
        (pd.DataFrame({"name": ["a", "b"], "text": ["cat", "dog"]}), "need a table of numbers with the same columns"),
        (NEW.to_numpy(), "names as its index"),
    ],
)
def test_features_that_could_be_misread_are_refused(result, given, message):
    with pytest.raises(tercet.Refusal, match=message):
        result.transform(given)


def test_the_features_of_another_network_are_refused():
    result = tercet.fit(ANSWERS, features=embed(1)[:30], **QUICK)
    assert result.transform(embed(1)[30:]).shape == (9, 2)
    for given in (embed(2), embed(2)[30:], embed(1).assign(f60=1.5)[30:]):
        with pytest.raises(tercet.Refusal, match="another model"):
            result.transform(given)


def test_new_images_go_through_the_network_that_the_fit_used(tmp_path, monkeypatch):
    class Network:
        def __init__(self, name):
            assert name == IMAGE_MODEL

        def compute(self, file):
            return np.random.default_rng(list(file.read())).normal(size=12)

    monkeypatch.setattr(sources, "ImageNetwork", Network)
    for number, name in enumerate(NAMES[:32]):
        for folder in ["all"] if number < 30 else ["all", "new"]:
            (tmp_path / folder).mkdir(exist_ok=True)
            (tmp_path / folder / name).write_bytes(draw(number))
    result = tercet.fit(ANSWERS, features=tmp_path / "all", **QUICK)
    pd.testing.assert_frame_equal(result.transform(tmp_path / "new"), result.coordinates[30:])

    computed = sources.compute_features(tmp_path / "all")
    table = pd.DataFrame(computed.values, computed.items, [f"f{number}" for number in range(1, 13)])
    with pytest.raises(tercet.Refusal, match=r"add the row of one of the map's own items.*Or give a folder of images"):
        result.transform(table[30:])
    pd.testing.assert_frame_equal(result.transform(table[29:])[1:], result.coordinates[30:])
    with pytest.raises(tercet.Refusal, match="need a folder of images"):
        result.transform(pd.DataFrame({"name": ["a", "b"], "text": ["cat", "dog"]}))


@pytest.mark.parametrize("method", ["tste", "map_distances"])
def test_a_result_without_features_says_why_it_cannot_place_items(method):
    with pytest.raises(tercet.Refusal, match=r"fitted without features.*Fit the answers again with"):
        tercet.fit(ANSWERS, method).transform(NEW)
