"""The Python SDK, built and installed outside the checkout, passes its own tests against a live stack."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SDK = ROOT / "sdk" / "python"
UV = Path(sys.executable).with_name("uv")
BUILDER = "hatchling==1.33.0"


def run(*command, **options):
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert ended.returncode == 0, ended.stdout


def test_the_generated_files_are_fresh(tmp_path):
    package = SDK / "src" / "memoranda_sdk"
    copy = shutil.copytree(package, tmp_path / "memoranda_sdk")
    run(sys.executable, SDK / "generate.py", copy, cwd=ROOT)
    files = [file.relative_to(copy) for file in copy.rglob("*.py")]
    stale = [str(file) for file in files if (copy / file).read_text() != (package / file).read_text()]
    assert stale == [], "run `python sdk/python/generate.py`"


def test_the_installed_package(stack, tmp_path):
    (tmp_path / "builder.txt").write_text(BUILDER)
    run(UV, "build", "--wheel", SDK, "--out-dir", tmp_path, "--build-constraints", tmp_path / "builder.txt")
    (wheel,) = tmp_path.glob("*.whl")
    python = tmp_path / "venv" / "bin" / "python"
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    packages = (f"{wheel}[langgraph]", "langgraph", "pytest")
    run(UV, "pip", "install", "--python", python, "--constraints", ROOT / "requirements-dev.txt", *packages)
    shutil.copytree(SDK / "tests", tmp_path / "tests")
    shutil.copy(SDK / "README.md", tmp_path)
    variables = {"MEMORANDA_URL": stack.url, "MEMORANDA_API_KEY": stack.admin.key, "LANGSMITH_TRACING": "false"}
    run(python, "-m", "pytest", "-q", "--tb=short", "tests", cwd=tmp_path, env=os.environ | variables)
