import pytest

import embedding
from crowd.analysis.execution import execute_run
from crowd.analysis.runs import refresh_map
from tercet.methods import auto
from tests.people import Volunteer, judge_by_id


@pytest.fixture
def answered(researcher):
    study = researcher.launch(12, n_queries=200, trials_per_annotator=200)
    Volunteer(study).finish(judge_by_id)
    return study


@pytest.fixture
def refresh(wait):
    """Carry out the run that the supervisor would start, and return it."""

    def refresh_study(study):
        wait(minutes=1)
        refresh_map(study_id=study.pk)
        execute_run(study.runs.get(status="queued").pk, "worker")
        return study.runs.get(is_automatic=True)

    return refresh_study


@pytest.fixture
def _few_draws(monkeypatch):
    """For tests that refresh the map, but are about something else."""
    monkeypatch.setitem(embedding.BayesianMap.__init__.__kwdefaults__, "n_draws", 10)
    monkeypatch.setattr(auto, "QUICK_DRAWS", 10)
