"""The memory service's process."""

from importlib import import_module
from pathlib import Path

from memoranda_common import settings
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.postgres import Database
from memoranda_common.rpc import server
from memoranda_common.rpc.idempotency import Idempotency
from memoranda_common.rpc.service import Service
from memoranda_memory.access.grants import Grants
from memoranda_memory.access.policy import Policies
from memoranda_memory.app import App, Feature
from memoranda_memory.index.search_index import SearchIndex
from memoranda_memory.usage.counters import Usage

# A folder plugs in by holding a `feature.py`.
FEATURES = sorted(path.parent.name for path in Path(__file__).parent.glob("*/feature.py"))


def build() -> Service:
    db = Database(settings.load(settings.MainDatabase).database_url, "memoranda_memory")
    app = App(db, SearchIndex(db), Authenticator(Grants(db).look_up), Policies(db), Usage(db))
    features: list[Feature] = [import_module(f"memoranda_memory.{name}.feature").feature(app) for name in FEATURES]
    return Service(
        use_cases={name: use_case for feature in features for name, use_case in feature.use_cases.items()},
        authenticator=app.authenticator,
        idempotency=Idempotency(db, {kind: refill for feature in features for kind, refill in feature.refills.items()}),
        resources=[
            db.running,
            app.index.running,
            *(resource for feature in features for resource in feature.resources),
        ],
        workers=[worker for feature in features for worker in feature.workers],
        checks=[db.check, *(check for feature in features for check in feature.checks)],
    )


def main() -> None:
    server.run("memory", build)
