import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.task_page import TaskPage
from tests.requirements import require_program
from tests.system.conftest import find_template, make_server, postgres  # noqa: F401

# After a slow reply, as on a busy machine, a live page pauses for up to a minute.
expect.set_options(timeout=75_000)


@pytest.fixture(scope="package")
def browser():
    # The shell has the same engine, and does not draw a browser window for each test.
    program = require_program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop in this thread, which Django mistakes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def open_page(browser, live_server):
    contexts, faults = [], []

    def open_one(width=1440, height=800, **options):
        context = browser.new_context(base_url=live_server.url, viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        # Nobody types these addresses, so a refusal means that a script built a wrong one.
        context.on("response", lambda r: (r.request.method, r.status) == ("GET", 400) and faults.append(r.url))
        return context.new_page()

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def open_task(open_page):
    return lambda study, **options: TaskPage(open_page(**options), study)


@pytest.fixture
def dashboard(open_page, researcher):
    page = open_page()
    page.goto("/")
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="Studies")).to_be_visible()
    return page
