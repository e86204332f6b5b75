"""A gateway of the test's own, and a link that fails on demand between it and a real service."""

import os
import socket
import subprocess
import threading
from contextlib import suppress
from dataclasses import replace

import httpx

from tests.support.stack import COMMAND, free_port
from tests.support.waiting import eventually


class GatewayProcess:
    def __init__(self, addresses, settings):
        self.port = free_port()
        variables = {f"MEMORANDA_{name.upper()}_ADDRESS": address for name, address in addresses.items()}
        self.environment = os.environ | variables | settings | {"MEMORANDA_LISTEN": f"127.0.0.1:{self.port}"}
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=60, trust_env=False)

    def __enter__(self):
        self.process = subprocess.Popen([COMMAND, "serve", "gateway"], env=self.environment, stdout=subprocess.PIPE)
        eventually(self._is_ready, 60)
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.communicate()
        self.http.close()

    def serving(self, caller):
        return replace(caller, http=self.http)

    def _is_ready(self):
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success


class Relay:
    def __init__(self, target):
        host, _, port = target.rpartition(":")
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.flowing = threading.Event()  # while it is clear, the service's replies wait
        self.flowing.set()
        self.bytes_left = float("inf")  # of replies, before the link stalls
        self.cut = threading.Event()  # ends a link that has no bytes left

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.flowing.set()
        self.cut.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(self._target)
                threading.Thread(target=self._pump, args=(near, far, False), daemon=True).start()
                threading.Thread(target=self._pump, args=(far, near, True), daemon=True).start()

    def _pump(self, source, sink, carries_replies):
        with source, suppress(OSError):
            while data := source.recv(4096):
                if carries_replies:
                    self.flowing.wait()
                    self.bytes_left -= len(data)
                    if self.bytes_left < 0:
                        self.cut.wait()
                        break
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


def send_raw(port, head, body=b""):
    """Start a request on a connection of its own, without waiting for the answer."""
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    connection.sendall("\r\n".join([*head, "Host: test", "", ""]).encode() + body)
    return connection


def status_of(connection):
    with connection, connection.makefile("rb") as reply:
        return int(reply.readline().split()[1])
