"""Runs in cblearn's own environment: fits the triplets in a file, and writes each map and the seconds that it took."""

import sys
import time

import numpy as np
from cblearn import embedding

job = np.load(sys.argv[1])
triplets, n_items, seed = job["triplets"], int(job["n_items"]), int(job["seed"])
maps, seconds = [], []
for name, n_axes in zip(job["names"], job["dimensions"].tolist(), strict=True):
    estimator = getattr(embedding, name)
    estimator(2, max_iter=2).fit(triplets[:100], n_objects=n_items)
    start = time.perf_counter()
    maps.append(estimator(n_axes, random_state=seed).fit(triplets, n_objects=n_items).embedding_)
    seconds.append(time.perf_counter() - start)
np.savez(sys.argv[2], *maps, seconds=seconds)
