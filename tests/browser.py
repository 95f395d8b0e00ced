"""Headless Chromium, for the tests of the page and the studio."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import harness
from playwright.sync_api import Locator, Page, expect, sync_playwright

PATIENCE = 1000 * harness.TIMEOUT
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium() -> Iterator[Page]:
    """One tab. An error in a script, or a breach of the page's policy, fails the tests that used it."""
    harness.require("chromium")
    expect.set_options(timeout=PATIENCE / 5)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE, timeout=PATIENCE)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(PATIENCE / 5)
        errors: list[str] = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.extend([message.text] * ("Security Policy" in message.text)))
        yield page
        browser.close()
    assert not errors


def choose(page: Page, function: str) -> Locator:
    """Clicks the function's first loop in the list, and gives the pane of details."""
    page.locator(".entry").filter(has=page.get_by_text(function, exact=True)).first.click()
    return page.locator("#details")


def line(page: Page, number: int) -> Locator:
    return page.locator(f'#source .line[data-line="{number}"]')
