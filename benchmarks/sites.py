"""An installation of this checkout or of an earlier commit, used from outside as a researcher's script would.

It is on SQLite, or in a database of its own on the PostgreSQL server that TERCET_DATABASE_URL names.
"""

import io
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np
import psycopg
from PIL import Image

from benchmarks.inputs import ROOT

DATABASE_URL = os.environ.get("TERCET_DATABASE_URL")
DATABASE_NAME = "PostgreSQL" if DATABASE_URL else "SQLite"


class Site:
    def __init__(self, code: Path, environment: dict[str, str]) -> None:
        self.code, self.environment = code, environment
        self.port = 0
        self.api = httpx.Client(timeout=900, trust_env=False)

    def run(self, *arguments: str) -> str:
        """Python, with the site's code and data."""
        return subprocess.check_output([sys.executable, *arguments], cwd=self.code, env=self.environment, text=True)

    @contextmanager
    def serve(self, *arguments: str) -> Iterator[None]:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.api.base_url = httpx.URL(f"http://127.0.0.1:{self.port}/api/v1/")
        command = [sys.executable, "manage.py", "serve", "--port", str(self.port), *arguments]
        with subprocess.Popen(
            command, cwd=self.code, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                assert any("Ctrl-C" in line for line in server.stdout), "the server did not start"
                yield
            finally:
                server.terminate()

    def post(self, route: str, **arguments: Any) -> Any:
        return self.api.post(route, **arguments).raise_for_status().json()

    def draft(self, n_items: int, side: int = 32, **fields: Any) -> str:
        """Return the slug. The images are noise, so that a side of 290 pixels gives about 80 kB."""
        slug, rng = self.post("studies/", json={"title": "Simulated", **fields})["slug"], np.random.default_rng(0)
        files = []
        for number in range(n_items):
            Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save(file := io.BytesIO(), "JPEG")
            files.append(("files", (f"{number}.jpg", file.getvalue())))
        if files:
            self.post(f"studies/{slug}/items/", files=files)
        return slug

    def launch(self, slug: str, *, calibrates: bool) -> str:
        if not calibrates:
            self.api.put(f"studies/{slug}/calibration/", json=[]).raise_for_status()
        return self.post(f"studies/{slug}/launch/")["slug"]

    def fill(self, n_queries: int, times: int) -> str:
        """Make a study of 200 items in which each query has this many simulated answers, and return its slug."""
        script = f"""
import sys, django
django.setup()
sys.modules["benchmarks.installation"] = sys  # It would set up another data folder.
from benchmarks.large_studies import answer_every_query, launch_study
answer_every_query(study := launch_study(200, n_queries={n_queries}, answers_per_query={times}), {times})
print(study.slug)"""
        return self.run("-c", script).strip()

    def count_answers(self, slug: str) -> int:
        return self.api.get(f"studies/{slug}/answers.csv").content.count(b"\n") - 1


@contextmanager
def install(commit: str = "") -> Iterator[Site]:
    """Install a commit, or the checkout in a folder; by default this one. It has one researcher, called benchmark."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tercet-benchmark-")))
        code = Path(commit).absolute() if commit else ROOT
        if not code.is_dir():
            code = folder / "code"
            _check_out(commit, code)
        environment = os.environ | {"TERCET_DATA_DIR": str(folder / "data"), "PYTHONPATH": str(code)}
        environment["DJANGO_SETTINGS_MODULE"] = "crowd.site.settings"
        # An installed Tercet does not compile its sources at every start.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if DATABASE_URL:
            environment["TERCET_DATABASE_URL"] = stack.enter_context(_create_database(DATABASE_URL))
        site = Site(code, environment)
        site.run("manage.py", "migrate")
        site.run("manage.py", "createsuperuser", "--noinput", "--username", "benchmark", "--email", "")
        site.api.headers["Authorization"] = f"Token {site.run('manage.py', 'token', 'benchmark').strip()}"
        yield site


def _check_out(commit: str, folder: Path) -> None:
    """With the packages that it needs and this checkout no longer does."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    then, now = (
        {line.partition("==")[0]: line for line in (root / "constraints.txt").read_text().split("\n")}
        for root in (folder, ROOT)
    )
    if dropped := [line for name, line in then.items() if name not in now and "==" in line]:
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", folder, *dropped], check=True
        )


@contextmanager
def _create_database(server: str) -> Iterator[str]:
    name = f"tercet_benchmark_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
