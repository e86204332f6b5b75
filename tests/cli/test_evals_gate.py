"""`memoranda evals run`, against a running stack."""

import json
from xml.etree import ElementTree

import pytest


@pytest.fixture
def seats(ana):
    return ana.add("Prefers window seats")


@pytest.fixture
def run(cli):
    return lambda *arguments, **options: cli("evals", "run", "--user", "ana", *arguments, **options)


def test_every_format_gives_the_same_evaluation(run, saved, seats):
    cases = [{"query": "window seats", "expectedIds": [seats]}, {"query": "zzyzx", "abstain": True}]
    sheet = f"\ufeffOur cases;;\r\nQuery;Expected IDs;Abstain\r\nwindow seats;{seats.upper()};\r\n;;\r\nzzyzx;;TRUE\r\n"
    files = (
        saved("a.json", {"cases": cases}),
        saved("a.jsonl", "\n".join(map(json.dumps, cases))),
        saved("a.csv", sheet),
    )
    results = [json.loads(run(file, "--json").stdout) for file in files]
    assert len({result["manifest"]["comparableKey"] for result in results}) == 1
    assert results[0]["recallAtK"] == 1 and "1.000 to 1.000" in run(files[0]).stdout


def test_a_forbidden_hit_fails_and_the_junit_is_well_formed(run, ana, ben, saved, seats, tmp_path):
    safe = {"query": "seats", "expectedIds": [seats], "forbiddenIds": [ben.add("Prefers aisle seats")]}
    leaking = {"query": 'seats <&"]]>\x1b\uffff', "expectedIds": [seats], "forbiddenIds": [ana.add("Hates seats")]}
    ended = run(saved("a.json", [safe, leaking]), "--junit", tmp_path / "junit.xml", status=1)
    assert "forbidden memory" in ended.stderr and "\x1b\uffff" not in ended.output
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [len(case) for case in suite] == [0, 1] and suite.get("failures") == "1"


def test_an_unreachable_expected_id_fails(cli, saved, seats):
    file = saved("a.json", [{"query": "seats", "expectedIds": [seats]}])
    assert f"{seats} is unreachable" in cli("evals", "run", file, status=1).stderr


def test_a_baseline(run, ana, saved, seats, tmp_path):
    cases, baseline = saved("a.json", {"k": 1, "cases": [{"query": "window seats", "expected": seats}]}), tmp_path / "b"
    run(cases, "--output", baseline)
    run(cases, "--baseline", baseline)
    assert "comparableKey differs" in run(cases, "--baseline", baseline, "-k", 2, status=2).stderr
    run(cases, "--baseline", baseline, "--output", baseline, status=2)
    run(cases, "--baseline", saved("other.json", []), status=2)
    ana.put(f"/v1/memory/{seats}", content="Owns a tandem")
    ana.add("window seats")
    assert "recallAtK: regressed from 1.0000 to 0.0000" in run(cases, "--baseline", baseline, status=1).stderr
    run(cases, "--baseline", baseline, "--tolerance", 1)


def test_a_bad_case_is_named(run, saved, seats):
    misspelt = saved("a.csv", f"query,expected,forbiden\nseats,{seats},{seats}")
    assert "line 2: the column 'forbiden' is unknown" in run(misspelt, status=2).stderr
    assert "line 2: a case needs" in run(saved("a.csv", "query,expected\nseats,"), status=2).stderr
