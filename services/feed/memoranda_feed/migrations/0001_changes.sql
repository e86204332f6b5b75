-- One feed for each workspace, and one for each tenant's own rows.
create table feeds (
    id uuid primary key,                    -- the workspace's id, or the tenant's
    tenant_id uuid not null,
    head bigint not null,                   -- the last seq. A writer locks it until commit, so rows appear in order
    closed boolean not null default false   -- erased: only the row that says so is left
) with (fillfactor = 50);
create index on feeds (tenant_id);

create type action as enum ('create', 'update', 'delete', 'share', 'promote', 'policy_change');

create table changes (
    feed_id uuid not null,
    seq bigint not null,                    -- also the row's time, in microseconds since 1970
    id uuid not null default gen_random_uuid(),
    action action not null,
    memory_id uuid,
    audience uuid,                          -- who may see the memory; never leaves this service
    actor text not null,
    actor_role text not null,
    old_values jsonb not null,
    new_values jsonb not null,
    reason text,
    traceparent text,
    primary key (feed_id, seq)
);
create index on changes (memory_id, feed_id, seq);
create index on changes (feed_id, action, seq);
create index on changes (feed_id, audience, action, seq);

-- Changes that the bus has not acknowledged. Read in key order, which is fair across feeds because seq is a time.
create table outbox (
    seq bigint,
    feed_id uuid,
    primary key (seq, feed_id)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);

-- How far the bus had come at its last acknowledgement. A bus that is behind this has lost events.
create table bus_position (
    incarnation text not null,
    sequence bigint not null
);
insert into bus_position values ('', 0);

create function seq_at(moment timestamptz) returns bigint
language sql immutable return (extract(epoch from moment) * 1000000)::bigint;

-- The advisory lock that the relay holds while it sleeps.
create function relay_asleep() returns bigint
language sql immutable return hashtextextended('memoranda relay asleep', 0);

-- Call this last in the transaction that makes the changes: the feed stays locked until it commits.
create function append(tenant_id uuid, workspace_id uuid, changes jsonb) returns void
language plpgsql as $$
#variable_conflict use_column
declare
    target constant uuid := coalesce(workspace_id, tenant_id);
    added constant int := jsonb_array_length(changes);
    previous bigint;
begin
    -- Following the clock keeps seq growing across a restore.
    insert into feed.feeds as f (id, tenant_id, head)
    values (target, append.tenant_id, feed.seq_at(clock_timestamp()) + added - 1)
    on conflict (id) do update set head = greatest(f.head + added, excluded.head) where not f.closed
    returning head - added into previous;
    if not found then
        return;
    end if;

    with written as (
        insert into feed.changes
            (feed_id, seq, action, memory_id, audience, actor, actor_role, old_values, new_values, reason, traceparent)
        select target, previous + ordinality, action, memory_id, audience, actor, actor_role,
               coalesce(old_values, '{}'), coalesce(new_values, '{}'), reason, traceparent
        from rows from (jsonb_to_recordset(append.changes) as (
            action feed.action, memory_id uuid, audience uuid, actor text, actor_role text,
            old_values jsonb, new_values jsonb, reason text, traceparent text)) with ordinality
        returning seq)
    insert into feed.outbox select seq, target from written;

    if changes @> '[{"action": "share"}]' then
        declare
            shared record;
        begin
            for shared in
                select memory_id, audience, seq from feed.changes
                where feed_id = target and action = 'share' and seq > previous order by seq
            loop
                update feed.changes set audience = shared.audience
                where memory_id = shared.memory_id and feed_id = target and seq < shared.seq;
            end loop;
        end;
    end if;

    -- Transactions that notify commit one at a time, so only a sleeping relay is notified. A busy one polls, and the
    -- shared lock keeps it from falling asleep before this transaction has committed.
    if not pg_try_advisory_xact_lock_shared(feed.relay_asleep()) then
        notify memoranda_appended;
    end if;
end $$;
