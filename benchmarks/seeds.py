"""One experiment over many seeds, on every core."""

import warnings
from collections.abc import Callable
from multiprocessing import Pool
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits


def repeat(experiment: Callable[[int], Any], n_seeds: int) -> np.ndarray:
    with Pool(initializer=_prepare) as pool:
        return np.array(pool.map(experiment, range(n_seeds), chunksize=1))


def describe_spread(values: np.ndarray, digits: int = 3) -> str:
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1):.{digits}f}"


def _prepare() -> None:
    threadpool_limits(1)
    # A few answers leave items unseen.
    warnings.simplefilter("ignore", UserWarning)
