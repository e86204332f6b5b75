"""The README's commands, as a newcomer would paste them, and the links of the manual."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.stack import Stack

ROOT = Path(__file__).parents[1]


class ReadmeStack(Stack):
    """Started by the README's own first command, in the default folder of a scratch home."""

    def launch(self):
        self.data_dir = self.home / ".local" / "share" / "memoranda"
        with self.log_file.open("ab") as log:
            command = ["bash", "-c", f"exec {blocks()[0].strip()} --port {self.port}"]
            self.supervisor = subprocess.Popen(command, cwd=ROOT, env=self.environment, stdout=log, stderr=log)


def blocks():
    return re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def test_the_quick_start(tmp_path):
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    stack = ReadmeStack(tmp_path, HOME=str(tmp_path), XDG_DATA_HOME="", XDG_CACHE_HOME=cache, no_proxy="127.0.0.1")
    stack.home = tmp_path
    stack.variables["PATH"] = f"{ROOT / '.venv' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    try:
        stack.start()
        for block in blocks()[1:]:
            printed = subprocess.check_output(["bash", "-ec", block], cwd=ROOT, env=stack.environment, text=True)
            assert "allergic to peanuts" in printed
    finally:
        stack.discard()


def test_every_link_leads_somewhere():
    pages = [
        *ROOT.glob("*.md"),
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("sdk/*/README.md"),
        ROOT / "examples" / "README.md",
    ]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
