"""Runs in cblearn's own environment: fits the triplets in a file, and writes the map and the seconds taken."""

import sys
import time

import numpy as np
from cblearn import embedding

job = np.load(sys.argv[1])
triplets, n_items, seed = job["triplets"], int(job["n_items"]), int(job["seed"])
estimator = getattr(embedding, sys.argv[3])
estimator(2, max_iter=2).fit(triplets[:100], n_objects=n_items)
start = time.perf_counter()
points = estimator(2, random_state=seed).fit(triplets, n_objects=n_items).embedding_
np.savez(sys.argv[2], points=points, seconds=time.perf_counter() - start)
