"""docs/online.md, followed on a fresh system with the stand-in for Prolific. Run it with `make test-install`."""

import json
import re
import shlex
import socket
import ssl
import time
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect, sync_playwright

from tests.browser.drag_and_drop import drop
from tests.browser.task_page import TaskPage
from tests.files import draw
from tests.installation.internet import DOMAIN, Repository, run_authority
from tests.installation.machine import HOST, Machine
from tests.mailbox import Mailbox
from tests.prolific.stand_in import TOKEN, Prolific
from tests.requirements import ROOT, require_program
from tests.system.server import find_free_port, wait_until
from tests.system.services import ObjectStore

EXAMPLE_REPOSITORY = "https://git.example.org/tercet.git"
PASSWORD = "a long password"
COUNT_ANSWERS = "tercet shell --no-imports -c 'from crowd.models import Answer; print(Answer.objects.count())'"
MIGRATION = """from django.db import migrations
class Migration(migrations.Migration):
    atomic = False
    dependencies = [("crowd", "{last}")]
    operations = [migrations.RunSQL(statement) for statement in {statements}]
"""


@pytest.fixture
def world(tmp_path):
    expect.set_options(timeout=90_000)
    with ExitStack() as stack:
        machine = stack.enter_context(Machine(tmp_path))
        provider = stack.enter_context(run_authority(tmp_path, machine))
        repository = stack.enter_context(Repository(tmp_path / "repository"))
        rules = f"--host-resolver-rules=MAP {DOMAIN} 127.0.0.1:{machine.ports[443]}, MAP * ~NOTFOUND"
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=require_program("chromium-headless-shell"), args=[rules])
        # The browser cannot be given Pebble's root, so `assert_certificate` checks the chain.
        context = browser.new_context(base_url=f"https://{DOMAIN}", ignore_https_errors=True)
        yield SimpleNamespace(
            machine=machine, provider=provider, repository=repository, context=context, folder=tmp_path, stack=stack
        )


def read_commands(heading):
    """The first block of commands under that heading of the page."""
    section = (ROOT / "docs" / "online.md").read_text().partition(f"{heading}\n")[2]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()


def follow(world, heading, check=True):
    started = time.monotonic()
    commands = [command.replace(EXAMPLE_REPOSITORY, world.repository.url) for command in read_commands(heading)]
    outcome = world.machine.run(" && ".join(commands), check=check)
    print(f"\n{outcome.stdout[-2_000:]}\n{heading}: {len(commands)} commands, {time.monotonic() - started:.0f} s")
    return outcome


def assert_certificate(world):
    trust = ssl.create_default_context(cadata=world.provider["roots"][0])
    line = socket.create_connection(("127.0.0.1", world.machine.ports[443]))
    with trust.wrap_socket(line, server_hostname=DOMAIN) as secure:
        return secure.getpeercert()["serialNumber"]


def make_first_account(world, output):
    page = world.context.new_page()
    headers = page.goto(re.search(r"https://\S+/setup/\S+", output)[0]).headers
    assert ("strict-transport-security" in headers, "alt-svc" in headers) == (True, False)
    page.get_by_label("Username").fill("first")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()
    return page


def add_settings(world, **settings):
    lines = "".join(f"{name}='{value}'\n" for name, value in settings.items()).replace("127.0.0.1", HOST)
    world.machine.run(f"cat >> /etc/tercet/settings << 'END'\n{lines}END\nsystemctl restart tercet")
    wait_until(lambda: "OK      Workers" in world.machine.run("tercet doctor", check=False).stdout)


def put_study_on_prolific(world, page):
    page.goto("/account/")
    page.get_by_label("Email").fill("first@lab.example")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Prolific token").fill(TOKEN)
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("Connected as")).to_be_visible()
    (folder := world.folder / "lutes").mkdir()
    for number in range(6):
        (folder / f"{number}.png").write_bytes(draw(number))
    page.goto("/new/")
    page.get_by_label("Title").fill("Lutes")
    page.get_by_text("Wording and length").click()
    page.get_by_label("Number of queries").fill("8")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/images/")
    drop(page, folder)
    expect(page.get_by_role("heading", name="6 images")).to_be_visible()
    page.get_by_role("link", name="Next: calibration").click()
    page.get_by_role("link", name="Next: launch").click()
    page.get_by_role("button", name="Recruit on Prolific").click()
    expect(page.get_by_text("The server is ready for paid annotators")).to_be_visible()
    page.get_by_role("button", name="Launch study").click()
    page.get_by_role("link", name="Create the draft on Prolific").click()
    page.get_by_role("button", name="Create the draft").click()
    expect(page.get_by_role("link", name="Publish on Prolific")).to_be_visible()


