import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.driver import Console
from tests.support.servers import tool

# Chromium would otherwise call its maker's servers.
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=60_000)


# Playwright keeps an event loop running in this thread, so it must end before other folders' tests begin.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"), args=OFFLINE)


@pytest.fixture
def signed_out(browser, stack):
    """A new tab. The test fails if the browser logs an error or asks another origin for anything."""
    with browser.new_context(base_url=stack.url) as context:
        context.set_default_timeout(60_000)
        tab = Console(context.new_page())
        yield tab
    assert tab.errors == []
    assert [url for url in tab.requested if not url.startswith(f"{stack.url}/")] == []


@pytest.fixture
def console(signed_out, admin):
    signed_out.sign_in(admin)
    return signed_out
