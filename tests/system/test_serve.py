import re
import signal
import socket

import httpx
import psutil
import pytest

from tests.system.server import assert_one_line, finish_run, is_alive, start_run, wait_until


@pytest.mark.database
@pytest.mark.journey
def test_a_newcomer_gets_an_account_and_a_demo_with_a_map(new_server):
    new_server.start("--demo")
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        link = re.search(r"http\S+/setup/\S+", new_server.output)[0]
        browser.get(link)
        form = {"username": "first", "password1": "a long password", "password2": "a long password"}
        page = browser.post(link, data=form | {"csrfmiddlewaretoken": browser.cookies["tercet_csrf"]})
        assert "are simulated" in page.text
        wait_until(lambda: "held-out accuracy" in browser.get(page.url).text)
        assets = re.findall(r'"(/static/[^"]+)"', page.text + browser.get(f"{new_server.url}/s/demo/").text)
        assert {browser.get(new_server.url + asset).status_code for asset in assets} == {200}
        for address in ("", "about/", "changelog/", "CITATION.cff", "tutorial/", "images/trial.png"):
            assert browser.get(f"{new_server.url}/help/{address}").status_code == 200

        new_server.stop()
        assert "Traceback" not in new_server.output
        new_server.start("--demo")
        assert "/setup/" not in new_server.output
        assert [study["slug"] for study in browser.get(f"{new_server.url}/api/v1/studies/").json()] == ["demo"]
    assert (new_server.folder / "data" / "secret").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_no_process_outlives_the_supervisor(server, ending, status):
    family = psutil.Process(server.start().process.pid).children(recursive=True)
    assert len(family) >= 3
    server.process.send_signal(ending)
    assert server.process.wait(30) == status
    wait_until(lambda: not any(map(is_alive, family)), seconds=20)


def test_workers_give_way_by_default_but_do_not_starve(server):
    del server.environment["TERCET_WORKER_NICENESS"]
    niceness = min(19, psutil.Process().nice() + 5)
    server.spawn("work").wait()
    wait_until(lambda: {worker.nice() for worker in server.list_children("worker")} == {niceness})


def test_a_busy_port_gets_one_line(server):
    with socket.create_server(("127.0.0.1", server.port), reuse_port=True):
        assert_one_line(server.run("serve", "--port", str(server.port)), f"port {server.port}: Address already in use")


def test_an_unwritable_folder_gets_one_line(new_server):
    (new_server.folder / "data").write_text("a file is in the way")
    assert_one_line(new_server.run("serve"), "Cannot write to the data folder")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TERCET_PUBLIC_URL", "lab.example"),
        ("TERCET_DATABASE_URL", "mysql://x"),
        ("TERCET_HOLD_SECONDS", "soon"),
        ("TERCET_WORKER_NICENESS", "20"),
    ],
)
def test_a_bad_setting_is_named(new_server, name, value):
    new_server.environment[name] = value
    assert_one_line(new_server.run("serve"), name)


@pytest.mark.database
def test_token_for_nobody_gets_one_line(new_server):
    assert_one_line(new_server.run("token", "nobody"), "no account named nobody")


def test_a_short_run_does_not_wait_behind_long_ones(server):
    researcher = server.start("--demo").add_researcher()
    long_runs = [start_run(researcher, method="mixture", dimensions=10) for _ in range(15)]
    assert finish_run(researcher, start_run(researcher))["status"] == "done"
    assert researcher.get(f"runs/{long_runs[-1]}/").json()["status"] == "queued"
