"""`memoranda reindex` and `memoranda compact`, for a live local stack or a deployment."""

import os
import time
from contextlib import suppress

import click
import psycopg
from click.core import ParameterSource

from memoranda.v1 import internal_pb2, internal_pb2_grpc
from memoranda_cli.stack.failures import explained
from memoranda_cli.stack.first_tenant import CHANNEL_OPTIONS, bearer
from memoranda_cli.stack.folder import DataFolder, data_dir_option
from memoranda_cli.stack.progress import step
from memoranda_cli.stack.rewrite import PATIENCE_SECONDS, rewrite
from memoranda_common.rpc import tls


@click.command()
@data_dir_option
@explained()
def reindex(folder: DataFolder) -> None:
    """Build the vector index anew from Postgres. Searches use the old one until it is done.

    In a deployment, set MEMORANDA_MEMORY_ADDRESS and MEMORANDA_INTERNAL_SECRET instead of --data-dir.
    """
    click.echo(f"Indexed {_rebuild_index(folder, reembed=True)} memories.")


@click.command()
@data_dir_option
@explained()
def compact(folder: DataFolder) -> None:
    """Rewrite the index and both databases, so that their files hold no erased bytes.

    Requests that need a table wait while it is rewritten. In a deployment, set what `reindex` needs, and
    MEMORANDA_DATABASE_URL and MEMORANDA_LEDGER_URL.
    """
    main_url, ledger_url = _settings(folder, "MEMORANDA_DATABASE_URL", "MEMORANDA_LEDGER_URL")
    _rebuild_index(folder, reembed=False)
    for name, url in (("main database", main_url), ("ledger", ledger_url)):
        with step(f"Rewriting the {name}") as report:
            whole = rewrite(url, report)
        if not whole:
            click.echo(f"The {name}'s statistics and write-ahead log were left: that needs a superuser.", err=True)
    _await_ledger_check(main_url)
    click.echo("Compacted. Backups made before an erasure still hold what it erased.")


def _rebuild_index(folder: DataFolder, reembed: bool) -> int:
    address, secret = _settings(folder, "MEMORANDA_MEMORY_ADDRESS", "MEMORANDA_INTERNAL_SECRET")
    done = 0
    with tls.blocking_channel(address, CHANNEL_OPTIONS) as channel, step("Rebuilding the index") as report:
        memory = internal_pb2_grpc.InternalMemoryServiceStub(channel)
        for progress in memory.RebuildIndex(internal_pb2.RebuildIndexRequest(reembed=reembed), metadata=bearer(secret)):
            done = progress.done
            report(done, progress.total)
    return done


def _await_ledger_check(main_url: str) -> None:
    """Rewritten tables look like restored ones, so nothing is served until they are checked against the ledger."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with psycopg.connect(main_url, autocommit=True) as database:
        while time.monotonic() < deadline:
            with suppress(psycopg.errors.ObjectNotInPrerequisiteState):
                database.execute("select memory.reconciled()")
                return
            time.sleep(0.05)
    raise click.ClickException("The files are compacted, but the memory service has not resumed. See its log.")


def _settings(folder: DataFolder, *names: str) -> list[str]:
    """Service variables: this process's in a deployment, else those of the stack that runs in `folder`."""
    named_folder = click.get_current_context().get_parameter_source("folder") is ParameterSource.COMMANDLINE
    if "MEMORANDA_INTERNAL_SECRET" in os.environ and not named_folder:
        if missing := [name for name in names if not os.environ.get(name)]:
            raise click.ClickException(f"Set {' and '.join(missing)}, or name a local stack with --data-dir.")
        return [os.environ[name] for name in names]
    if not folder.is_running():
        raise click.ClickException(f"No stack is running in {folder.path}. Start it with `memoranda up`.")
    credentials = folder.credentials()
    local = {
        "MEMORANDA_MEMORY_ADDRESS": credentials["grpc"]["memory"],
        "MEMORANDA_INTERNAL_SECRET": folder.installation().internal_secret,
        "MEMORANDA_DATABASE_URL": credentials["databaseUrl"],
        "MEMORANDA_LEDGER_URL": credentials["ledgerUrl"],
    }
    return [local[name] for name in names]
