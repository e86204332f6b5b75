"""The memory and erasure services alone, forked from a process that has done their imports, so restarts are cheap."""

import multiprocessing
import os
from importlib import import_module
from pkgutil import walk_packages

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

import memoranda_memory
from memoranda_cli.stack.first_tenant import CHANNEL_OPTIONS
from memoranda_cli.stack.migrate import migrate_ledger, migrate_main
from memoranda_memory.index.embedding.model_files import ensure_model
from tests.support.stack import free_port
from tests.support.waiting import eventually

NAMES = ("memory", "erasure")
OPERATOR_KEY = "an-operator-key-for-the-crash-test"


def _serve(name, variables):
    os.environ.update(variables)
    import_module(f"memoranda_{name}.main").main()


class Services:
    def __init__(self, data_dir, database_url, ledger_url):
        ensure_model()
        migrate_main(database_url)
        migrate_ledger(ledger_url)
        self._addresses = {name: f"127.0.0.1:{free_port()}" for name in NAMES}
        self._variables = {
            "MEMORANDA_DATA_DIR": str(data_dir),
            "MEMORANDA_DATABASE_URL": database_url,
            "MEMORANDA_LEDGER_URL": ledger_url,
            "MEMORANDA_INTERNAL_SECRET": "an-internal-secret-for-the-crash-test",
            "MEMORANDA_OPERATOR_KEY": OPERATOR_KEY,
            **{f"MEMORANDA_{name.upper()}_ADDRESS": address for name, address in self._addresses.items()},
        }
        self.channels = {name: grpc.insecure_channel(at, CHANNEL_OPTIONS) for name, at in self._addresses.items()}
        self._processes = {}
        self._context = multiprocessing.get_context("forkserver")
        modules = [module.name for module in walk_packages(memoranda_memory.__path__, "memoranda_memory.")]
        used = [name for name in modules if not name.endswith("stores.server")]
        self._context.set_forkserver_preload([*used, "memoranda_erasure.main", "pytest", __name__])

    def start(self, *names):
        for name in names:
            variables = self._variables | {"MEMORANDA_LISTEN": self._addresses[name]}
            self._processes[name] = self._context.Process(target=_serve, args=(name, variables))
            self._processes[name].start()
        eventually(lambda: all(map(self._is_ready, names)), 60)

    def kill(self, name):
        self._processes[name].kill()
        self._processes[name].join()

    def stop(self):
        for process in self._processes.values():
            process.terminate()
            process.join()
        for channel in self.channels.values():
            channel.close()

    def _is_ready(self, name):
        assert self._processes[name].is_alive(), f"the {name} service has ended"
        check = health_pb2_grpc.HealthStub(self.channels[name]).Check
        reply = check(health_pb2.HealthCheckRequest(), timeout=60, wait_for_ready=True)
        return reply.status == health_pb2.HealthCheckResponse.SERVING
