create table installation (
    only_row boolean primary key default true check (only_row),
    id uuid not null default gen_random_uuid(),
    reconciled_for text  -- the incarnation that has been checked against the ledger
);
insert into installation default values;

-- Changes when Postgres restarts or fails over, and when a restore recreates or truncates the memories.
create function incarnation() returns text language sql stable as $$
    select pg_relation_filepath('memory.memories'::text::regclass) || ' ' || extract(epoch from pg_postmaster_start_time())
$$;

-- Part of every read, so that restored data is not served until the erasures that it lacks are applied again.
create function reconciled() returns boolean language plpgsql stable as $$
begin
    if (select reconciled_for from memory.installation) is distinct from memory.incarnation() then
        raise object_not_in_prerequisite_state using message = 'the database is being checked against the erasure ledger';
    end if;
    return true;
end
$$;

create table tenants (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    name text not null,
    audience_key bytea not null,
    created_at timestamptz not null default now(),
    deleted_at timestamptz
);

create table workspaces (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    tenant_id uuid not null references tenants on delete cascade,
    name text not null,
    retention_days integer,
    secret_handling text not null default 'redact',
    consolidation boolean not null default true,
    relevance_floor double precision not null default 0.25,
    created_at timestamptz not null default now(),
    deleted_at timestamptz  -- the row stays while tenant-wide memories that were written here do
);
create index on workspaces (tenant_id, ordinal);

create table keys (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    tenant_id uuid not null references tenants on delete cascade,
    secret_hash bytea not null unique,
    name text not null,
    capabilities text[] not null,
    workspace_id uuid references workspaces on delete cascade,
    application_id text,
    agent_id text,
    user_id text,
    expires_at timestamptz,
    requests_per_minute integer,
    created_at timestamptz not null default now()
);
create index on keys (tenant_id, ordinal);

-- A token bucket per limited key, as the instant at which it is full again.
create unlogged table rate_limits (
    key_id uuid primary key references keys on delete cascade,
    full_at timestamptz not null
);

create table metering (
    workspace_id uuid references workspaces on delete cascade,
    operation text,
    count bigint not null,
    primary key (workspace_id, operation)
);
