"""What stands for a caller's own id in the erasure ledger."""

from collections.abc import Iterable

from memoranda.v1.ledger_pb2 import HeldOwner, LedgerIdentity
from memoranda_common.access.visibility import keyed_id


def pseudonym(ledger: LedgerIdentity, realm: str, name: str) -> str:
    """`realm` is the workspace's id for a hold and the tenant's for an erasure, so that they cannot be joined."""
    return str(keyed_id(ledger.key, realm, name))


class Held:
    """Tells what a set of legal holds covers."""

    def __init__(self, ledger: LedgerIdentity, holds: Iterable[HeldOwner]) -> None:
        self._ledger = ledger
        self._holds = {(hold.workspace_id, hold.user_pseudonym) for hold in holds}
        self.whole_workspaces = {workspace for workspace, user in self._holds if not user}

    def covers(self, workspace_id: object, user_id: str | None) -> bool:
        if not self._holds:
            return False
        workspace = str(workspace_id)
        return workspace in self.whole_workspaces or (
            user_id is not None and (workspace, pseudonym(self._ledger, workspace, user_id)) in self._holds
        )
