"""An evaluation as tables for people, and as JUnit XML for CI."""

from xml.etree import ElementTree

from memoranda_cli.client.api import Json
from memoranda_cli.client.output import counted, print_table, printable, say
from memoranda_cli.evals.gate import METRICS, Check


def print_tables(result: Json, baseline: Json | None) -> None:
    cases = result["perCase"]
    say(f"{counted(len(cases), 'case')}, k = {result['manifest']['k']}, median {result['latencyMs']['p50']:.1f} ms\n")
    rows = []
    for metric in METRICS:
        if result[metric] is not None:
            bounds = result["intervals"].get(metric)
            interval = bounds and f"{bounds['low']:.3f} to {bounds['high']:.3f}"
            rows.append([metric, float(result[metric]), *([baseline[metric]] if baseline else []), interval])
    print_table(["metric", "value", *(["baseline"] if baseline else []), "95% interval"], rows)
    if flawed := [(number, flaw, case["query"]) for number, case in enumerate(cases, 1) if (flaw := _flaw(case))]:
        say()
        print_table(("case", "flaw", "query"), flawed)


def _flaw(case: Json) -> list[str]:
    recall = case["recall"]
    flaws = {
        "forbidden hit": case["forbiddenHits"],
        "stale hit": case["staleHits"],
        "did not abstain": recall is None and case["retrievedIds"],
        f"recall {recall or 0:.2f}": recall is not None and recall < 1,
    }
    return [flaw for flaw, applies in flaws.items() if applies]


def junit(checks: list[Check]) -> bytes:
    counts = {"tests": str(len(checks)), "failures": str(sum(bool(check.problems) for check in checks)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="memoranda evals")
    for check in checks:
        test = ElementTree.SubElement(suite, "testcase", classname=check.group, name=printable(check.name))
        if check.problems:
            ElementTree.SubElement(test, "failure", message="; ".join(check.problems))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
