-- The ledger. Nothing here is content, and every id that a caller chose is a keyed hash.

-- One row. Whoever writes an entry or a hold locks it until commit, so they take effect in one order.
create table ledger (
    only_row boolean primary key default true check (only_row),
    id uuid not null default gen_random_uuid(),
    key bytea not null default uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()),
    head bigint not null default 0,
    digest bytea not null default ''
);
insert into ledger default values;

create table entries (
    id uuid primary key,
    number bigint not null unique,  -- without gaps
    digest bytea not null,          -- of all ids up to here: ledgers that agree on it agree on every entry before
    kind text not null check (kind in ('memory', 'expiry', 'retention', 'subject', 'workspace', 'tenant', 'key')),
    tenant_id uuid not null,
    workspace_id uuid,
    flag_dependents boolean not null,
    application_pseudonym uuid,
    agent_pseudonym uuid,
    user_pseudonym uuid,
    run_pseudonym uuid,
    cutoff timestamptz,
    key_id uuid,
    created_at timestamptz not null default clock_timestamp(),

    -- The job that carries it out. Only these columns ever change.
    status text not null default 'pending' check (status in ('pending', 'complete', 'dead')),
    due_at timestamptz not null default now(),
    retries integer not null default 0,
    failures integer not null default 0,  -- in a row
    problem text,
    erased bigint not null default 0,
    kept bigint not null default 0,
    checks bytea,                         -- a Certificate that holds only its checks
    completed_at timestamptz
);
create index on entries (tenant_id, number);
create index on entries (due_at) where status = 'pending';
create index on entries (tenant_id, number) where status <> 'complete';
create index on entries (number) where kind = 'tenant';

create table targets (
    entry_id uuid not null references entries,
    position integer not null,
    memory_id uuid not null,
    workspace_id uuid not null,
    audience uuid not null,
    primary key (entry_id, position)
);
create index on targets (memory_id);

-- What an erasure in bulk turned out to cover. A backup that is older than a memory has no other trace of it.
create table tombstones (
    entry_id uuid not null references entries,
    memory_id uuid not null,
    workspace_id uuid not null,
    audience uuid not null,
    primary key (entry_id, memory_id)
);

-- A lifted hold stays, because an entry that is replayed spares what was held when it was written.
create table holds (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    tenant_id uuid not null,
    workspace_id uuid not null,
    user_pseudonym uuid,
    created_at timestamptz not null default clock_timestamp(),
    lifted_at timestamptz
);
create index on holds (tenant_id, ordinal);

-- An entry with all that is needed to carry it out.
create view orders as
select e.id, e.number, e.digest, e.kind, e.tenant_id, e.workspace_id, e.flag_dependents,
       e.application_pseudonym, e.agent_pseudonym, e.user_pseudonym, e.run_pseudonym, e.cutoff, e.key_id,
       e.status = 'complete' as complete,
       array(select array[t.memory_id, t.workspace_id, t.audience]::text[]
             from targets t where t.entry_id = e.id order by t.position) as targets,
       array(select array[h.workspace_id, h.user_pseudonym]::text[] from holds h
             where h.tenant_id = e.tenant_id and h.created_at < e.created_at
               and (h.lifted_at is null or h.lifted_at > e.created_at)) as holds
from entries e;

-- Give a draft the next number, and store it.
create function enter(draft entries) returns void language plpgsql as $$
begin
    update erasure.ledger set head = head + 1, digest = sha256(digest || uuid_send(draft.id))
    returning head, digest into draft.number, draft.digest;
    insert into erasure.entries values (draft.*);
end $$;

-- Write an entry in one round trip, and return it. Returns nothing if a hold covers one of the owners, and the
-- earlier entry if there is one for the first of the targets.
create function append(
    draft jsonb, lease interval, memories uuid[], workspaces uuid[], audiences uuid[],
    owner_workspaces uuid[], owner_users uuid[]
) returns setof orders language plpgsql as $$
declare
    entry erasure.entries := jsonb_populate_record(null::erasure.entries, draft);
begin
    perform from erasure.ledger for update;
    return query select o.* from erasure.orders o
                 where o.id = (select entry_id from erasure.targets where memory_id = memories[1] limit 1);
    if found or exists (
        select from erasure.holds h
        where h.tenant_id = entry.tenant_id and h.lifted_at is null and (
            entry.kind = 'tenant'
            or entry.kind = 'workspace' and h.workspace_id = entry.workspace_id
            or h.user_pseudonym is null and h.workspace_id = any(owner_workspaces)
            or (h.workspace_id, h.user_pseudonym) in (select * from unnest(owner_workspaces, owner_users)))
    ) then
        return;
    end if;
    select clock_timestamp(), 'pending', clock_timestamp() + lease, 0, 0, 0, 0
    into entry.created_at, entry.status, entry.due_at, entry.retries, entry.failures, entry.erased, entry.kept;
    perform erasure.enter(entry);
    insert into erasure.targets
    select entry.id, t.position, t.memory_id, t.workspace_id, t.audience
    from unnest(memories, workspaces, audiences) with ordinality t (memory_id, workspace_id, audience, position);
    return query select o.* from erasure.orders o where o.id = entry.id;
end $$;
