"""`memoranda import`: the whole file is checked, and only then sent."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO
from uuid import UUID

import click

from memoranda_cli.client.api import PAGE, Api, Json
from memoranda_cli.client.connection import in_workspace
from memoranda_cli.client.failures import Exit, Failure
from memoranda_cli.client.output import counted, json_option, note, report
from memoranda_cli.files.reading import Source, reads_file
from memoranda_cli.files.rows import BadRow
from memoranda_cli.stack.progress import step
from memoranda_cli.transfer.items import Items

_BATCH_BYTES = 4 * 2**20 - 1024
_IN_MEMORY_BYTES = 32 * 2**20

Located = tuple[str, Json]


@click.command("import")
@reads_file
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read a date such as 01/02/26.")
@click.option("--allow-shared", is_flag=True, help="Rows without a user are meant for all users.")
@click.option("--dry-run", is_flag=True, help="Only check the file.")
@json_option
@in_workspace
def import_file(api: Api, source: Source, allow_shared: bool, dry_run: bool, as_json: bool) -> None:
    """Store the memories in FILE: an export, JSON Lines, CSV, or the JSON of Mem0's `get_all`.

    Nothing is stored from a file with a bad row, and running it again stores nothing twice. --user, --agent and
    --application fill in what rows leave out. Needs an admin key.
    """
    if (workspace := api.scope.get("workspaceId")) is None:
        raise Failure("Name the workspace with --workspace or MEMORANDA_WORKSPACE_ID.", Exit.BAD_INPUT)
    with SpooledTemporaryFile(_IN_MEMORY_BYTES, "w+") as checked:
        try:
            total = _spool(Items(source, api.scope, UUID(workspace), allow_shared), checked)
        except BadRow as bad:
            raise Failure(f"{bad.message}\nNothing was imported.", bad.status) from None
        if not total:  # what a failed export leaves behind a `>`
            raise Failure(f"{source.path} holds no rows.", Exit.BAD_INPUT)
        if dry_run:
            report({"rows": total}, as_json, f"The file is fine: {counted(total, 'row')}.")
            return
        api = api.unscoped().within(workspaceId=workspace)
        outcome = _send(api, _batches(checked), total)
    report(outcome, as_json, _summary(outcome))
    if outcome["imported"] and api.get("/v1/memory", state="quarantined", scope="all", limit=1)["memories"]:
        note("The workspace has quarantined memories. See `memoranda review`.")


def _spool(items: Iterable[Located], file: IO[str]) -> int:
    total = 0
    for where, item in items:
        if file.write(json.dumps([where, item]) + "\n") > _BATCH_BYTES:
            raise BadRow(where, "this row is larger than a request may be, which is 4 MiB")
        total += 1
    file.seek(0)
    return total


def _batches(lines: Iterable[str]) -> Iterator[list[Located]]:
    batch: list[Located] = []
    size = 0
    for line in lines:
        if len(batch) == PAGE or size + len(line) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(json.loads(line))
        size += len(line)
    if batch:
        yield batch


def _send(api: Api, batches: Iterable[list[Located]], total: int) -> Json:
    counts = Counter(imported=0, skipped=0, withheld=0)
    new_ids: dict[str, str] = {}
    with step("Importing") as progress:
        for batch in batches:
            try:
                reply = api.post("/v1/import", items=[item for _, item in batch])
            except Failure as failure:
                raise _stopped(failure, batch, counts.total()) from None
            counts.update({name: reply[name] for name in counts})
            new_ids |= reply["newIds"]
            progress(counts.total(), total)
    return {**counts, "newIds": new_ids}


def _stopped(failure: Failure, batch: list[Located], done: int) -> Failure:
    cause = re.sub(r"^items\[(\d+)\][.:] ?", lambda found: f"{batch[int(found[1])][0]}: ", failure.message)
    return Failure(f"{cause}\nIt stopped after {counted(done, 'row')}. It is safe to run again.", failure.status)


def _summary(outcome: Json) -> str:
    remarks = {
        "skipped: already stored, erased or expired": outcome["skipped"],
        "left out: exported without their text": outcome["withheld"],
        "under new ids, because another workspace has theirs": len(outcome["newIds"]),
    }
    told = [f"{count:,} {remark}." for remark, count in remarks.items() if count]
    return " ".join([f"Imported {counted(outcome['imported'], 'memory', 'memories')}.", *told])
