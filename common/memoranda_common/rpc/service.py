"""What a service hands to the server."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any

from memoranda_common.access.authenticator import Authenticator
from memoranda_common.access.caller import Caller
from memoranda_common.rpc.idempotency import Idempotency
from memoranda_common.workers import Worker

# Takes an admitted caller and a valid request. A coroutine, or for a streaming method an async generator.
UseCase = Callable[[Caller, Any], Any]
Resource = Callable[[], AbstractAsyncContextManager[object]]


@dataclass(frozen=True)
class Service:
    use_cases: Mapping[str, UseCase]  # by the name of the RPC
    authenticator: Authenticator
    idempotency: Idempotency | None = None
    resources: Sequence[Resource] = ()  # entered in order before the first request, and left after the last
    workers: Sequence[Worker] = ()
    checks: Sequence[Callable[[], Awaitable[object]]] = ()  # the service is unready while one of them raises
