"""Schemathesis against a real stack: no 500, and no reply that the OpenAPI document does not describe."""

import json
import os
import socket
from functools import cache

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from memoranda_common.rpc.validation import UUID_FORM
from memoranda_gateway import openapi
from memoranda_gateway.rest.routes import all_routes

EXAMPLES = int(os.environ.get("SCHEMATHESIS_EXAMPLES", 5))  # for each route, of valid and of invalid requests
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@cache
def schema():
    loaded = schemathesis.openapi.from_dict(json.loads(openapi.as_json()))
    loaded.config.generation.update(with_security_parameters=False)  # or many requests would stop at a 401
    return loaded


@pytest.fixture(scope="module")
def receiver():
    """The only address that a webhook is ever given."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"


def real_resource(stack, admin, collection, receiver):
    """Something for the path to name, since generated ids would only ever meet a 404."""
    ana = admin.within(userId="ana")
    match collection:
        case "memory":
            return ana.add("Ana sits by the window in Lisbon", type="message", runId="run", metadata={"a": [1]})
        case "runs":
            return admin.post("/v1/runs", goal="Book a flight")["runId"]
        case "workspaces":
            return admin.scope["workspaceId"]
        case "tenants":
            return stack.operator.post("/v1/tenants", name="spare")["id"]
        case "keys":
            return admin.post("/v1/keys", name="spare", capabilities=["read"])["id"]
        case "holds":
            return admin.post("/v1/holds")["id"]
        case "erasures":
            return ana.post("/v1/erasures")["id"]
        case "webhooks":
            return admin.post("/v1/webhooks", url=receiver)["id"]
    return None


def test_the_document_is_valid_and_is_the_one_served(stack):
    schema().validate()
    assert stack.http.get("/openapi.json").text == openapi.as_json()


@pytest.mark.parametrize("route", all_routes(), ids=lambda route: route.rpc.method.name)
def test_generated_requests_get_documented_replies(stack, receiver, route):
    admin = stack.new_tenant()
    admin.add("The office in Lisbon opens at nine")
    resource = real_resource(stack, admin, route.template.split("/")[2], receiver)
    key = admin.key if route.operation.needs else stack.operator.key
    session = requests.Session()
    session.trust_env = False

    def check(case):
        for name, value in (case.path_parameters or {}).items():
            if resource and (name != "id" or UUID_FORM.fullmatch(str(value))):
                case.path_parameters[name] = resource
        if isinstance(case.body, dict) and "url" in route.body.members:
            case.body["url"] = receiver
        if "workspaceId" in route.body.members and isinstance(case.body, dict):
            case.body |= admin.scope
        if "workspaceId" in route.query.members:
            case.query = (case.query or {}) | admin.scope
        reply = case.call(stack.url, session, {"Authorization": f"Bearer {key}"})
        case.validate_response(reply, checks=CHECKS)

    bounded = settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    operation = schema()[route.template][route.verb]
    with session:
        for mode in GenerationMode:
            bounded(given(operation.as_strategy(mode))(check))()
