"""The settings page, the operations page and the chart name what the code has, and nothing else."""

import dataclasses
import re
from functools import cache
from importlib import import_module
from pkgutil import resolve_name

import msgspec

from memoranda_cli.main import COMMANDS
from memoranda_common import settings
from memoranda_memory.index.embedding.model_files import Model
from tests.chart.helm import CHART, ROOT

PACKAGES = [*ROOT.glob("[cg]*/memoranda_*"), *ROOT.glob("services/*/memoranda_*")]
STREAM = "MEMORANDA_CHANGES"


@cache
def sources():
    return {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_text()
        for package in PACKAGES
        for path in package.rglob("*.py")
    }


def in_sources(pattern):
    return {found for text in sources().values() for found in re.findall(pattern, text)}


@cache
def declared():
    """Each variable that a Struct or the embedder's model declares, with its defaults."""
    defaults = {}
    for name in in_sources(r"settings\.load\((?:settings\.)?(\w+)\)"):
        for module in (module for module, text in sources().items() if f"class {name}(msgspec.Struct" in text):
            for field in msgspec.structs.fields(getattr(import_module(module), name)):
                default = "required" if field.required else field.default
                defaults.setdefault(settings.variable(field.name), []).append(default)
    for field in dataclasses.fields(Model):
        defaults[settings.variable(f"embedder_{field.name}".removesuffix("_name"))] = [field.default]
    return defaults


def variables():
    commands = [resolve_name(place) for place, _ in COMMANDS.values()]
    of_options = {option.envvar for command in commands for option in command.params if option.envvar}
    return declared().keys() | of_options | in_sources(r'"(MEMORANDA_[A-Z_]+)"') - {STREAM}


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_the_settings_page_has_every_variable_and_its_default():
    rows = dict(re.findall(r"^\| `(MEMORANDA_\w+)` \|(.*?)\|", page("settings.md"), re.MULTILINE))
    assert rows.keys() == variables()
    for variable, defaults in declared().items():
        stated = re.findall(r"`(.*?)`", rows[variable]) or rows[variable].split()
        expected = {str(default) for default in defaults if default not in (None, "")}
        assert set(stated) == expected or (stated, expected) == (["required"], set()), variable


def test_the_chart_sets_only_variables_that_are_read():
    assert set(re.findall(r"MEMORANDA_[A-Z_]*[A-Z]\b", (CHART / "templates" / "_env.tpl").read_text())) <= variables()


def test_the_operations_page_has_every_metric():
    assert set(re.findall(r"^\| `(memoranda\.\S+)`", page("operations.md"), re.MULTILINE)) == in_sources(
        r'(?:gauge|create_histogram)\(\s*"(memoranda\.[\w.]+)"'
    )


def test_the_operations_page_says_what_to_do_about_every_alert():
    alerts = set(re.findall(r"alert: (\w+)", (CHART / "templates" / "alerts.yaml").read_text()))
    assert set(re.findall(r"^\| `(Memoranda\w+)`", page("operations.md"), re.MULTILINE)) == alerts
