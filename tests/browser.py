"""A real browser, for tests of what a page does."""

import contextlib
from dataclasses import dataclass, field

import needs


@dataclass
class Visit:
    """`requests` are the addresses asked for besides the page's own, and `complaints` are errors and dialogs."""

    page: object
    requests: list[str] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)


@contextlib.contextmanager
def visiting(path, width=1280, **settings):
    """Open a file in headless Chromium, with no network. `settings` are those of a Playwright page."""
    program = needs.program("chromium")
    needs.module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver, contextlib.closing(driver.chromium.launch(executable_path=program)) as browser:
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **settings)
        visit = Visit(page)
        page.on("request", lambda request: request.url == path.as_uri() or visit.requests.append(request.url))
        page.on("console", lambda message: visit.complaints.append(message.text))
        page.on("pageerror", lambda error: visit.complaints.append(str(error)))
        page.on("dialog", lambda dialog: (visit.complaints.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        yield visit
