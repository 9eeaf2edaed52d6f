"""What a run leaves behind."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowd.errors import WrongState
from crowd.models import Diagnosis, Run, RunArrays


@dataclass
class Outcome:
    # Small enough for a page, whatever the size of the study.
    summary: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    diagnoses: list[Diagnosis] = field(default_factory=list)

    def store_details(self, run: Run) -> None:
        Run.objects.filter(pk=run.pk).update(summary=self.summary)
        RunArrays.objects.create(run=run, content=pack_arrays(self.arrays))
        Diagnosis.objects.bulk_create(self.diagnoses, batch_size=1_000)


def pack_arrays(arrays: dict[str, np.ndarray]) -> bytes:
    np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
    return content.getvalue()


def load_arrays(run: Run, needed: str) -> dict[str, np.ndarray]:
    """`items` holds the item ids that the rows of the other arrays stand for."""
    if run.status != Run.Status.DONE:
        raise WrongState(f"This run has no result: its status is {run.status}.")
    with np.load(io.BytesIO(run.arrays.content)) as stored:
        if needed not in stored:
            raise WrongState(f"This run of {run.title} has no {needed}.")
        return dict(stored)
