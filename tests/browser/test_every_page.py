"""What every researcher's page must keep to. The pages are found from the routes, and the answers are simulated."""

import re

import pytest
from django.urls import URLResolver, reverse
from playwright.sync_api import expect

from crowd.analysis.execution import execute_run
from crowd.analysis.recovery import refresh_all_maps
from crowd.analysis.renewal import renew_results
from crowd.models import Run, User
from crowd.studies.accounts import make_reset_path, make_setup_path
from crowd.studies.lab import invite_colleague
from crowd.web import urls
from tests.analysis.conftest import _few_draws  # noqa: F401
from tests.browser.accessibility import list_violations
from tests.collection.test_questionnaire import QUESTIONS
from tests.people import Volunteer, judge_by_id, route

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
# The other rules depend on neither the colours nor the width.
RULES_OF_APPEARANCE = [
    "color-contrast",
    "link-in-text-block",
    "scrollable-region-focusable",
    "button-name",
    "link-name",
]
OPERATORS_WORDS = re.compile(r"pip install|\bseed\b|\brun \d+|\s--[a-z]+", re.IGNORECASE)

# The annotators' pages have tests of their own, and the others lead to a file or to another page.
NOT_PAGES = {"task", "preview", "map-file", "download", "run", "run-state", "export-table", "export-figure"}
NOT_PAGES |= {"challenge", "backup", "picture"}
# These need a study on Prolific, and `test_prolific` checks them.
ON_PROLIFIC = {"pay"}
# These need a link, or someone who is not logged in.
BEFORE_LOGIN = {"login", "reset", "setup", "invitation", "password_reset_confirm"}
DOCUMENTS = {"help", "api:docs"}
FOR_OPERATORS = {"status", "advanced", "runs", *DOCUMENTS}


def list_routes(patterns=urls.urlpatterns):
    """Each route's name, with the names of its arguments."""
    routes = {}
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            routes |= list_routes(pattern.url_patterns)
        elif pattern.name:
            routes.setdefault(pattern.name, list(pattern.pattern.converters))
    return routes


def find_pages(client, arguments):
    """The addresses that show a page, and the names of the routes that take only forms or give files."""
    pages, others = {}, set()
    for name, needed in list_routes().items():
        if name in NOT_PAGES | BEFORE_LOGIN or not set(needed) <= set(arguments):
            continue
        address = reverse(name, kwargs={key: arguments[key] for key in needed})
        reply = client.get(address)
        assert reply.status_code in (200, 302, 404, 405), address
        if reply.status_code == 200 and reply["Content-Type"].startswith("text/html"):
            pages[name] = address
        elif reply.status_code in (200, 405):
            others.add(name)
    return pages, others


def list_faults(page, name, address):
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="light")
    page.goto(address)
    expect(page.locator(".explorer:not([data-shown]):visible")).to_have_count(0)
    expect(page.locator("#api:not(:has(.opblock))")).to_have_count(0)
    expect(page.locator("h1").first).to_be_visible()
    faults = []
    height = page.evaluate("document.fonts.ready.then(() => document.documentElement.scrollHeight)")
    if height > 2 * LAPTOP["height"] and name not in DOCUMENTS:
        faults.append(f"{height} px tall")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    if name not in FOR_OPERATORS:
        words = OPERATORS_WORDS.findall(page.locator("main").inner_text())
        # A methods text does name its seed.
        faults += [word for word in words if (name, word) != ("export", "seed")]
    faults += list_violations(page)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    faults += list_violations(page, only=RULES_OF_APPEARANCE)
    if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
        faults.append(f"{width} px wide")
    return [(address, fault) for fault in faults]


def check_pages(page, pages):
    faults = [fault for name, address in pages.items() for fault in list_faults(page, name, address)]
    assert not faults, "\n".join(map(str, faults))


def work_off_queue():
    while run := Run.objects.filter(status="queued").order_by("id").first():
        execute_run(run.pk, "worker")


@pytest.fixture
def finished(researcher):
    """A closed study that uses most of what a study can have, with its results."""
    study = researcher.launch(
        8,
        calibrated=True,
        title="Guitars, lutes and other plucked instruments of the eighteenth century",
        conditions=[{"name": "shape"}, {"name": "colour"}],
        questionnaire=QUESTIONS,
        panel="prolific",
        exits={"completed": "C0DE"},
        n_queries=40,
        answers_per_query=5,
        n_shared_queries=10,
        trials_per_annotator=40,
    )
    for number in range(10):
        Volunteer(study, external_id=f"p{number}").calibrate().finish(judge_by_id)
    table = "name,x\n" + "".join(f"{number}.png,{number}\n" for number in range(8))
    for tail in ("labels/", "models/"):
        assert researcher.send_table(study, tail, table).status_code < 300
    assert researcher.post(route(study, "close/")).status_code == 200
    refresh_all_maps()
    work_off_queue()
    study.refresh_from_db()
    renew_results(study=study)
    # The pages open on the first condition.
    study.runs.filter(status="queued", condition__name="colour").delete()
    work_off_queue()
    researcher.carry_out(study, "models", condition="shape")
    researcher.share(study, "viewer")
    return study


@pytest.mark.usefixtures("_few_draws")
def test_the_pages_after_logging_in(dashboard, researcher, site, finished):
    User.objects.filter(pk=researcher.user.pk).update(is_superuser=True)
    draft, imported = researcher.draft(6), researcher.import_table("target,closer,farther\na,b,c")
    arguments = {"account_id": researcher.user.pk, "number": 1, "run_id": finished.runs.latest("id").pk}
    pages, others = find_pages(site, arguments | {"slug": finished.slug})
    of_draft, _ = find_pages(site, {"slug": draft.slug})
    of_import, _ = find_pages(site, {"slug": imported.slug})
    returning = researcher.launch(sessions=[{"name": "before"}, {"name": "after"}], trials_per_annotator=1)
    Volunteer(returning).finish()
    pages["due"] = reverse("due", args=[returning.slug])
    assert {*pages, *of_draft, *others, *NOT_PAGES, *BEFORE_LOGIN, *ON_PROLIFIC} == set(list_routes())

    check_pages(dashboard, pages | {"api:docs": reverse("api:docs")})
    # Most of Design looks the same before the launch.
    steps = {"items", "calibration", "launch", "import", "settings", "conditions", "questionnaire", "panel"}
    check_pages(dashboard, {name: of_draft[name] for name in of_draft if name in steps or name not in pages})
    check_pages(dashboard, {name: of_import[name] for name in ("items", "results", "annotators", "export")})


def test_the_pages_before_logging_in(open_page, researcher):
    invitation = invite_colleague(study=researcher.draft(), role="editor")
    pages = {
        "login": reverse("login"),
        "reset": reverse("reset"),
        "invitation": reverse("invitation", args=[invitation.key]),
        "password_reset_confirm": make_reset_path(researcher.user),
        "used link": reverse("setup", args=["used"]),
        "not found": "/nowhere/",
    }
    check_pages(open_page(), pages)


def test_the_page_for_the_first_account(open_page):
    check_pages(open_page(), {"setup": make_setup_path()})
