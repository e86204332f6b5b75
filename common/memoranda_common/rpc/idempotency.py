"""`Idempotency-Key`: a repeated request gets the first answer, and changes nothing again."""

import asyncio
import hashlib
import hmac
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from memoranda.v1.options_pb2 import IDEMPOTENCY_ATOMIC
from memoranda_common.access.caller import Caller
from memoranda_common.errors import ApiError, invalid
from memoranda_common.rpc.annotations import is_map, operation_of, rules_of
from memoranda_common.workers import Worker

if TYPE_CHECKING:
    from memoranda_common.postgres import Database

MAX_KEY_CHARS = 256

# Takes the caller, the request and the stored reply. Reads the sensitive fields anew, or raises `not_found`.
Refill = Callable[[Caller, Any, Any], Awaitable[Message]]
Work = Callable[[], Awaitable[Message]]

# Waits for a transaction that holds the slot. Takes over a record that is past its day, or a claim whose process died.
_CLAIM = """
insert into {table} as first (slot, request) values (%(slot)s, %(request)s)
on conflict (slot) do update set request = excluded.request, reply = null, error = null, created_at = now()
where first.created_at < now() - case when first.reply is null and first.error is null
                                      then interval '1 minute' else interval '24 hours' end"""
_READ = "select request, reply, error from {table} where slot = %(slot)s"
_RECORD_REPLY = "update {table} set reply = %(reply)s where slot = %(slot)s"
_RECORD_ERROR = """
insert into {table} as first (slot, request, error) values (%(slot)s, %(request)s, %(error)s)
on conflict (slot) do update set error = excluded.error where first.reply is null and first.error is null"""
_RELEASE = "delete from {table} where slot = %(slot)s and reply is null and error is null"
_EXPIRE = """
delete from {table} where slot in
    (select slot from {table} where created_at < now() - interval '24 hours' limit 5000 for update skip locked)"""


@dataclass(frozen=True)
class Idempotency:
    db: "Database"
    refills: Mapping[type[Message], Refill]

    @property
    def worker(self) -> Worker:
        async def expire() -> bool:
            return await self.db.execute(self._sql(_EXPIRE)) > 0

        return Worker("expiry of idempotency records", expire, 60)

    async def once(self, key: str, method: MethodDescriptor, caller: Caller, request: Message, work: Work) -> Message:
        key = key.strip().removeprefix('"').removesuffix('"')
        if not 0 < len(key) <= MAX_KEY_CHARS:
            raise invalid("Idempotency-Key", f"must have 1 to {MAX_KEY_CHARS} characters")
        body = method.full_name.encode() + b"\0" + request.SerializeToString(deterministic=True)
        record = {
            "slot": hashlib.sha256(f"{caller.key.grant.key_id} {key}".encode()).digest(),
            "request": hmac.digest(key.encode(), body, "sha256"),
        }
        atomic = operation_of(method).idempotency == IDEMPOTENCY_ATOMIC
        try:
            if atomic:
                async with self.db.transaction():
                    reply = await self._first(record, work)
            else:
                reply = await self._first(record, partial(self._releasing_on_failure, record, work))
        except ApiError as error:
            if not error.transient:
                await self.db.execute(self._sql(_RECORD_ERROR), record | {"error": error.to_bytes()})
            raise
        return reply if reply is not None else await self._repeat(record, method, caller, request)

    async def _releasing_on_failure(self, record: dict[str, bytes], work: Work) -> Message:
        """No rollback frees a committed claim, and a retry must not find a request in flight that has ended."""
        try:
            return await work()
        except BaseException as error:
            if not isinstance(error, ApiError) or error.transient:
                await asyncio.shield(self.db.execute(self._sql(_RELEASE), record))
            raise

    async def _first(self, record: dict[str, bytes], work: Work) -> Message | None:
        if not await self.db.execute(self._sql(_CLAIM), record):
            return None
        reply = await work()
        stored = type(reply)()
        stored.CopyFrom(reply)
        _clear_sensitive(stored)
        await self.db.execute(self._sql(_RECORD_REPLY), record | {"reply": stored.SerializeToString()})
        return reply

    async def _repeat(
        self, record: dict[str, bytes], method: MethodDescriptor, caller: Caller, request: Message
    ) -> Message:
        first = await self.db.row(self._sql(_READ), record)
        first_request, stored, error = first or (record["request"], None, None)
        if first_request != record["request"]:
            raise ApiError("idempotency_mismatch", "this Idempotency-Key was used for another request")
        if error is not None:
            raise ApiError.from_bytes(error)
        if stored is None:
            raise ApiError("request_in_flight", "the first request with this Idempotency-Key is still running")
        reply = GetMessageClass(method.output_type).FromString(stored)
        refill = self.refills.get(type(reply))
        return await refill(caller, request, reply) if refill else reply

    def _sql(self, statement: str) -> str:
        return statement.format(table=f"{self.db.schema}.idempotency")


def _clear_sensitive(message: Message) -> None:
    for field, value in message.ListFields():
        if rules_of(field).sensitive:
            message.ClearField(field.name)
        elif field.message_type is not None and not is_map(field):
            for part in value if field.is_repeated else [value]:
                _clear_sensitive(part)
