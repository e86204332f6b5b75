"""The TypeScript SDK, packed and installed outside the checkout, passes its own tests against a live stack."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from memoranda_gateway import openapi
from tests.support.servers import tool

SDK = Path(__file__).parents[2] / "sdk" / "typescript"
QUIET = ("--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts")


def run(folder, *command, given="", **variables):
    path = os.pathsep.join([str(Path(tool("node")).resolve().parent), os.environ["PATH"]])
    environment = os.environ | variables | {"PATH": path}
    ended = subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript") / "sdk"
    shutil.copytree(SDK, folder, ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    run(folder, "npm", "ci", *QUIET)
    return folder


@pytest.fixture(scope="module")
def project(source, tmp_path_factory):
    """A user's project, which holds the SDK's tests and the README's code, compiled strictly."""
    folder = shutil.copytree(SDK / "tests", tmp_path_factory.mktemp("user") / "project")
    locked = json.loads((SDK / "package-lock.json").read_text())["packages"]
    versions = {
        path.removeprefix("node_modules/"): package["version"]
        for path, package in locked.items()
        if path and not package.get("dev")
    }
    (folder / "package.json").write_text(json.dumps({"type": "module", "overrides": versions}))
    (folder / "readme.ts").write_text("\n".join(re.findall(r"```ts\n(.*?)```", (SDK / "README.md").read_text(), re.S)))
    run(source, "npm", "pack", "--pack-destination", folder)
    run(folder, "npm", "install", *QUIET, *folder.glob("*.tgz"))
    modules = source / "node_modules"
    run(folder, modules / ".bin" / "tsc", "--typeRoots", modules / "@types")
    return folder


def test_the_generated_files_are_fresh(source):
    run(source, "node", "generate.mjs", given=openapi.as_json())
    files = [file.relative_to(source) for file in (source / "src" / "generated").iterdir()]
    stale = [file.name for file in files if (source / file).read_text() != (SDK / file).read_text()]
    assert stale == [], "run `npm ci && npm run generate` in sdk/typescript"


def test_the_installed_package(stack, project):
    variables = {"MEMORANDA_URL": stack.url, "MEMORANDA_API_KEY": stack.admin.key, "MEMORANDA_WORKSPACE_ID": ""}
    report = run(project, "node", "--test", "--test-reporter=tap", *project.glob("dist/*.test.js"), **variables)
    assert re.search(r"^# pass [1-9]", report, re.M)


def test_the_readme(stack, admin, project):
    variables = {"MEMORANDA_API_KEY": admin.key, "MEMORANDA_WORKSPACE_ID": admin.scope["workspaceId"]}
    printed = run(project, "node", "dist/readme.js", MEMORANDA_URL=stack.url, FORCE_COLOR="0", **variables).splitlines()
    assert printed == ["Ana is allergic to peanuts", "ADD", "deleted", "2", "Stand-up is at ten", "delete", "1"]
