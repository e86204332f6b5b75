"""The client: the generated operations, and those that take more than one call."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal

import anyio
import httpx
import msgspec

from memoranda_sdk import errors, models
from memoranda_sdk._async.operations import AsyncOperations
from memoranda_sdk._calls import SCOPE, Call, DeleteResult, path

_IMPORT_ITEMS, _IMPORT_BYTES = 500, 3 * 1024 * 1024


class AsyncMemoranda(AsyncOperations):
    """A key, and the workspace and subject that its calls name unless they name others."""

    async def delete(
        self, id: str, *, cascade: bool | Literal["erase"] | None = None, **scope: str | None
    ) -> DeleteResult:
        """Erase a memory and its copies. `pending` means that the erasure is recorded, and the server will finish it.

        If an outage outlasts the retries, a `pending` memory can be read until the server has got to it.

        cascade: True flags what derives from it stale; "erase" erases that too, where the caller could.
        """
        client = self.scoped(**{name: value for name, value in scope.items() if value is not None})
        try:
            response = await client._send(Call("DELETE", path("/v1/memory/{}", id), {"cascade": cascade}, SCOPE))
        except errors.NotFound as error:
            return "deleted" if error.retried and await client._was_erased(id) else "not_found"
        except errors.Forbidden:
            return "forbidden"
        except errors.MemorandaError as error:
            if error.code not in ("blocked", "erasure_recorded"):
                raise
            return "blocked" if error.code == "blocked" else "pending"
        return "pending" if response.status_code == 202 else "deleted"

    async def tail_changes(
        self, cursor: str | None = None, *, action: models.ChangeAction | None = None, poll_seconds: float = 0.5
    ) -> AsyncIterator[models.Change]:
        """Every change after `cursor`, for ever, waiting out outages. To resume, pass the last `seq` handled."""
        while True:
            with suppress(errors.Unavailable, errors.RateLimited):
                async for change in self.list_changes(action=action, cursor=cursor, limit=500):
                    yield change
                    cursor = change.seq
            await anyio.sleep(poll_seconds)

    async def export_memories(self, *, scope: models.Reach | None = None) -> AsyncIterator[dict[str, Any]]:
        """All that the subject owns, or with scope="all" the workspace, as the lines that `import_memories` takes."""
        response = await self._send(Call("GET", "/v1/export", {"scope": scope}, SCOPE), stream=True)
        rest = b""
        try:
            async for chunk in response.aiter_bytes():  # httpx's own lines also break at U+2028, inside a text
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    if "error" in (memory := msgspec.json.decode(line)):  # the export broke off
                        raise errors.from_problem(memory["error"])
                    yield memory
        except httpx.TransportError as error:
            raise errors.from_transport(error, response.url) from error
        finally:
            await response.aclose()

    async def import_memories(self, lines: Iterable[Mapping[str, Any]]) -> models.ImportMemoriesResponse:
        """Import an export's lines, in batches. It is safe to run again."""
        imported = skipped = withheld = 0
        new_ids: dict[str, str] = {}
        for batch in _batches(lines):
            call = Call("POST", "/v1/import", {"items": batch}, SCOPE[:1])
            counts = await self._call(call, models.ImportMemoriesResponse)
            imported, skipped = imported + counts.imported, skipped + counts.skipped
            withheld += counts.withheld
            new_ids |= counts.new_ids
        return models.ImportMemoriesResponse(imported=imported, skipped=skipped, withheld=withheld, new_ids=new_ids)

    async def _was_erased(self, id: str) -> bool:
        """After a lost reply, a repeated delete finds nothing because the first one worked."""
        try:
            return (await self.get_memory_erasure(id)).status != "none"
        except (errors.Forbidden, errors.NotFound):
            return False


def _batches(lines: Iterable[Mapping[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    batch: list[Mapping[str, Any]] = []
    size = 0
    for line in lines:
        length = len(msgspec.json.encode(line))
        if batch and (len(batch) == _IMPORT_ITEMS or size + length > _IMPORT_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += length
    if batch:
        yield batch