def take_part(world, prolific, interruption=None):
    """Return the participant's id and their number of answers."""
    participant, link = prolific.send()
    task = TaskPage(world.context.browser.new_page(ignore_https_errors=True), None)
    task.page.goto(link)
    task.page.get_by_role("button", name="I agree").click()
    task.wait_for_trial(1)
    n_trials = int(re.findall(r"\d+", task.page.locator("#count").inner_text())[1])
    for number in range(1, n_trials + 1):
        task.wait_for_trial(number)
        target, _, right = (image.get_attribute("src") for image in task.page.locator(".tile img").all())
        task.answer(number, 5 if right == target else -3)
        if interruption and number == 3:
            interruption()
    way_back = task.page.locator("a[href*='submissions/complete']").get_attribute("href", timeout=120_000)
    prolific.submit(participant, parse_qs(urlsplit(way_back).query)["cc"][0])
    task.page.close()
    return participant, n_trials


def write_migration(world, *statements):
    last = max(ROOT.glob("crowd/migrations/0*.py")).stem
    world.repository.commit({"crowd/migrations/9000_next.py": MIGRATION.format(last=last, statements=statements)})


def test_from_no_server_to_paid_participants(world):
    machine, stack, mailbox, mail_port = world.machine, world.stack, Mailbox(), find_free_port()
    prolific, store = stack.enter_context(Prolific()), stack.enter_context(ObjectStore(world.folder / "store"))
    (mail := Controller(mailbox, "127.0.0.1", mail_port, server_hostname="localhost")).start()
    stack.callback(mail.stop)
    machine.rent(**world.provider)

    page = make_first_account(world, follow(world, "Install Tercet").stdout)
    certificate = assert_certificate(world)
    assert set(machine.run("ps -e -o user=,unit= | grep tercet.service").stdout.split()) == {"tercet", "tercet.service"}
    offsite = {"TERCET_OFFSITE_REPOSITORY": store.repository, "TERCET_OFFSITE_PASSWORD": PASSWORD, **store.keys}
    add_settings(world, TERCET_PROLIFIC_URL=prolific.url, TERCET_EMAIL_URL=f"smtp://{HOST}:{mail_port}", **offsite)
    started = time.monotonic()
    put_study_on_prolific(world, page)
    prolific.publish()
    people = [take_part(world, prolific)]
    print(f"From the token to the first participant's code: {time.monotonic() - started:.0f} s")

    def wait_for_site():
        wait_until(lambda: machine.run("tercet doctor", check=False).returncode == 0, seconds=300)

    def reboot():
        machine.reboot()
        wait_for_site()

    def crash():
        machine.crash()
        machine.boot()
        wait_for_site()

    def fail_to_upgrade():
        release = machine.run("readlink /opt/tercet/current").stdout
        write_migration(world, "DELETE FROM crowd_answer", "SELECT nothing FROM nowhere")
        outcome = follow(world, "Later", check=False)
        assert (outcome.returncode, "from before is running again" in outcome.stdout) == (1, True)
        assert machine.run("ls -d /opt/tercet/releases/*").stdout == release

    def upgrade():
        write_migration(world, "CREATE TABLE crowd_next (id integer)")
        follow(world, "Later")
        assert "[X] 9000_next" in machine.run("tercet showmigrations crowd").stdout

    # Each happens while someone is in the middle of their session.
    people += [take_part(world, prolific, event) for event in (reboot, crash, fail_to_upgrade, upgrade)]
    n_answers = sum(n_trials for _, n_trials in people)
    assert (int(machine.run(COUNT_ANSWERS).stdout), assert_certificate(world)) == (n_answers, certificate)

    page.reload()
    expect(page.get_by_role("heading", name="Recruiting is paused")).to_be_visible()
    wait_until(lambda: any("is full" in message["Subject"] for _, message in mailbox.messages))
    page.get_by_role("link", name="Progress").click()
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Payment").click()
    page.get_by_label("Bonus per approved annotator").fill("0.25")
    page.get_by_role("button", name="Review the payment").click()
    page.get_by_role("button", name="Pay GBP").dblclick()
    expect(page.locator("[data-live=payouts]")).to_contain_text("approved 5 people, and bonuses of GBP 1.25 are paid")
    assert prolific.rewards == {participant: prolific.study["reward"] for participant, _ in people}
    assert prolific.bonuses == {participant: 25 for participant, _ in people}
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.locator(".explorer[data-shown]")).to_be_visible()

    wait_until(lambda: "has an encrypted copy" in machine.run("tercet doctor").stdout)
    page.goto("/status/")
    with page.expect_download() as download:
        page.locator(".backups a").first.click()
    assert download.value.path().read_bytes().startswith(b"PK")
    machine.run(
        "systemctl stop tercet && rm -r /var/lib/tercet/* && tercet restore --offsite && systemctl start tercet"
    )
    wait_for_site()
    assert int(machine.run(COUNT_ANSWERS).stdout) == n_answers
    log = machine.run("journalctl --no-pager").stdout
    assert [secret for secret in [TOKEN, PASSWORD, *dict(people)] if secret in log] == []


