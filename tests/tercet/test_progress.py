"""A comparison's reported share follows its work, which is counted and never timed."""

import numpy as np
import pandas as pd
import pytest

import tercet
from benchmarks.groups import make_groups
from tercet.methods import Method
from tercet.progress import OptionalStep

# A step of a fit costs this much beyond its answers.
OVERHEAD = 5_000
LABELS = pd.DataFrame({"size": np.arange(20.0)}, pd.Index([f"n{number}" for number in range(20)], name="name"))


class Log:
    def __init__(self):
        self.work, self.entries = 0, []

    def note(self, share):
        self.entries.append((self.work, share))

    def assert_follows_work(self, tolerance):
        work, shares = np.transpose(self.entries)
        assert (np.diff(shares) > -1e-9).all()
        assert shares.min() >= 0
        assert shares.max() <= 1 + 1e-9
        assert np.abs(work / self.work - shares).max() < tolerance


@pytest.fixture
def log(monkeypatch):
    log, fit = Log(), Method.fit

    def count_steps(method, answers, parameters, progress):
        def step(share):
            log.work += len(answers) + OVERHEAD
            progress(share)

        return fit(method, answers, parameters, step)

    monkeypatch.setattr(Method, "fit", count_steps)
    return log


def simulate(sizes, **options):
    answers = make_groups(np.random.default_rng(0), sizes=sizes, **options)
    frame = pd.DataFrame(LABELS.index.to_numpy()[answers.rows], columns=answers.task.roles)
    return frame.assign(annotator=answers.annotators, group=answers.conditions)


@pytest.mark.parametrize("sizes", [(10, 10), (5,) * 8, (30, 5)], ids=str)
def test_groups(log, sizes):
    tercet.compare(simulate(sizes), by="group", callback=log.note)
    log.assert_follows_work(0.3)


def test_groups_and_labels_together(log):
    tercet.compare(simulate((10, 10)), by="group", labels=LABELS, callback=log.note)
    log.assert_follows_work(0.3)


@pytest.mark.parametrize("guessing", [0, 1])
def test_the_annotator_check_with_and_without_people_to_judge(log, guessing):
    tercet.check_annotators(simulate((12, 6), guessing=guessing), callback=log.note)
    log.assert_follows_work(0.3)


def test_models_report_each_prediction_and_each_pair():
    shares = [0]
    models = {name: LABELS**power for power, name in enumerate("abcd", start=1)}
    tercet.compare(simulate((10, 10)), models, similarity="euclidean", callback=shares.append)
    assert shares[-1] == pytest.approx(1)
    assert -1e-9 < np.diff(shares).min() < np.diff(shares).max() < 0.15


def test_a_step_that_reports_nothing_takes_no_share():
    shares = []
    OptionalStep(shares.append).report_rest(0.25)
    slow = OptionalStep(shares.append, share_if_slow=0.5)
    slow(1)
    slow.report_rest(0.5)
    assert shares == [0.25, 0.5, 0.75]
