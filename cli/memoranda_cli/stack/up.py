"""`memoranda up`: Postgres and the five services on this machine, from one command."""

import json
import os
import shlex
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any

import click

from memoranda_cli.stack import ports
from memoranda_cli.stack.failures import explained
from memoranda_cli.stack.first_tenant import CHANNEL_OPTIONS, ensure_first_tenant
from memoranda_cli.stack.folder import DataFolder, Installation, data_dir_option
from memoranda_cli.stack.migrate import migrate_ledger, migrate_main
from memoranda_cli.stack.postgres import DATABASES, Postgres
from memoranda_cli.stack.serve import GRPC_SERVICES
from memoranda_cli.stack.supervisor import Child, Supervisor, interrupt_on_signals
from memoranda_common.rpc import tls
from memoranda_common.telemetry import exporters
from memoranda_memory.index.embedding.model_files import ModelError, ensure_model, is_cached


@dataclass(frozen=True)
class LocalStack:
    """Where each part is, as told to the services and to clients."""

    folder: DataFolder
    installation: Installation
    port: int
    own_variables: dict[str, dict[str, str]] = field(default_factory=dict)  # by service

    @property
    def postgres(self) -> Postgres:
        return Postgres(self.folder, self.installation.postgres_password, self.installation.ports["postgres"])

    @property
    def operator_key(self) -> str:
        return os.environ.get("MEMORANDA_OPERATOR_KEY") or self.installation.operator_key

    def address(self, service: str) -> str:
        return f"{ports.HOST}:{self.port if service == 'gateway' else self.installation.ports[service]}"

    def database_url(self, variable: str) -> str:
        return os.environ.get(variable) or self.postgres.url(DATABASES[variable])

    def child(self, service: str) -> Child:
        environment = {
            **os.environ,
            **{name: os.environ.get(name) or self.postgres.nearest_url(own) for name, own in DATABASES.items()},
            **{f"MEMORANDA_{name.upper()}_ADDRESS": self.address(name) for name in GRPC_SERVICES},
            "MEMORANDA_LISTEN": self.address(service),
            "MEMORANDA_DATA_DIR": str(self.folder.path),
            "MEMORANDA_INTERNAL_SECRET": self.installation.internal_secret,
            "MEMORANDA_OPERATOR_KEY": self.operator_key,
            **self.own_variables.get(service, {}),
        }
        return Child(service, [sys.executable, "-P", "-m", "memoranda_cli", "serve", service], environment)

    def credentials(self) -> dict[str, Any]:
        return {
            "url": f"http://{self.address('gateway')}",
            "apiKey": self.installation.api_key,
            "operatorKey": self.operator_key,
            "workspaceId": self.installation.workspace_id,
            "grpc": {service: self.address(service) for service in GRPC_SERVICES},
            "databaseUrl": self.database_url("MEMORANDA_DATABASE_URL"),
            "ledgerUrl": self.database_url("MEMORANDA_LEDGER_URL"),
        }

    def is_ready(self) -> bool:
        with suppress(OSError, HTTPException), closing(HTTPConnection(ports.HOST, self.port, timeout=5)) as gateway:
            gateway.request("GET", "/readyz")
            return gateway.getresponse().status == 200
        return False


@click.command()
@data_dir_option
@click.option("--port", type=click.IntRange(1, 65535), default=8080, help="The gateway's port on 127.0.0.1.")
@explained()
def up(folder: DataFolder, port: int) -> None:
    """Run everything on this machine, until Ctrl-C. The first start downloads Postgres and the embedding model."""
    interrupt_on_signals()
    with suppress(KeyboardInterrupt), folder.locked() as lock, ExitStack() as held:
        gateway_port = held.enter_context(ports.claim(port))
        installation = folder.installation()
        installation.ports = ports.reserve(["postgres", *GRPC_SERVICES], installation.ports, held)
        folder.save(installation)
        stack = LocalStack(folder, installation, port, _share_prometheus_port(held))
        _fetch_model()
        os.umask(0o077)  # the folder may have been made by the user, open to others
        supervisor = held.enter_context(Supervisor(lock))
        _prepare_databases(stack, supervisor)
        supervisor.start(*map(stack.child, GRPC_SERVICES))

        def open_gateway() -> None:
            folder.publish(stack.credentials())  # first, because clients read it as soon as /readyz answers
            gateway_port.close()
            supervisor.start(stack.child("gateway"))

        if installation.workspace_id:
            open_gateway()
            _await_first_tenant(stack, supervisor)
            folder.publish(stack.credentials())
        else:
            _await_first_tenant(stack, supervisor)
            open_gateway()
        supervisor.wait_until(stack.is_ready)
        click.echo(_welcome(stack))
        supervisor.supervise()


def _share_prometheus_port(held: ExitStack) -> dict[str, dict[str, str]]:
    if "prometheus" not in exporters.chosen("METRICS"):
        return {}
    from memoranda_cli.stack.prometheus import serve_metrics_of

    return serve_metrics_of([*GRPC_SERVICES, "gateway"], held)


def _fetch_model() -> None:
    try:
        if not is_cached():
            click.echo("Fetching the embedding model (once)", err=True)
            ensure_model()
    except ModelError as error:
        raise click.ClickException(str(error)) from None


def _prepare_databases(stack: LocalStack, supervisor: Supervisor) -> None:
    embedded = [database for variable, database in DATABASES.items() if not os.environ.get(variable)]
    if embedded:
        stack.postgres.start(supervisor)
        stack.postgres.drop_scratch_databases()  # a restore that was killed leaves copies, which no erasure would reach
    for database in embedded:
        stack.postgres.create_database(database)
    migrate_main(stack.database_url("MEMORANDA_DATABASE_URL"))
    migrate_ledger(stack.database_url("MEMORANDA_LEDGER_URL"))


def _await_first_tenant(stack: LocalStack, supervisor: Supervisor) -> None:
    with tls.blocking_channel(stack.address("memory"), CHANNEL_OPTIONS) as memory:
        supervisor.wait_until(lambda: ensure_first_tenant(memory, stack.folder, stack.installation, stack.operator_key))


def _welcome(stack: LocalStack) -> str:
    """The key is read from its file, because this output often ends up in a log."""
    url, keys = stack.credentials()["url"], stack.folder.credentials_file

    def request(path: str, **fields: str) -> str:
        body = json.dumps({"workspaceId": stack.installation.workspace_id, "userId": "ana", **fields})
        headers = """-H "Authorization: Bearer $KEY" -H 'Content-Type: application/json'"""
        return f"curl {url}{path} {headers} \\\n    -d {shlex.quote(body)}"

    return f"""
Memoranda is ready at {url}. Ctrl-C stops it.
  Console  {url}/console
  Keys     {keys}

Store a memory and recall it, from another terminal:

  KEY=$(awk -F'"' '/"apiKey"/ {{print $4}}' {shlex.quote(str(keys))})
  {request("/v1/memory", content="Ana is allergic to peanuts")}
  {request("/v1/memory/search", query="What food should Ana avoid?")}
"""
