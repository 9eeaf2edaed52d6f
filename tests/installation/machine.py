"""A fresh Debian or Ubuntu that boots its own systemd under systemd-nspawn, with a network of its own.

It shares this machine's kernel, so it runs at full speed. It takes its packages from where this machine does.
"""

import json
import os
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import yaml

from tests.requirements import require_program
from tests.system.server import find_free_port, wait_until

SUITE = os.environ.get("TERCET_TEST_SUITE", "bookworm")
IMAGES = Path(tempfile.gettempdir(), "tercet-images")
# As slirp4netns arranges them. The first is this machine's loopback.
HOST, NAME_SERVER, GUEST = "10.0.2.2", "10.0.2.3", "10.0.2.100"
# What a provider's image has.
PACKAGES = ["systemd-sysv", "dbus", "openssh-server", "sudo", "ca-certificates", "cloud-init"]


def build_image():
    """Return its folder. This takes some minutes, so later runs use the same image."""
    if (IMAGES / SUITE).exists():
        return IMAGES / SUITE
    shutil.rmtree(root := IMAGES / f"unfinished-{SUITE}", ignore_errors=True)
    root.mkdir(parents=True)
    if SUITE in ("bookworm", "trixie"):
        arguments = [SUITE, root]
    else:
        # Debian's debootstrap has no script under the names of recent Ubuntus, which all share this one.
        arguments = ["--components=main,universe", SUITE, root, os.environ["TERCET_TEST_MIRROR"], "gutsy"]
    subprocess.run([require_program("debootstrap"), *arguments], check=True)
    install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes", "--no-install-recommends"]
    subprocess.run(["chroot", root, "apt-get", "update"], check=True)
    subprocess.run(["chroot", root, *install, *PACKAGES], check=True)
    (root / "etc/resolv.conf").unlink()
    (root / "etc/resolv.conf").write_text(f"nameserver {NAME_SERVER}\n")
    # Otherwise cloud-init would look for a provider's metadata service.
    (root / "etc/cloud/cloud.cfg.d/99-test.cfg").write_text(
        "datasource_list: [NoCloud]\nnetwork: {config: disabled}\napt: {preserve_sources_list: true}\n"
    )
    return root.rename(IMAGES / SUITE)


class Machine:
    def __init__(self, folder):
        self.folder, self.process, self._stack = folder, None, ExitStack()
        self.root, self._name = folder / "root", f"tercet-{secrets.token_hex(4)}"
        self.ports = {port: find_free_port() for port in (22, 80, 443)}

    def __enter__(self):
        subprocess.run(["cp", "--archive", build_image(), self.root], check=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key"], check=True)
        subprocess.run(["ip", "netns", "add", self._name], check=True)
        self._stack.callback(subprocess.run, ["ip", "netns", "delete", self._name])
        control = self.folder / "network"
        options = ["--configure", "--mtu=65520", f"--api-socket={control}", "--netns-type=path"]
        network = subprocess.Popen([require_program("slirp4netns"), *options, f"/run/netns/{self._name}", "tap0"])
        self._stack.enter_context(network)
        self._stack.callback(network.kill)
        wait_until(control.exists)
        for inner, outer in self.ports.items():
            forward = {"proto": "tcp", "host_addr": "127.0.0.1", "host_port": outer, "guest_port": inner}
            with socket.socket(socket.AF_UNIX) as line:
                line.connect(str(control))
                line.sendall(json.dumps({"execute": "add_hostfwd", "arguments": forward}).encode())
                line.shutdown(socket.SHUT_WR)
                assert "return" in json.loads(line.recv(1_000))
        return self

    def __exit__(self, *_):
        with self._stack:
            self.crash()

    def rent(self, user_data="", *, files=(), roots=()):
        """Boot for the first time. The provider's part adds the login key, `files` and the trusted `roots`."""
        own = Path(ssl.get_default_verify_paths().cafile).read_text()
        provider = {
            "disable_root": False,
            "ssh_authorized_keys": [(self.folder / "key.pub").read_text()],
            "write_files": [
                *files,
                # Behind a proxy, package registries have certificates that only this machine trusts.
                {"path": "/etc/ssl/certs/ca-certificates.crt", "content": "\n".join([own, *roots])},
                {"path": "/usr/local/share/ca-certificates/test.crt", "content": "\n".join([own, *roots])},
                {"path": "/etc/pip.conf", "content": "[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n"},
            ],
        }
        (seed := self.root / "var/lib/cloud/seed/nocloud").mkdir(parents=True)
        (seed / "meta-data").write_text("instance-id: rented\nlocal-hostname: rented\n")
        (seed / "vendor-data").write_text("#cloud-config\n" + yaml.safe_dump(provider))
        (seed / "user-data").write_text(user_data or "#cloud-config\n{}\n")
        self.boot()
        self.run("until [ -e /var/lib/cloud/instance/boot-finished ]; do sleep 1; done")

    def boot(self):
        command = [require_program("systemd-nspawn"), "--boot", f"--directory={self.root}", f"--machine={self._name}"]
        command += ["--register=no", "--keep-unit", "--resolv-conf=off", "--link-journal=no", "--console=read-only"]
        with (self.folder / "console").open("a") as console:
            self.process = subprocess.Popen(
                [*command, f"--network-namespace-path=/run/netns/{self._name}"],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )
        wait_until(lambda: self.process.poll() is not None or self.run("true", check=False).returncode == 0)
        assert self.process.poll() is None, (self.folder / "console").read_text()

    def reboot(self):
        self.run("systemctl reboot", check=False)
        # With --keep-unit, systemd-nspawn leaves starting it again to us.
        self.process.wait(120)
        self.boot()

    def crash(self):
        """Kill every process at once. Unlike a power cut, this loses nothing that the kernel has yet to write."""
        if self.process and self.process.poll() is None:
            for init in psutil.Process(self.process.pid).children():
                init.kill()
            self.process.wait()

    def run(self, command, *, check=True):
        """As root. Errors are part of the output."""
        options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=ERROR", "ConnectTimeout=5"]
        ssh = ["ssh", "-F", "none", "-i", self.folder / "key", "-p", str(self.ports[22])]
        outcome = subprocess.run(
            [*ssh, *(f"-o{option}" for option in options), "-oBatchMode=yes", "root@127.0.0.1", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not (check and outcome.returncode), outcome.stdout
        return outcome
