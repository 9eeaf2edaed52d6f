"""A PostgreSQL, a Redis and an S3 server of the test's own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg

from tests.requirements import require_program
from tests.system.server import find_free_port, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, password="for tests", options=()):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self.programs = Path(require_program(*debian, "pg_ctl")).resolve().parent
        self.port, self.password, self.options = find_free_port(), password, options
        # It refuses to run as root, and so cannot use pytest's folders either.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="tercet-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        (self.folder / "password").write_text(self.password)
        self._run("initdb", "-D", "data", "-U", "tercet", "--pwfile=password", "-A", "password", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = " ".join([f"-p {self.port} -h 127.0.0.1 -k {self.folder}", *self.options])
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")

    def locate(self, database):
        return f"postgresql://tercet@127.0.0.1:{self.port}/{database}"

    def connect(self, database):
        return psycopg.connect(self.locate(database), password=self.password, autocommit=True)

    def create_database(self, template="template0", name=None):
        name = name or f"tercet_{uuid4().hex}"
        with self.connect("postgres") as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    def _run(self, program, *arguments):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self, options=("--save", "")):
        self.port, self.process = find_free_port(), None
        self.command = [require_program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), *options]
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=tempfile.gettempdir(), stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port))

    def crash(self):
        self.process.kill()
        self.process.wait()


class ObjectStore:
    """MinIO, which speaks S3."""

    keys = {"AWS_ACCESS_KEY_ID": "for-tests", "AWS_SECRET_ACCESS_KEY": "a secret for tests"}

    def __init__(self, folder):
        self.folder, self.port = folder, find_free_port()
        self.repository = f"s3:http://127.0.0.1:{self.port}/backups"

    def __enter__(self):
        user, password = self.keys.values()
        settings = {"ROOT_USER": user, "ROOT_PASSWORD": password, "BROWSER": "off", "UPDATE": "off"}
        environment = {f"MINIO_{name}": value for name, value in settings.items()} | {"HOME": str(self.folder.parent)}
        command = [require_program("minio"), "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder]
        self.process = subprocess.Popen(command, env=environment)
        wait_until(lambda: is_listening(self.port))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
