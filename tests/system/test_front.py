"""The fast route gives what Django gives, and lets out nothing that Django would keep."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from select import select

import numpy as np
import pytest

from tests.clips import record
from tests.files import draw
from tests.people import make_answer
from tests.system.server import wait_until

# The front leaves a request with a repeated header to Django.
THROUGH_DJANGO = [("X-Twice", "1"), ("X-Twice", "2")]
# Django's replies name what their views allow and depend on. The others differ between any two replies.
MAY_DIFFER = {"allow", "vary", "date"}


def make_study(researcher, slug, *, launches=True):
    researcher.post("studies/", json={"title": slug, "slug": slug}).raise_for_status()
    researcher.post(f"studies/{slug}/items/", files=[("files", (f"{n}.png", draw(n))) for n in range(6)])
    if launches:
        researcher.post(f"studies/{slug}/launch/").raise_for_status()
    return researcher.base_url.join(researcher.get(f"studies/{slug}/items/").json()["items"][0]["url"])


def test_both_routes_give_the_same_replies(server):
    image, client = make_study(researcher := server.start("--no-workers").add_researcher(), "open"), server.connect()
    make_study(researcher, "draft", launches=False)
    joining = {"consent": True, "join_key": "a key that is sent twice"}
    joined = client.post("studies/open/annotators/", json=joining).json()
    bearer, answer = f"Bearer {joined['token']}", make_answer(joined["trials"][0])

    def assert_same(method, url, body=None, authorization=None, also=()):
        headers = [("Content-Type", "application/json"), *[("Authorization", authorization)] * bool(authorization)]
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        slow, fast = (client.request(method, url, content=content, headers=headers + x) for x in (THROUGH_DJANGO, []))
        assert (fast.status_code, fast.content) == (slow.status_code, slow.content), (url, body)
        differing = {name for name, _ in set(fast.headers.items()) ^ set(slow.headers.items())}
        assert differing <= MAY_DIFFER | set(also), (url, body)
        return fast, slow

    fast, slow = assert_same("POST", "answers/", {"answers": [answer]}, bearer)
    assert ("allow" in fast.headers, "allow" in slow.headers) == (False, True)
    odd = [
        {"trial": 2**70},
        answer | {"slider": 10**30},
        answer | {"response_ms": 1e308},
        answer | {"slider": "\ud800"},
    ]
    for body in (None, {}, [], {"answers": 1}, b"{", b'{"answers": [NaN]}', b"\xff", *({"answers": [x]} for x in odd)):
        assert_same("POST", "answers/", body, bearer)
    for authorization in ("Bearer unknown", "Bearer", None, "Token x"):
        assert assert_same("POST", "answers/", {}, authorization)[0].status_code == 401
    for slug in ("open", "draft", "missing"):
        for body in (joining, {"consent": False}, {}, [], joining | {"external_id": "\0"}):
            assert_same("POST", f"studies/{slug}/annotators/", body)
        assert_same("POST", f"arrivals/{slug}/", also=["content-length"])
    for route in ("comprehension/", "stop/"):
        for body in ({"attempt": 1, "choice": "a"}, {"attempt": 3}):
            assert_same("POST", route, body, bearer)
    for url in (image, image.join("/static/%2e%2e/manage.py")):
        assert_same("GET", url)
    assert_same("GET", image.join("/static/js/task.js"), also=["content-security-policy", "x-frame-options"])
    assert server.query("SELECT count(*) FROM crowd_answer") == [(1,)]
    assert client.post("answers/", json={}, headers={"Host": "a b", "Authorization": bearer}).status_code == 400


def test_only_a_launched_studys_images_are_public_and_only_until_it_is_deleted(server):
    researcher, stranger = server.start("--no-workers").add_researcher(), server.connect()
    images = [make_study(researcher, slug, launches=slug == "open") for slug in ("open", "draft", "imported")]
    table = "target,closer,farther\n0.png,1.png,2.png\n"
    researcher.post("studies/imported/import/", files={"file": ("t.csv", table)}).raise_for_status()

    def fetch(client):
        return [client.get(image).status_code for image in images]

    assert [fetch(researcher), fetch(stranger), fetch(stranger)] == [[200] * 3, *[[200, 404, 404]] * 2]
    researcher.delete("studies/open/?confirm=open").raise_for_status()
    assert fetch(stranger) == [404] * 3


@pytest.mark.parametrize("n_empty_rows", [0, 3000], ids=["read at once", "streamed"])
def test_a_table_that_breaks_off_is_not_imported(server, n_empty_rows):
    researcher = server.start("--no-workers").add_researcher()
    researcher.post("studies/", json={"title": "Cut", "slug": "cut"})
    answers = "".join(f"a{n},b{n},c\n" for n in range(100))
    table = "target,closer,farther\n" + answers + (" " * 999 + "\n") * n_empty_rows
    request = researcher.build_request("POST", "studies/cut/import/", files={"file": ("t.csv", table)})
    head = f"POST {request.url.path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in request.headers.items())
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}\r\n".encode() + request.read()[:-300])
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
    assert researcher.send(request).status_code == 201
    assert server.query("SELECT count(*) FROM crowd_answer") == [(100,)]


def test_a_refusal_does_not_break_the_clients_next_request(server):
    server.start("--no-workers")
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:

        def send_head(length):
            connection.request("POST", "/api/v1/studies/", headers={"Content-Length": str(length)})

        def read_reply():
            with connection.getresponse() as reply:
                return reply.status, reply.will_close, "detail" in json.load(reply)

        for _ in range(2):
            send_head(2)
            # The body is late, as on a slow line.
            select([connection.sock], [], [], 0.5)
            connection.send(b"{}")
            assert read_reply() == (401, False, True)
        send_head(10**9)
        assert read_reply() == (413, True, True)


def test_on_postgresql_a_locked_study_holds_up_no_other(make_server):
    server = make_server("server", on_postgres=True).start("--no-workers")
    researcher, client = server.add_researcher(), server.connect()
    for slug in ("locked", "free"):
        make_study(researcher, slug)

    def join(slug):
        return client.post(f"studies/{slug}/annotators/", json={"consent": True}).status_code

    with server.postgres.connect(server.database) as holder, ThreadPoolExecutor(60) as crowd:
        with holder.transaction():
            holder.execute("SELECT FROM crowd_study WHERE slug = 'locked' FOR UPDATE")
            stuck = [crowd.submit(join, "locked") for _ in range(60)]
            wait_until(lambda: server.query("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'"))
            assert (join("free"), client.get(f"{server.url}/s/free/").status_code) == (201, 200)
            assert not any(future.done() for future in stuck)
        assert {future.result() for future in stuck} == {201}


def test_a_large_clip_is_served_whole_and_in_ranges_and_survives_a_backup(server, make_server):
    researcher, noises = (
        server.start("--no-workers").add_researcher(),
        np.random.default_rng(0).normal(0, 0.2, (3, 10**6)),
    )
    researcher.post("studies/", json={"title": "Noise", "slug": "noise", "equalises_loudness": True})
    files = [("files", (f"{n}.wav", record(noise.astype("f4"), layout="stereo"))) for n, noise in enumerate(noises)]
    path = researcher.post("studies/noise/items/", files=files).json()["items"][0]["url"]
    researcher.post("studies/noise/launch/").raise_for_status()
    slow, fast = (server.connect().get(researcher.base_url.join(path)) for _ in range(2))
    assert ("allow" in fast.headers, fast.content, len(fast.content) > 500_000) == (False, slow.content, True)
    part = server.connect().get(researcher.base_url.join(path), headers={"Range": "bytes=5-9"})
    assert (part.status_code, part.content) == (206, fast.content[5:10])

    server.run("backup", backup := str(server.folder / "backup.zip")).check_returncode()
    (other := make_server("restored", is_new=True)).run("restore", backup).check_returncode()
    stranger = other.start("--no-workers").connect()
    assert stranger.get(stranger.base_url.join(path)).content == fast.content
