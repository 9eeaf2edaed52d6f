"""The commands and settings of docker-compose.yml, as plain processes. Only names, ports and folders are swapped."""

import json
import os
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import yaml

from crowd.site.processes import name_worker
from tests.requirements import ROOT, require_program
from tests.system.crowd import Crowd, launch_study
from tests.system.server import PROGRAM, assert_one_line, find_free_port, finish_run, start_run, wait_until
from tests.system.services import Postgres, Redis

CHOSEN = {"TERCET_DOMAIN": "localhost", "TERCET_DATABASE_PASSWORD": "p@ss/word #1"}


def read_compose(folder, settings):
    (folder / "settings").write_text("")
    command = [require_program("docker-compose"), "--env-file", folder / "settings", "config"]
    environment = {"PATH": os.environ["PATH"]} | settings
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    outcome = read_compose(tmp_path, CHOSEN)
    assert outcome.returncode == 0, outcome.stderr
    return yaml.safe_load(outcome.stdout)["services"]


@pytest.mark.parametrize("missing", CHOSEN)
def test_there_is_no_default_domain_or_password(tmp_path, missing):
    outcome = read_compose(tmp_path, {name: value for name, value in CHOSEN.items() if name != missing})
    assert (outcome.returncode > 0, f"set {missing}" in outcome.stderr) == (True, True)


def test_only_caddy_is_reachable_and_everything_has_a_health_check(services):
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]
    assert all("healthcheck" in service for service in services.values())


def test_visitors_keep_their_ipv6_addresses(tmp_path):
    assert yaml.safe_load(read_compose(tmp_path, CHOSEN).stdout)["networks"]["default"]["enable_ipv6"]


@contextmanager
def run_caddy(folder, service, web_port):
    """Yield a client. For localhost, Caddy signs its own certificate and asks nobody."""
    caddy, port = require_program("caddy"), find_free_port()
    environment = service["environment"] | {"HOME": str(folder)}
    adapted = subprocess.check_output([caddy, "adapt", "--config", ROOT / "Caddyfile"], env=environment, text=True)
    config = json.loads(adapted.replace('"web:8000"', f'"127.0.0.1:{web_port}"'))
    config["apps"]["http"]["servers"]["srv0"] |= {
        "listen": [f"127.0.0.1:{port}"],
        "automatic_https": {"disable_redirects": True},
    }
    config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    (folder / "caddy.json").write_text(json.dumps(config))
    with (folder / "caddy.log").open("w") as log:
        process = subprocess.Popen([caddy, "run", "--config", folder / "caddy.json"], env=environment, stderr=log)
    try:
        wait_until(lambda: "certificate obtained" in (folder / "caddy.log").read_text())
        trust = ssl.create_default_context(cafile=next(folder.rglob("root.crt")))
        with httpx.Client(base_url=f"https://localhost:{port}", verify=trust, trust_env=False, timeout=60) as client:
            yield client
    finally:
        process.kill()
        process.wait()


def check_health(service, swaps, environment):
    command = service["healthcheck"]["test"][1:]
    for old, new in swaps.items():
        command = [word.replace(old, str(new)) for word in command]
    program = {"python": sys.executable, "tercet": PROGRAM}.get(command[0], command[0])
    return subprocess.run([program, *command[1:]], env=environment, capture_output=True).returncode == 0


