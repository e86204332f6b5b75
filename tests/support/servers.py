"""Real servers on loopback, for tests below the API."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from typing import Self

from tests.support.stack import free_port
from tests.support.waiting import eventually

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


def tool(name: str) -> str:
    """The path of a program that scripts/tools installs."""
    found = shutil.which(name, path=os.pathsep.join([str(TOOLS), os.environ["PATH"], "/usr/sbin"]))
    if not found:
        raise FileNotFoundError(f"{name} is not installed. Run scripts/tools.")
    return found


class NatsServer:
    """nats-server with JetStream. It keeps its port and its streams across a stop."""

    def __init__(self, store: Path) -> None:
        self.store = store
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"

    def start(self) -> Self:
        options = ["--jetstream", "--addr", "127.0.0.1", "--port", str(self.port), "--store_dir", str(self.store)]
        self.process = subprocess.Popen([tool("nats-server"), *options], stderr=subprocess.DEVNULL)
        eventually(self._listens)
        return self

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(30)

    def wipe(self) -> None:
        """Come back with no streams, as after the loss of its disk."""
        self.stop()
        shutil.rmtree(self.store)
        self.start()

    def _listens(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0
