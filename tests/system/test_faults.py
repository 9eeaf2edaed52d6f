"""Each fault strikes while simulated people answer. After it, nobody helps the site."""

import resource
from contextlib import contextmanager

import psutil
import pytest

from tests.system.crowd import QUOTA, Crowd, launch_study
from tests.system.server import finish_run, is_alive, start_run, wait_until
from tests.system.services import Redis

FULL_DISK = """
    CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON crowd_answer INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION fail()
"""


@contextmanager
def under_load(server, **environment):
    researcher = launch_study(server.start(**environment).add_researcher())
    with Crowd(server) as crowd:
        crowd.wait_for(150)
        family = psutil.Process(server.process.pid).children(recursive=True)
        yield researcher, crowd
        crowd.wait_for(150)
    crowd.assert_all_stored_once(researcher)
    assert finish_run(researcher, start_run(researcher, "load"))["status"] == "done"
    wait_until(lambda: {run["status"] for run in researcher.get("studies/load/runs/").json()} <= {"done", "failed"})
    assert all(run["error"] for run in researcher.get("studies/load/runs/").json() if run["status"] == "failed")
    assert [secret for secret in ["PANELIST", *crowd.tokens] if secret in server.output] == []
    family += psutil.Process(server.process.pid).children(recursive=True)
    server.stop()
    wait_until(lambda: not any(map(is_alive, family)), seconds=20)


def catch_in_mid_fit(researcher, run_id=None):
    run_id = run_id or start_run(researcher, "load", method="trust")
    wait_until(lambda: researcher.get(f"runs/{run_id}/").json()["status"] == "running")
    return run_id


def read_attempt(server, run_id):
    return server.query(f"SELECT attempt FROM crowd_run WHERE id = {run_id}")[0][0]


@pytest.mark.database
def test_killing_the_web_server(server):
    with under_load(server) as (_, crowd):
        for kills_parent in (True, False):
            (web,) = server.list_children("web")
            for process in [web] if kills_parent else web.children():
                process.kill()
            wait_until(lambda web=web: not is_alive(web))
            crowd.wait_for(100)
        assert crowd.statuses[0]


@pytest.mark.parametrize(("n_kills", "status"), [pytest.param(1, "done", marks=pytest.mark.database), (3, "failed")])
def test_killing_a_worker_in_mid_fit(server, n_kills, status):
    with under_load(server) as (researcher, _):
        run_id = catch_in_mid_fit(researcher)
        for attempt in range(1, n_kills + 1):
            wait_until(lambda attempt=attempt: read_attempt(server, run_id) == attempt)
            for worker in server.list_children("long"):
                worker.kill()
        assert finish_run(researcher, run_id)["status"] == status
        assert read_attempt(server, run_id) == min(n_kills + 1, 3)


def test_killing_the_supervisor(server):
    with under_load(server) as (researcher, crowd):
        run_id = catch_in_mid_fit(researcher)
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        wait_until(lambda: not any(map(is_alive, family)), seconds=20)
        crowd.wait_for_failures(0)
        # As Docker or systemd would.
        server.start()
        assert finish_run(researcher, run_id)["status"] == "done"


def test_stopping_redis(server):
    with Redis() as redis, under_load(server, TERCET_BROKER_URL=redis.url) as (researcher, crowd):
        finish_run(researcher, start_run(researcher, "load"))
        redis.crash()
        run_id = start_run(researcher, "load")
        crowd.wait_for(300)
        assert crowd.statuses.keys() == {200, 201}
        redis.start()
        assert finish_run(researcher, run_id)["status"] == "done"


def test_restarting_postgresql(make_server):
    with under_load(server := make_server("server", on_postgres=True)) as (researcher, crowd):
        run_id = catch_in_mid_fit(researcher)
        server.postgres.crash()
        try:
            crowd.wait_for_failures(503)
            assert not server.is_healthy()
        finally:
            server.postgres.start()
        assert finish_run(researcher, run_id)["status"] == "done"


@pytest.mark.database
def test_a_full_disk(server):
    def limit_files(n_bytes):
        for process in [supervisor := psutil.Process(server.process.pid), *supervisor.children(recursive=True)]:
            process.rlimit(resource.RLIMIT_FSIZE, (n_bytes, resource.RLIM_INFINITY))

    with under_load(server) as (researcher, crowd):
        run_id = catch_in_mid_fit(researcher)
        server.query(FULL_DISK) if server.postgres else limit_files(0)
        crowd.wait_for_failures(503)
        assert (server.folder / "data" / "last-write-failure").exists()
        assert not server.is_healthy()
        server.query("DROP FUNCTION fail CASCADE") if server.postgres else limit_files(resource.RLIM_INFINITY)
        assert finish_run(researcher, run_id)["status"] == "done"


@pytest.mark.database
def test_dropped_and_doubled_requests_fill_a_study_exactly(server):
    researcher = launch_study(server.start().add_researcher(), n_queries=400)
    with Crowd(server, is_unreliable=True, pause=0) as crowd:
        crowd.wait_for(400 * QUOTA - len(crowd.acknowledged))
    crowd.assert_all_stored_once(researcher)
    assert len(crowd.acknowledged) == 400 * QUOTA
