"""A scenario through each interface. Each returns its times in ms, or none if it has no such call."""

import json
import re
import site
import subprocess
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

import grpc
from google.protobuf import json_format, message_factory

from benchmarks.growth import milliseconds
from benchmarks.interfaces.scenarios import Fields, Scenario
from memoranda_gateway.mcp.tools import TOOLS
from memoranda_gateway.rest.routes import route_of
from tests.support.caller import Caller
from tests.support.stack import Stack

SDKS = Path(__file__).parents[2] / "sdk"
COMMANDS = {"get", "search", "context", "add", "update", "explain", "delete"}
COMMAND_SAMPLES = 3
_TYPESCRIPT = """
import { json } from "node:stream/consumers";
import { Memoranda } from "./dist/index.js";
const { options, method, calls } = await json(process.stdin);
const client = new Memoranda(options);
await client.getProfile().next();
for (const values of calls) {
  const started = performance.now();
  await client[method](...values);
  console.log(performance.now() - started);
}"""


class Clients:
    def __init__(self, stack: Stack, user: Caller) -> None:
        self._stack, self._user = stack, user
        self._channels = {name: grpc.insecure_channel(address) for name, address in stack.credentials["grpc"].items()}
        site.addsitedir(str(SDKS / "python" / "src"))
        scope = {"workspace_id": user.scope["workspaceId"], "user_id": user.scope["userId"]}
        self._sdk = import_module("memoranda_sdk").Memoranda(stack.url, user.key, **scope)
        for command in (["ci", "--ignore-scripts"], ["run", "prepack"]):
            subprocess.run(["npm", "--silent", *command], cwd=SDKS / "typescript", check=True)

    def all(self) -> dict[str, Callable[[Scenario], list[float]]]:
        return {
            "REST": self._rest,
            "gRPC": self._grpc,
            "MCP": self._mcp,
            "Python": self._python,
            "TypeScript": self._typescript,
            "CLI": self._command_line,
        }

    def _rest(self, scenario: Scenario) -> list[float]:
        route = route_of(scenario.rpc)

        def send(fields: Fields) -> None:
            path = re.sub(r"\{(\w+)\}", lambda found: fields.pop(found[1]), route.template)
            self._user.call(route.verb, path, **fields)

        return _timed(send, _requests(scenario))

    def _grpc(self, scenario: Scenario) -> list[float]:
        rpc = route_of(scenario.rpc).rpc
        request_type, reply_type = map(message_factory.GetMessageClass, (rpc.method.input_type, rpc.method.output_type))
        path = f"/{rpc.method.containing_service.full_name}/{scenario.rpc}"
        stub = self._channels[rpc.service].unary_unary(path, request_type.SerializeToString, reply_type.FromString)
        metadata = (("authorization", f"Bearer {self._user.key}"),)
        requests = [json_format.ParseDict(f | {"scope": self._user.scope}, request_type()) for f in _requests(scenario)]
        return [milliseconds(lambda request: stub(request, metadata=metadata), request) for request in requests]

    def _mcp(self, scenario: Scenario) -> list[float]:
        tool = next((tool.name for tool in TOOLS if tool.rpc == scenario.rpc), None)
        headers = {"Authorization": f"Bearer {self._user.key}", "Accept": "application/json, text/event-stream"}

        def send(fields: Fields) -> None:
            arguments = {"memoryId" if name == "id" else name: value for name, value in fields.items()}
            message = {
                "jsonrpc": "2.0",
                "id": 1,
                "method": "tools/call",
                "params": {"name": tool, "arguments": arguments},
            }
            result = self._stack.http.post("/mcp", params=self._user.scope, headers=headers, json=message).json()[
                "result"
            ]
            assert not result.get("isError"), result

        return _timed(send, _requests(scenario)) if tool else []

    def _python(self, scenario: Scenario) -> list[float]:
        return _timed(lambda fields: getattr(self._sdk, scenario.method)(*fields.values()), _requests(scenario))

    def _typescript(self, scenario: Scenario) -> list[float]:
        job = {
            "options": {"url": self._stack.url, "apiKey": self._user.key, **self._user.scope},
            "method": re.sub(r"_(.)", lambda found: found[1].upper(), scenario.method),
            "calls": [list(fields.values()) for fields in _requests(scenario)],
        }
        command = ["node", "--input-type=module", "--eval", _TYPESCRIPT]
        printed = subprocess.check_output(command, cwd=SDKS / "typescript", input=json.dumps(job), text=True)
        return list(map(float, printed.split()))

    def _command_line(self, scenario: Scenario) -> list[float]:
        if scenario.method not in COMMANDS:
            return []
        scope = ("--workspace", self._user.scope["workspaceId"], "--user", self._user.scope["userId"])
        requests = _requests(scenario._replace(samples=min(scenario.samples, COMMAND_SAMPLES)))
        return _timed(lambda fields: self._stack.run(scenario.method, *scope, *fields.values()), requests)


def _requests(scenario: Scenario) -> list[Fields]:
    return [scenario.prepare() for _ in range(scenario.samples)]


def _timed(send: Callable[[Fields], object], requests: Iterable[Fields]) -> list[float]:
    return [milliseconds(send, fields) for fields in requests]
