"""Dissimilarity matrices as the HDF5 file that `rsatoolbox.rdm.load_rdm` reads."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Rdms(NamedTuple):
    items: Sequence[str]
    # A row for each matrix, with its upper triangle row by row. An unknown pair is NaN.
    vectors: np.ndarray
    # Such as "condition", with a text for each matrix.
    descriptors: Mapping[str, Sequence[str]]
    measure: str

    def write(self) -> bytes:
        import h5py

        content = io.BytesIO()
        with h5py.File(content, "w") as file:
            file.create_dataset("dissimilarities", data=self.vectors, compression="gzip", track_times=False)
            file.attrs["dissimilarity_measure"] = self.measure
            file.create_group("descriptors")
            for name, texts in [("rdm_descriptors", self.descriptors), ("pattern_descriptors", {"item": self.items})]:
                # rsatoolbox reads UTF-8 only from attributes. Tracking their order lifts the limit on their size.
                group = file.create_group(name, track_order=True)
                for key, values in texts.items():
                    group.attrs[key] = np.array(values, dtype=h5py.string_dtype())
        return content.getvalue()
