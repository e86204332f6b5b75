"""`memoranda delete`, `erase` and `certificate`."""

import sys
import time

import click

from memoranda_cli.client.api import Api, Json
from memoranda_cli.client.connection import in_tenant, in_workspace, require_typed_subject, resource_id
from memoranda_cli.client.failures import Exit, Failure, Refusal
from memoranda_cli.client.output import (
    counted,
    json_option,
    note,
    print_fields,
    print_json,
    print_table,
    printable,
    report,
    say,
    to_the_second,
)
from memoranda_cli.memories import options

_CASCADES = {"keep": "false", "flag": "true", "erase": "erase"}
_DELETED = {"deleted": "Deleted.", "pending": "Nobody can read it any more. Its copies are still being cleaned up."}

yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
wait_option = click.option("--wait", is_flag=True, help="Wait until it is done, and print the certificate.")


@click.command()
@options.memory_id
@click.option(
    "--dependents", type=click.Choice(list(_CASCADES)), default="keep", help="What to do with what derives from it."
)
@options.tenant_wide
@json_option
@in_workspace
def delete(api: Api, memory_id: str, dependents: str, tenant_wide: bool, as_json: bool) -> None:
    """Erase one memory and its copies."""
    api = api.within(workspaceId=None) if tenant_wide else api
    try:
        status = api.delete(f"/v1/memory/{memory_id}", cascade=_CASCADES[dependents]).get("status", "deleted")
    except Refusal as refusal:
        if refusal.code != "erasure_recorded":
            raise
        report({"id": memory_id, "status": "pending"}, as_json, "The delete is recorded, and will be finished.")
        return
    report({"id": memory_id, "status": status}, as_json, _DELETED[status])


@click.command()
@click.option("--run", "run_id", metavar="ID", help="Only what was written in this run.")
@click.option("--all-workspaces", is_flag=True, help="Cover the whole tenant. Needs an admin key.")
@click.option("--dry-run", is_flag=True, help="Only count.")
@yes_option
@wait_option
@json_option
@in_workspace
def erase(
    api: Api, run_id: str | None, all_workspaces: bool, dry_run: bool, yes: bool, wait: bool, as_json: bool
) -> None:
    """Erase all that was written with the named user, agent, application and run."""
    require_typed_subject(api)
    api = api.within(runId=run_id, **({"workspaceId": None} if all_workspaces else {}))
    if dry_run or not yes:
        count = api.post("/v1/erasures", dryRun=True)["count"]
        named = ", ".join(f"{name.removesuffix('Id')} {value}" for name, value in api.scope.items() if value)
        extent = f"{counted(count, 'memory', 'memories')} ({named or 'as the key is bound'})"
        if dry_run:
            report({"count": count}, as_json, f"Would erase {extent}.")
            return
        confirm(f"Erase {extent} for good?")
    show_erasure(api, api.post("/v1/erasures")["id"], wait, as_json)


@click.command()
@click.argument("erasure_id", type=resource_id)
@wait_option
@json_option
@in_tenant
def certificate(api: Api, erasure_id: str, wait: bool, as_json: bool) -> None:
    """Show how far an erasure has come and, once it is done, its certificate."""
    show_erasure(api, erasure_id, wait, as_json)


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise Failure(f"{question} There is no terminal to ask on, so pass --yes.", Exit.BAD_INPUT)
    click.confirm(printable(question), abort=True, err=True)


def read_erasure(api: Api, erasure_id: str, wait: bool) -> Json:
    pause, told = 0.05, None
    while (erasure := api.unscoped().get(f"/v1/erasures/{erasure_id}"))["status"] == "pending" and wait:
        if erasure["problem"] and erasure["problem"] != told:
            note(f"Erasure {erasure_id} is being retried: {(told := erasure['problem'])}")
        time.sleep(pause := min(pause * 1.5, 2))
    return erasure


def show_erasure(api: Api, erasure_id: str, wait: bool, as_json: bool) -> None:
    erasure = read_erasure(api, erasure_id, wait)
    if as_json:
        print_json(erasure)
    else:
        proof = erasure["certificate"] or {"scope": None, "completedAt": None, "checks": []}
        fields = {name: erasure[name] for name in ("id", "status", "erased", "kept", "problem")}
        print_fields(fields | {"scope": proof["scope"], "completed": to_the_second(proof["completedAt"])})
        say()
        checks = [(c["store"], c["found"], to_the_second(c["checkedAt"]), c["checked"]) for c in proof["checks"]]
        later = f"For its certificate: memoranda certificate {erasure_id} --wait"
        print_table(("store", "found", "at", "looked for"), checks, later)
    if erasure["status"] == "dead":
        raise Failure(f"The erasure ran out of retries. An admin can POST /v1/erasures/{erasure_id}/retry.")
