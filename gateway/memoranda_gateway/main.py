"""The gateway's process."""

import gc
import logging
import socket
from types import FrameType
from typing import Annotated, cast

import msgspec
import uvicorn
import uvloop

from memoranda_common import logs, settings
from memoranda_common.rpc.channels import channel_to
from memoranda_common.telemetry import exporters
from memoranda_gateway.app import Gateway
from memoranda_gateway.connections import HttpProtocol
from memoranda_gateway.services import SERVICES

log = logging.getLogger(__name__)

GRACE_SECONDS = 25
KEEP_ALIVE_SECONDS = 620  # longer than load balancers keep an idle connection, so that they close it first


class Settings(msgspec.Struct, frozen=True):
    listen: Annotated[str, msgspec.Meta(pattern=r"^.+:\d{1,5}$")] = "127.0.0.1:8080"
    drain_seconds: Annotated[float, msgspec.Meta(ge=0)] = 0.2


class DrainingServer(uvicorn.Server):
    """Goes on answering for a moment after a signal, while it tells clients and load balancers to go elsewhere."""

    def __init__(self, gateway: Gateway, chosen: Settings) -> None:
        host, _, port = chosen.listen.rpartition(":")
        super().__init__(
            uvicorn.Config(
                gateway,
                host=host.strip("[]"),
                port=int(port),
                http=HttpProtocol,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,  # a URL holds users' ids
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_lame_duck=cast(int, chosen.drain_seconds),  # a fraction works too
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )
        self._gateway, self._chosen = gateway, chosen

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        for service in SERVICES:
            channel_to(service).get_state(try_to_connect=True)
        await super().startup(sockets)
        gc.freeze()  # what start-up made lives for ever, so collections need not walk it
        log.info("serving on %s", self._chosen.listen)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._gateway.draining = self.should_exit = True


def main() -> None:
    logs.configure("gateway")
    exporters.start("gateway")
    uvloop.run(DrainingServer(Gateway(), settings.load(Settings)).serve())
