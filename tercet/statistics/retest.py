"""How well each person agrees with themselves when they are asked the same queries again.

Answers of different sessions are set against each other. Without sessions, any two answers to one query are.
"""

import numpy as np

from embedding._query_sets import encode_rows
from tercet.answers import Answers, cross
from tercet.judgements import Judgements
from tercet.statistics.accuracy import estimate_interval

# In queries, or for arrangements in items. Fewer repeats happen by chance, and say nothing.
MIN_REPEATED = 5
RETEST = np.dtype([("n_queries", "i8"), ("value", "f8"), ("low", "f8"), ("high", "f8")])
UNKNOWN = (0, np.nan, np.nan, np.nan)
Estimate = tuple[int, float, float, float]


def has_sessions(answers: Answers) -> bool:
    """Whether anyone came back for another."""
    return answers.sessions is not None and answers.count_returning(answers.sessions) > 0


def measure_retest(own: Answers, *, between_sessions: bool) -> Estimate:
    """A record of `RETEST` for one person's answers in one condition: their agreement, or a correlation."""
    own = own.select(own.is_decided & (own.weights > 0))
    if len(own) < 2:
        return UNKNOWN
    sessions = own.sessions if between_sessions else None
    return _correlate(own, sessions) if own.task.n_values else _agree(own, sessions)


def _sum_partners(cells: np.ndarray, sessions: np.ndarray | None, counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each entry, the sum of `values` over the answers that it is set against. An entry is `counts` answers."""
    totals = np.bincount(cells, counts * values)[cells]
    if sessions is None:
        return totals - values
    together = cross(cells, sessions)
    return totals - np.bincount(together, counts * values)[together]


def _count_answers(own: Answers) -> np.ndarray:
    return np.ones(len(own)) if (own.weights % 1).any() else own.weights


def _agree(own: Answers, sessions: np.ndarray | None) -> Estimate:
    """The share of pairs of answers that made the same pick, or put the same two options in the same order."""
    task, queries, counts = own.task, own.number_queries(), _count_answers(own)
    if task.picks_one:
        cells, responses = queries, own.pick_task.number_responses(own.rows)
    else:
        triplets = task.to_triplets(own.rows)
        queries, counts = task.repeat_for_triplets(queries), task.repeat_for_triplets(counts)
        sessions = None if sessions is None else task.repeat_for_triplets(sessions)
        cells, responses = cross(queries, _number_pairs(triplets[:, 1:])), triplets[:, 1] < triplets[:, 2]
    ones = np.ones(len(cells))
    made, agreeing = (
        np.bincount(queries, counts * _sum_partners(among, sessions, counts, ones))
        for among in (cells, cross(cells, responses.astype(int)))
    )
    n_queries = int(np.count_nonzero(made))
    if n_queries < MIN_REPEATED:
        return UNKNOWN
    share = float(agreeing.sum() / made.sum())
    # The pairs of one query are not independent, so the interval takes its size from how much the queries differ.
    variance = ((agreeing - share * made) ** 2).sum() / made.sum() ** 2 * n_queries / (n_queries - 1)
    n_independent = min(share * (1 - share) / variance, made.sum() / 2) if variance > 1e-12 else n_queries
    low, high = estimate_interval(share, n_independent)
    return n_queries, share, low, high


def _correlate(own: Answers, sessions: np.ndarray | None) -> Estimate:
    """Pearson's correlation, with ratings standardised within each session and distances within each screen."""
    judged = Judgements.of(own)
    queries, counts = own.number_queries()[judged.answers], _count_answers(own)[judged.answers]
    sessions = None if sessions is None else sessions[judged.answers]
    cells = cross(queries, judged.number_pairs()[1])
    n_partners = _sum_partners(cells, sessions, counts, np.ones(len(cells)))
    is_repeated = n_partners > 0
    n_queries = n_independent = len(np.unique(queries[is_repeated]))
    if own.task.scales_by_person:
        units = np.zeros(len(cells), int) if sessions is None else sessions
    else:
        units = judged.answers
        # All the distances on a screen follow from where its items lie.
        n_independent = len(np.unique(cross(queries.repeat(2), judged.pairs.ravel())[is_repeated.repeat(2)]))
    if n_independent < MIN_REPEATED:
        return UNKNOWN

    weights = counts * n_partners
    totals = np.bincount(units, weights)[units].clip(1)
    centred = judged.values - np.bincount(units, weights * judged.values)[units] / totals
    deviations = np.sqrt(np.bincount(units, weights * centred**2)[units] / totals)
    scores = np.divide(centred, deviations, out=np.zeros(len(cells)), where=deviations > 1e-12)
    if not (squares := weights @ scores**2):
        return UNKNOWN
    correlation = float(np.clip(counts * scores @ _sum_partners(cells, sessions, counts, scores) / squares, -1, 1))
    centre, margin = np.arctanh(correlation * (1 - 1e-12)), 1.96 / np.sqrt(n_independent - 3)
    return n_queries, correlation, float(np.tanh(centre - margin)), float(np.tanh(centre + margin))


def _number_pairs(pairs: np.ndarray) -> np.ndarray:
    return np.unique(encode_rows(np.sort(pairs, axis=1)), return_inverse=True)[1]
