"""Schemathesis against our own schema, on our own server."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.files import draw
from tests.system.server import finish_run, start_run


@pytest.mark.database
@pytest.mark.parametrize("slug", ["demo", "draft"])
def test_no_generated_request_gets_a_server_error_or_hangs(server, slug):
    researcher = server.start("--demo").add_researcher()
    researcher.post("studies/", json={"title": "Draft", "slug": "draft"})
    item = researcher.post("studies/draft/items/", files=[("files", (f"{n}.png", draw(n))) for n in range(6)])
    run = finish_run(researcher, start_run(researcher))
    token = researcher.post("studies/demo/annotators/", json={"consent": True}).json()["token"]
    ids = f'"path.slug" = "{slug}", "path.run_id" = {run["id"]}, "path.item_id" = {item.json()["items"][0]["id"]}'
    (server.folder / "schemathesis.toml").write_text(f'parameters = {{ {ids}, "path.number" = 1 }}\n')

    def generate_requests(authorization, *selection):
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/api/v1/schema/", *selection]
        command += ["--header", f"Authorization: {authorization}", "--checks", "not_a_server_error", "--seed", "1"]
        command += ["--phases", "fuzzing", "--max-examples", "8", "--request-timeout", "60", "--max-redirects", "0"]
        command += ["--suppress-health-check", "all"]
        outcome = subprocess.run(command, cwd=server.folder, capture_output=True, text=True, env={"NO_PROXY": "*"})
        assert (outcome.returncode, " generated, " in outcome.stdout) == (0, True), outcome.stdout + server.output

    if slug == "demo":
        generate_requests(f"Bearer {token}", "--include-path-regex", "answers/|comprehension/")
    # These would end the state that the other routes are tried in, so they come last.
    endings = ["--include-path-regex", "/(launch|pause|close|withdraw)/$"]
    generate_requests(
        researcher.headers["Authorization"], "--exclude-method", "DELETE", "--exclude-path-regex", endings[1]
    )
    generate_requests(researcher.headers["Authorization"], *endings)
    generate_requests(researcher.headers["Authorization"], "--include-method", "DELETE")
    assert "Traceback" not in server.output