def test_two_sites_and_two_workers_share_postgresql_and_redis_behind_caddy(services, make_server, tmp_path):
    with ExitStack() as stack:
        password = services["postgres"]["environment"]["POSTGRES_PASSWORD"]
        postgres = stack.enter_context(Postgres(password, services["postgres"]["command"][1:]))
        database = postgres.create_database(name="tercet")
        redis = stack.enter_context(Redis(services["redis"]["command"][1:]))
        hosts = {"postgres:5432": f"127.0.0.1:{postgres.port}", "redis:6379": f"127.0.0.1:{redis.port}"}

        def spawn(name, service):
            stack.callback((server := make_server(name, on_postgres=False, is_new=True)).stop)
            server.postgres, server.database = postgres, database
            for variable, value in service["environment"].items():
                for old, new in hosts.items():
                    value = value.replace(old, new)
                server.environment[variable] = value
            # Workers keep a folder each, as on other machines. The sites share the images and the secret.
            if name.startswith("web"):
                server.environment["TERCET_DATA_DIR"] = str(tmp_path / "volume")
            swaps = {"0.0.0.0": "127.0.0.1", "8000": str(server.port)}
            return server.spawn(*(swaps.get(word, word) for word in service["command"][1:]))

        # All four start at once on an empty database.
        webs, workers = ([spawn(f"{name}{n}", services[name]) for n in (1, 2)] for name in ("web", "worker"))
        for server in webs + workers:
            server.wait()
        web = webs[0]
        assert web.list_children("worker") == []
        assert "no issues" in web.run("check", "--deploy", "--fail-level", "WARNING").stdout
        swaps = {"8000": web.port, "5432": postgres.port, "6379": redis.port}
        for name in ("web", "worker", "postgres", "redis"):
            wait_until(lambda name=name: check_health(services[name], swaps, web.environment))

        researcher = launch_study(web.add_researcher(), n_queries=600)
        with Crowd(*webs, is_unreliable=True, pause=0) as crowd:
            crowd.wait_for(1_200 - len(crowd.acknowledged))
        crowd.assert_all_stored_once(researcher)
        runs = [start_run(researcher, "load", method="trust") for _ in range(4)]
        assert {finish_run(researcher, run)["status"] for run in runs} == {"done"}
        names, attempts = zip(*web.query("SELECT worker, attempt FROM crowd_run WHERE method = 'trust'"), strict=True)
        assert attempts == (1, 1, 1, 1)
        for worker in workers:
            assert {name_worker(child.pid) for child in worker.list_children("long")} & set(names)
        image = researcher.get("studies/load/items/").json()["items"][0]["url"]
        assert httpx.get(webs[1].url + image, trust_env=False).status_code == 200

        for worker in workers:
            worker.stop()
        assert not check_health(services["worker"], swaps, web.environment)

        browser = stack.enter_context(run_caddy(tmp_path, services["caddy"], web.port))
        page = browser.get("/login/")
        assert (page.status_code, page.headers["Strict-Transport-Security"]) == (200, "max-age=31536000")
        assert "Secure" in page.headers["Set-Cookie"]
        assert_stalled_phones_block_nobody(browser)
        web.stop()
        assert browser.get("/s/load/?PROLIFIC_PID=PANELIST0").status_code == 502
        with pytest.raises(Exception, match="duplicate"):
            web.query("UPDATE crowd_annotator SET external_id = 'PANELIST0'")
        logs = [(tmp_path / "caddy.log").read_text(), (postgres.folder / "log").read_text()]
        assert ('"status":502' in logs[0], "duplicate" in logs[1]) == (True, True)
        logs += [server.output for server in webs + workers]
        assert [secret for secret in ["PANELIST", password, *crowd.tokens] if secret in "".join(logs)] == []


def assert_stalled_phones_block_nobody(browser):
    trust = ssl.create_default_context()
    trust.check_hostname, trust.verify_mode = False, ssl.CERT_NONE
    head = "POST /api/v1/withdrawals/ HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with ExitStack() as stack:
        for _ in range(40):
            line = socket.create_connection(("127.0.0.1", browser.base_url.port))
            line = stack.enter_context(trust.wrap_socket(line, server_hostname="localhost"))
            line.sendall(f"{head}Content-Length: 50\r\n\r\n{{".encode())
        assert browser.get("/healthz", timeout=20).status_code == 200


def test_a_database_that_is_down_gets_one_line(new_server):
    new_server.environment["TERCET_DATABASE_URL"] = f"postgresql://tercet:secret@127.0.0.1:{find_free_port()}/tercet"
    for command in (["work"], ["work", "--check"], ["backup", "file"], ["serve", "--port", str(new_server.port)]):
        assert_one_line(new_server.run(*command), "Connection refused")
