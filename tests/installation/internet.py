"""What a rented server needs of the internet, on loopback: a certificate authority, and a repository to clone."""

import json
import shutil
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.certificates import write_certificate
from tests.installation.machine import GUEST, HOST
from tests.requirements import ROOT, require_program
from tests.system.server import find_free_port, wait_until
from tests.system.services import is_listening

DOMAIN = "tercet.example.org"


@contextmanager
def run_authority(folder, machine):
    """Pebble really asks the machine to prove its name. Yield what `Machine.rent` needs in order to use it."""
    acme, management, names, names_management = (f"127.0.0.1:{find_free_port()}" for _ in range(4))
    own = write_certificate(folder / "pebble.pem", HOST)
    config = {"listenAddress": acme, "managementListenAddress": management, "certificate": str(own)}
    config |= {"privateKey": str(own), "httpPort": machine.ports[80], "tlsPort": machine.ports[443]}
    (folder / "pebble.json").write_text(json.dumps({"pebble": config}))
    unused = ["-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6="]
    commands = [
        [require_program("pebble-challtestsrv"), f"-dns01={names}", f"-management={names_management}", *unused],
        [require_program("pebble"), "-config", folder / "pebble.json", "-dnsserver", names],
    ]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "pebble.log").open("w"))
        for command in commands:
            process = subprocess.Popen(command, stdout=log, stderr=log, env={"PEBBLE_VA_NOSLEEP": "1"})
            stack.enter_context(process)
            stack.callback(process.kill)
        wait_until(lambda: is_listening(int(management.partition(":")[2])))
        (trust := ssl.create_default_context(cafile=own)).check_hostname = False
        root = httpx.get(f"https://{management}/roots/0", verify=trust, trust_env=False).text
        directory = f"https://{acme.replace('127.0.0.1', HOST)}/dir"
        files = [
            {"path": "/etc/hosts", "content": f"{GUEST} {DOMAIN} rented\n", "append": True},
            {"path": "/etc/tercet/pebble.caddy", "content": f"tls {{\n\tissuer acme {directory}\n}}\n"},
        ]
        yield {"files": files, "roots": [root, own.read_text().partition("-----BEGIN PRIVATE")[0]]}


class Repository:
    """This checkout as it is now, with a history of its own."""

    def __init__(self, folder):
        self.folder = folder
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ".", ":!tests"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        self._git("init")
        self.commit({})
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.url = f"http://{HOST}:{self._server.server_port}/.git"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def commit(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self._git("add", "--all")
        self._git("-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "--message", "Change")
        self._git("repack", "-d")
        self._git("update-server-info")

    def _git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.folder, check=True, capture_output=True)
