"""The gateway's spans."""

from tests.support.residue import marker

TRACE = "0af7651916cd43dd8448eb211c80319c"


def test_spans_join_the_callers_trace_and_hold_none_of_its_text(own_gateway, app):
    gateway, secret = own_gateway({"OTEL_TRACES_EXPORTER": "console"}), marker()
    parent = {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01"}
    caller = gateway.serving(app.within(userId=secret))
    caller.get(f"/v1/runs/{secret}", 404, headers=parent)
    call = {"name": "add_memory", "arguments": {"content": secret}}
    reply = gateway.http.post(
        "/mcp",
        params=caller.scope,
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers=parent | {"Authorization": f"Bearer {caller.key}"},
    )
    assert reply.json()["result"]["structuredContent"]["content"] == secret
    gateway.process.terminate()
    spans = gateway.process.stdout.read().decode()
    assert '"GET /v1/runs/{runId}"' in spans and '"MCP add_memory"' in spans
    assert spans.count(TRACE) == 2
    assert secret not in spans and caller.key not in spans
