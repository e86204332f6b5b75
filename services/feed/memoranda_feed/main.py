"""The feed service, put together."""

from memoranda_common import settings
from memoranda_common.access.authenticator import Authenticator
from memoranda_common.postgres import Database
from memoranda_common.rpc import server
from memoranda_common.rpc.service import Service
from memoranda_feed.changes.listing import Listing


def build() -> Service:
    db = Database(settings.load(settings.MainDatabase).database_url, "memoranda_feed")
    listing = Listing(db)
    return Service(
        use_cases={"ListChanges": listing.list_changes, "ListTenantChanges": listing.list_tenant_changes},
        authenticator=Authenticator.through_memory_service(),
        resources=[db.running],
        checks=[db.check],
    )


def main() -> None:
    server.run("feed", build)
