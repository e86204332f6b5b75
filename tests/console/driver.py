"""A browser tab on the console, driven by what a user sees."""

import re

from playwright.sync_api import expect


class Console:
    def __init__(self, page):
        self.page = page
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.errors = []
        self.requested = []
        self._tolerated = set()
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requested.append(request.url))

    def _logged(self, message):
        refusal = re.search(r"responded with a status of (\d+)", message.text)
        if message.type == "error" and not (refusal and int(refusal[1]) in self._tolerated):
            self.errors.append(message.text)

    def tolerate(self, *statuses):
        """The browser logs every refusal as an error, even one that the test provokes."""
        self._tolerated.update(statuses)

    def submit_key(self, caller):
        workspace = caller.scope.get("workspaceId")
        self.page.goto(f"/console?workspaceId={workspace}" if workspace else "/console")
        self.page.get_by_label("API key").fill(caller.key)
        self.page.keyboard.press("Enter")

    def sign_in(self, caller):
        self.submit_key(caller)
        expect(self.main.get_by_role("heading", name="Memories", exact=True)).to_be_visible()

    def open(self, path):
        """Show a page afresh, and wait for its content."""
        self.page.evaluate(
            """path => new Promise(done => {
                addEventListener("hashchange", done, {once: true});
                history.replaceState(null, "", "#");
                location.hash = path;
            })""",
            path,
        )
        self.settle()

    def view_as(self, user):
        self.page.get_by_label("View as user").fill(user)
        self.page.keyboard.press("Enter")
        self.settle()

    def settle(self):
        """Wait for the page's content. A click is lost if its target is replaced between press and release."""
        expect(self.main).to_have_attribute("aria-busy", "false")

    def click(self, name):
        self.settle()
        self.main.get_by_role("button", name=name, exact=True).first.click()

    def confirm(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()

    def shows(self, text):
        expect(self.main).to_contain_text(text)

    def lacks(self, text):
        expect(self.main).not_to_contain_text(text)
