"""The features of new items, which must be of the same kind as those that a map was fitted with."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tercet.analyses.fits import Fit
from tercet.analyses.placement import StoredPlacement, compute_signatures, measure_radii
from tercet.analyses.single_maps import SingleMap
from tercet.catalogue import IMAGE_MODEL, TEXT_MODEL
from tercet.errors import Refusal
from tercet.features.matching import match_names
from tercet.features.sources import Images, embed_source, open_source
from tercet.features.tables import Numbers, arrange_features, has_numbers, read_table_numbers, title_column
from tercet.files.result_tables import number_titles
from tercet.item_features import Features
from tercet.item_models import MIN_EMBEDDING_COLUMNS
from tercet.methods import METHODS
from tercet.reading.item_tables import ItemTable
from tercet.wording import count, join_words, list_some

# In standard deviations. It allows for a table that was rounded.
SIGNATURE_TOLERANCE = 0.1
# Times the radius of the judged items' features.
UNLIKE_FACTOR = 1.5
NETWORK_INPUTS = {IMAGE_MODEL: "a folder of images", TEXT_MODEL: "a table of texts"}


def require_placement(fit: Fit) -> StoredPlacement:
    if isinstance(fit, SingleMap) and fit.placement:
        return fit.placement
    if isinstance(fit, SingleMap) and fit.features:
        raise Refusal("This map is from an earlier version of Tercet, which did not keep how it placed items.")
    takers = join_words([method.name for method in METHODS.values() if method.takes_features])
    raise Refusal(
        "This result was fitted without features, so it does not know how an item's features relate to its place. "
        f"Fit the answers again with the features of their items. The methods that take them are {takers}."
    )


def read_new_features(source: Any, fit: SingleMap, names: Sequence[str]) -> Features:
    """From a path, a DataFrame or a mapping. `names` are those of the map's items. The notes are warnings."""
    assert fit.features
    network = fit.features.model
    with open_source(source, ()) as opened:
        if isinstance(opened, ItemTable) and has_numbers(opened):
            return read_new_rows(opened, fit, names)
        is_expected = network == (IMAGE_MODEL if isinstance(opened, Images) else TEXT_MODEL)
        if not is_expected:
            raise Refusal(
                f"This map was fitted with features from {network or fit.features.source}, so new items need "
                f"{NETWORK_INPUTS.get(network, 'a table of numbers with the same columns')}."
            )
        features = embed_source(opened, network, lambda _: None)
    return replace(features, notes=(*features.notes, *warn_of_unlike(require_placement(fit), features)))


def read_new_rows(table: ItemTable, fit: SingleMap, names: Sequence[str]) -> Features:
    """Return them with their columns in the order of the fit's."""
    assert fit.features
    stored, origin = require_placement(fit), fit.features.model or fit.features.source
    # These are the headings that `tercet features` gives to a network's numbers.
    wanted = stored.columns.values.tolist() or number_titles("f", fit.features.n_features)
    features = arrange_features(_match_columns(read_table_numbers(table), wanted, origin))
    if not _recognise_items(stored, features, names[: fit.n_items], origin):
        # The headings of an embedding do not show which model it is from.
        is_odd_embedding = len(wanted) >= MIN_EMBEDDING_COLUMNS and _find_unlike(stored, features).mean() > 0.5
        if fit.features.model or is_odd_embedding:
            raise Refusal(
                f"The numbers in {table.name} may come from another model than those from {origin}. To show that "
                f"they do not, add the row of one of the map's own items, such as {names[0]}."
                + (f" Or give {NETWORK_INPUTS[origin]}." if origin in NETWORK_INPUTS else "")
            )
    return replace(features, notes=(*features.notes, *warn_of_unlike(stored, features)))


def warn_of_unlike(stored: StoredPlacement, features: Features) -> list[str]:
    unlike = features.items[_find_unlike(stored, features)].tolist()
    if not unlike:
        return []
    return [
        f"The features of {count(len(unlike), 'item')} lie far outside those of the judged items, so the predicted "
        f"places are doubtful: {list_some(unlike, 5)}."
    ]


def _match_columns(numbers: Numbers, wanted: list[str], origin: str) -> Numbers:
    source, given = numbers.table.name, [title_column(numbers.table, column) for column in numbers.columns]
    is_filled = ~np.isnan(numbers.values).all(axis=0)
    filled = [title for title, has_values in zip(given, is_filled, strict=True) if has_values]
    has_no_headings = filled == list(map(str, range(len(filled)))) or not numbers.table.titles
    if filled == wanted:
        return numbers
    if has_no_headings and sorted(filled) != sorted(wanted):
        if len(filled) != len(wanted):
            raise Refusal(f"{source} has {count(len(filled), 'feature')}, and the map was fitted with {len(wanted):,}.")
        note = f"The columns of {source} have no headings, so they were taken to be {list_some(wanted, 5)}."
        return replace(numbers, notes=(*numbers.notes, note))
    n_given, n_wanted = Counter(filled), Counter(wanted)
    if missing := [f"“{title}”" for title in n_wanted if title not in n_given]:
        raise Refusal(
            f"{source} lacks {count(len(missing), 'column')} of numbers that the map was fitted with, from {origin}: "
            f"{list_some(missing, 5)}."
        )
    if repeated := [title for title in wanted if n_given[title] > 1 or n_wanted[title] > 1]:
        raise Refusal(f"Several columns have the heading “{repeated[0]}”, so {source} must have the fit's, in order.")
    further = [title for title in filled if title not in n_wanted]
    series = set(map(_mask_number, wanted))
    if any(_mask_number(title) in series for title in further):
        raise Refusal(
            f"{source} has {count(len(filled), 'feature')}, and the map was fitted with {len(wanted):,}, from "
            f"{origin}. They seem to come from another model."
        )
    places = {title: place for place, title in enumerate(given) if is_filled[place]}
    order, notes = [places[title] for title in wanted], numbers.notes
    if further:
        notes += (f"In {source}, columns that the map was not fitted with were left out: {list_some(further, 5)}.",)
    columns = [numbers.columns[place] for place in order]
    return replace(numbers, columns=columns, values=numbers.values[:, order], notes=notes)


def _mask_number(title: str) -> str:
    return re.sub(r"\d+", "0", title)


def _recognise_items(stored: StoredPlacement, features: Features, judged: Sequence[str], origin: str) -> bool:
    """Whether the table has any judged items. It is refused if most of those now have other features."""
    rows = match_names(list(judged), features.items.tolist())
    shared = {item: row for item, row in enumerate(rows) if row is not None}
    if not shared:
        return False
    signatures = compute_signatures(stored.load(), features.values[list(shared.values())])
    has_changed = np.abs(signatures - stored.signatures.values[list(shared)]) > SIGNATURE_TOLERANCE
    if has_changed.mean() > 0.5:
        changed = [judged[item] for item, differs in zip(shared, has_changed, strict=True) if differs]
        raise Refusal(
            f"{features.source} gives {list_some(changed, 5)} other features than the map was fitted with, from "
            f"{origin}. It may come from another model, or use other units. New items need new names."
        )
    return True


def _find_unlike(stored: StoredPlacement, features: Features) -> np.ndarray:
    return measure_radii(stored.load(), features.values) > UNLIKE_FACTOR * stored.radius