def test_the_cloud_init_file_does_the_same_and_a_release_that_cannot_start_is_taken_back(world):
    user_data = (ROOT / "deploy" / "cloud-init.yaml").read_text().replace(EXAMPLE_REPOSITORY, world.repository.url)
    started, machine = time.monotonic(), world.machine
    machine.rent(user_data, **world.provider)
    print(f"\nFrom the first boot to HTTPS: {time.monotonic() - started:.0f} s")
    page = make_first_account(world, machine.run("tercet doctor").stdout)
    assert_certificate(world)
    machine.run("cloud-init schema --config-file tercet/deploy/cloud-init.yaml")
    assert "Name the server's domain" in machine.run("tercet/deploy/install 'no; domain'", check=False).stdout

    world.repository.commit({"crowd/api/front.py": "raise SystemExit(1)\n"})
    assert "from before is running again" in follow(world, "Later", check=False).stdout
    page.reload()
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()

    # The connection drops in the middle of a migration that has done harm and would never end.
    endless = "CREATE TABLE t AS WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    write_migration(world, "DELETE FROM django_session", endless)
    machine.run("git -C tercet pull && (setsid tercet/deploy/install > log 2>&1 & echo $! > pid)")
    wait_until(lambda: machine.run("pgrep -u tercet -f 'tercet migrate'", check=False).returncode == 0, seconds=600)
    assert "Another installation is under way" in machine.run("tercet/deploy/install", check=False).stdout
    sessions = "from django.contrib.sessions.models import Session; print(Session.objects.count())"
    wait_until(lambda: machine.run(f"tercet shell --no-imports -c '{sessions}'").stdout == "0\n")
    machine.run("kill -HUP -- -$(cat pid)")
    wait_until(lambda: "from before is running again" in machine.run("cat log").stdout)
    page.reload()
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()


def test_the_dockerfiles_steps_give_a_site_on_the_platforms_port_and_volume(world):
    """No Docker engine runs here, so the fresh system stands in for the base image."""
    machine, text = world.machine, (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    steps = [line.split(" ", 1) for line in text.splitlines() if line[:1].isupper()]
    variables = " ".join(value for name, value in steps if name in ("ARG", "ENV"))
    sent = " ".join(name[1:] for name in (ROOT / ".dockerignore").read_text().split() if name.startswith("!"))
    machine.rent(**world.provider)
    machine.run("userdel $(id -un 1000); apt-get update && apt-get install --yes git python3-venv python-is-python3")
    machine.run(
        f"git clone {world.repository.url} clone && mkdir /source && cd clone && cp -r --parents {sent} /source"
    )
    for name, command in steps:
        if name == "RUN":
            machine.run(f"export {variables} && {command}")
    platform = f"export {variables} PORT=10000 TERCET_PUBLIC_URL=https://{DOMAIN} && cd {dict(steps)['WORKDIR']}"
    # A platform's volume belongs to root.
    machine.run("chown root: /data")
    start = shlex.join(json.loads(dict(steps)["CMD"]))
    machine.run(f"{platform} && (setsid {start} > /root/log 2>&1 & echo $! > /root/pid)")
    wait_until(lambda: f"https://{DOMAIN}/setup/" in machine.run("cat log").stdout)
    machine.run("""python -c 'import urllib.request as r; r.urlopen("http://127.0.0.1:10000/login/")'""")
    assert "OK      Database" in machine.run(f"{platform} && tercet doctor", check=False).stdout
    assert machine.run("find /data ! -user tercet").stdout == ""
    machine.run("kill $(cat pid)")
    wait_until(lambda: machine.run("pgrep -u tercet", check=False).returncode == 1)
