"""An adaptive study on the real server, with simulated people."""

import pytest

from tests.files import parse_csv
from tests.system.crowd import Crowd, launch_study
from tests.system.server import wait_until


@pytest.mark.database
def test_it_collects_without_workers_adapts_with_them_and_closes_at_its_budget(server):
    researcher = server.start("--no-workers").add_researcher()
    launch_study(researcher, design="adaptive", answers_per_query=1)

    def list_samplers():
        return [row["sampler"] for row in parse_csv(researcher.get("studies/load/answers.csv").content)]

    with Crowd(server) as crowd:
        crowd.wait_for(200)
        assert set(list_samplers()) == {"random", "fallback"}
        server.stop()
        server.start()
        wait_until(lambda: researcher.get("studies/load/progress/").json()["n_adaptive"] > 1_500)
    crowd.assert_all_stored_once(researcher)
    assert 0.07 < list_samplers()[-1_000:].count("random") / 1_000 < 0.13
    researcher.patch("studies/load/", json={"answer_budget": len(crowd.acknowledged)}).raise_for_status()
    wait_until(lambda: researcher.get("studies/load/").json()["state"] == "closed")
