"""Removing what webhooks no longer need."""

from memoranda_common.workers import Worker
from memoranda_feed.session import Session

LOG_LENGTH = 10_000

# Once the notice of its workspace's erasure has been delivered, is not wanted, or has failed for an hour.
_REMOVE_CLOSED = """
delete from feed.webhooks w where closed_at is not null and (
    disabled or closed_at < now() - interval '1 hour'
    or (queued_through >= (select head from feed.feeds where id = w.workspace_id)
        and not exists (select from feed.deliveries where webhook_id = w.id and status = 'pending')))"""
_DROP_OLD_SECRETS = "update feed.webhooks set old_secret = null, old_secret_until = null where old_secret_until < now()"
# Looks only at webhooks that have had a change since the last look, so a quiet one costs nothing.
_TRIM_LOGS = f"""
with grown as (
    update feed.webhooks set trimmed_at_seq = queued_through where id = any(array(
        select id from feed.webhooks where trimmed_at_seq < queued_through for no key update skip locked))
    returning id),
cut as materialized (
    select id, (select seq from feed.deliveries where webhook_id = grown.id
                order by seq desc offset {LOG_LENGTH} limit 1) as seq
    from grown)
delete from feed.deliveries d using cut where d.webhook_id = cut.id and d.seq <= cut.seq and d.status <> 'pending'"""


class Upkeep:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.workers = [Worker("removal of secrets", self.remove_secrets, 3), Worker("trimming", self.trim_logs, 60)]

    async def remove_secrets(self) -> None:
        await self._session.rows(_REMOVE_CLOSED)
        await self._session.rows(_DROP_OLD_SECRETS)

    async def trim_logs(self) -> None:
        await self._session.rows(_TRIM_LOGS)
