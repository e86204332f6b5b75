"""The tables in the docs, against the protos."""

from pathlib import Path

from memoranda_common.errors import STATUSES
from memoranda_gateway.codec.comments import comment_on
from memoranda_gateway.mcp.tools import TOOLS
from memoranda_gateway.rest.routes import all_routes, route_of

DOCS = Path(__file__).parents[2] / "docs"
HEADING = "| Route | Method | Needs | Success |\n|---|---|---|---|\n"


def route_table():
    rows = []
    for route in sorted(all_routes(), key=lambda route: route.template):
        statuses = ", ".join(str(status) for status in (route.status, route.operation.alternate.status) if status)
        rows.append(f"| `{route.verb} {route.template}` | {route.rpc.method.name} | {route.needs} | {statuses} |\n")
    return "".join(rows)


def documented_table():
    return (DOCS / "api.md").read_text().partition(HEADING)[2].partition("\n\n")[0] + "\n"


def test_the_route_table_is_current():
    assert documented_table() == route_table(), "to rewrite it: python -m tests.gateway.test_docs"


def test_every_route_has_a_description():
    assert [route.template for route in all_routes() if not comment_on(route.rpc.method.full_name)] == []


def test_every_error_code_is_documented():
    page = (DOCS / "api.md").read_text()
    assert [code for code, statuses in STATUSES.items() if f"| {statuses.http} | `{code}` |" not in page] == []


def test_every_tool_is_documented_with_its_capability():
    rows = {row.split("`")[1]: row for row in (DOCS / "mcp.md").read_text().splitlines() if row.startswith("| `")}
    assert list(rows) == [tool.name for tool in TOOLS]
    assert all(f"| {route_of(tool.rpc).needs} |" in rows[tool.name] for tool in TOOLS)


if __name__ == "__main__":
    (DOCS / "api.md").write_text((DOCS / "api.md").read_text().replace(documented_table(), route_table()))
