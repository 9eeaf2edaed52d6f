"""Fits with the `embedding` on PYTHONPATH. Prints the seconds, and the held-out accuracy or chosen number of maps."""

import json
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import embedding

# The most that `tercet fit` and the site give to the choice of the number of maps.
N_CHOICE_ROWS = 60_000

if not Path(embedding.__file__).is_relative_to(os.environ["PYTHONPATH"]):
    raise SystemExit(f"{embedding.__file__} hides the version to be measured")
job, name, seed = dict(np.load(sys.argv[1])), sys.argv[2], int(sys.argv[3])
train, test = np.flatnonzero(~job["is_held_out"]), np.flatnonzero(job["is_held_out"])
personal = [] if name in {"TSTE", "TSPTE", "MVTE"} else ["annotators"]


def select(rows: np.ndarray) -> dict[str, Any]:
    return {"triplets": job["rows"][rows]} | {key: job[key][rows] for key in ["confidence", *personal] if key in job}


def fit(rows: np.ndarray) -> Any:
    if name == "choose_n_maps":
        return embedding.selection.choose_n_maps(**select(rows[:N_CHOICE_ROWS]), random_state=seed)
    maps = {"n_maps": max(int(job["n_maps"]), 2)} if name in {"MVTE", "AnnotatorMixture"} else {}
    return getattr(embedding, name)(**maps, random_state=seed).fit(**select(rows))


# Loads the compiled code.
with warnings.catch_warnings(action="ignore"):
    fit(train[(job["rows"][train] < job["rows"].max() // 10).all(axis=1)])
start = time.perf_counter()
result = fit(train)
seconds = time.perf_counter() - start
print(json.dumps([seconds, result.best if name == "choose_n_maps" else result.score(**select(test))]))
