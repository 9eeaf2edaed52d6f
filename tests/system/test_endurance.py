"""What wears a server down over time: connections, open files, and workers that stall."""

import os
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from crowd.site.environment import POOL, WEB_THREADS
from tests.system.crowd import Crowd, launch_study
from tests.system.server import PLAIN_HTTP, assert_one_line, finish_run, is_alive, start_run, wait_until
from tests.system.services import Redis


def send_burst(researcher):
    with ThreadPoolExecutor(48) as pool:
        return set(pool.map(lambda _: researcher.get("studies/").status_code, range(48)))


def count_connections(server):
    if server.postgres:
        others = "datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
        return server.query(f"SELECT count(*) FROM pg_stat_activity WHERE {others}")[0][0]
    return sum(file.path.endswith("-wal") for process in list_web_processes(server) for file in process.open_files())


def list_web_processes(server):
    return server.list_children("web")[0].children()


def are_workers_up(server):
    return server.run("work", "--check").returncode == 0


@pytest.mark.database
def test_bursts_of_requests_leave_no_more_connections_than_the_pool_has(server):
    researcher = server.start("--no-workers").add_researcher()
    assert send_burst(researcher) == {200}
    assert send_burst(researcher) == {200}
    assert "ERROR" not in server.output
    # The supervisor has one too.
    assert count_connections(server) <= POOL["max_size"] + 1


def test_the_pool_survives_broken_downloads_and_dead_connections(make_server):
    server = make_server("server", on_postgres=True)
    researcher = launch_study(server.start("--no-workers").add_researcher())
    head = f"Host: localhost\r\nAuthorization: {researcher.headers['Authorization']}\r\n\r\n"
    with Crowd(server) as crowd:
        crowd.wait_for(100)
        for _ in range(2 * WEB_THREADS):
            with socket.create_connection(("127.0.0.1", server.port)) as line:
                line.sendall(f"GET /api/v1/studies/load/archive.zip HTTP/1.1\r\n{head}".encode())
                assert line.recv(12).endswith(b"200")
        assert send_burst(researcher) == {200}
        crowd.wait_for(100)
    assert crowd.statuses.keys() == {200, 201}
    server.postgres.crash()
    server.postgres.start()
    assert researcher.get("studies/").status_code == 200


def test_more_people_can_connect_than_the_usual_limit_on_open_files_allows(server):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
        server.start("--no-workers")
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, hard))
        for _ in range(1500):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert httpx.get(f"{server.url}/healthz", timeout=25, **PLAIN_HTTP).status_code == 200


def test_a_frozen_worker_is_reported_and_then_replaced(server):
    server.spawn("work").wait()
    wait_until(lambda: are_workers_up(server))
    (worker,) = server.list_children("long")
    worker.suspend()
    wait_until(lambda: "taking long runs" in server.run("work", "--check").stderr or not is_alive(worker))
    wait_until(lambda: not is_alive(worker))
    wait_until(lambda: are_workers_up(server))
    assert server.output.count("frozen") == 1


def test_workers_are_up_only_while_the_broker_answers(server):
    with Redis() as redis:
        researcher = server.start("--demo", TERCET_BROKER_URL=redis.url).add_researcher()
        wait_until(lambda: are_workers_up(server))
        os.kill(redis.process.pid, signal.SIGSTOP)
        assert_one_line(server.run("work", "--check"), "broker is not responding")
        wait_until(lambda: "taking short or long runs" in server.run("work", "--check").stderr)
        redis.crash()
        run_id = start_run(researcher)
        redis.start()
        assert finish_run(researcher, run_id)["status"] == "done"
        wait_until(lambda: are_workers_up(server))


@pytest.mark.database
def test_restore_refuses_while_the_site_runs(server, tmp_path):
    def restore():
        return server.run("restore", str(tmp_path / "backup"), "--overwrite")

    server.start("--no-workers").run("backup", str(tmp_path / "backup")).check_returncode()
    if server.postgres:
        # As on another machine.
        server.environment["TERCET_DATA_DIR"] = str(tmp_path / "elsewhere")
    assert_one_line(restore(), "Tercet is running")
    server.process.kill()
    server.process.wait()
    assert restore().returncode == 0
