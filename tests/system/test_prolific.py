"""The real server and the stand-in for Prolific, when one of them stops in the middle."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.prolific.stand_in import TOKEN, Prolific
from tests.system.crowd import launch_study
from tests.system.installation import take_part
from tests.system.server import PLAIN_HTTP, wait_until

PUBLIC_URL = "https://localhost:1"
LOG_IN = (
    "from crowd.models import User; from django.test import Client; "
    "(client := Client()).force_login(User.objects.get()); print(client.session.session_key)"
)


def open_pages(server):
    """A client as behind the proxy, whose cookies are only for HTTPS."""
    session, secret = server.run("shell", "--no-imports", "--command", LOG_IN).stdout.strip(), "c" * 32
    cookies = f"tercet_session={session}; tercet_csrf={secret}"
    headers = {"Cookie": cookies, "X-CSRFToken": secret, "Origin": PUBLIC_URL}
    return httpx.Client(base_url=server.url, headers=headers, timeout=60, **PLAIN_HTTP)


def read_field(page, name):
    return re.search(f'name="{name}" value="([^"]*)"', page.text)[1]


@pytest.mark.database
def test_killing_the_server_in_mid_payment_pays_nobody_twice_and_a_hung_prolific_stops_no_annotator(server):
    with Prolific() as prolific:
        server.start("--no-workers", TERCET_PUBLIC_URL=PUBLIC_URL, TERCET_PROLIFIC_URL=prolific.url)
        settings = {"panel": "prolific", "exits": {"completed": "DONE"}, "trials_per_annotator": 5}
        launch_study(server.add_researcher(), n_queries=100, **settings)
        pages = open_pages(server)
        pages.post("/account/prolific/", data={"token": TOKEN})
        offer = {"n_places": 9, "minutes": 2, "reward": "0.30", "description": "Shapes"}
        offer["project"] = read_field(pages.get("/studies/load/prolific/"), "project")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: pages.post("/studies/load/prolific/", data=offer), range(4)))
        prolific.publish()
        people = [prolific.send()[0] for _ in range(3)]
        for participant in people:
            take_part(server, participant, "load")
            prolific.submit(participant, "DONE")

        prolific.settles_at_once = False
        prolific.fail("pay_bonuses", "hang")
        address = "/studies/load/payments/prolific/?per_person=1"
        confirmation = {"confirmed": "", "seen": read_field(pages.get(address), "seen")}
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: pages.post(address, data=confirmation), range(4)))
        wait_until(prolific.is_hanging.is_set)

        # More presses than the server has threads, and none gets a reply from Prolific.
        prolific.fail("read_user", "hang", times=20)
        with ThreadPoolExecutor(20) as pool:
            presses = [pool.submit(pages.post, "/account/prolific/", data={"token": TOKEN}) for _ in range(20)]
            wait_until(lambda: sum(press.done() for press in presses) == 16)
            assert pages.get("/s/load/?PROLIFIC_PID=late").status_code == 200
            take_part(server, "late", "load")
            assert "Another GBP\xa03.00 was sent" in pages.get("/studies/load/payments/").text
            assert sum(press.done() for press in presses) == 16
            output = server.output
            server.process.kill()
        wait_until(lambda: not server.is_healthy())

        server.start("--no-workers")
        pages.post(address, data=confirmation)
        n_looks = prolific.calls["read_submission"]
        wait_until(lambda: prolific.calls["read_submission"] >= n_looks + 3)
        assert (prolific.rewards, prolific.bonuses) == (dict.fromkeys(people, 30), dict.fromkeys(people, 100))
        assert (prolific.calls["pay_bonuses"], TOKEN in output + server.output) == (1, False)
        assert len(list(server.folder.glob("data/backups/tercet-*.zip"))) == 1
