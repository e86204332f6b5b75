create table runs (
    run_key uuid primary key,  -- keyed hash of the workspace, the owner and run_id
    workspace_id uuid not null references workspaces on delete cascade,
    application_id text,
    agent_id text,
    user_id text,
    run_id text not null,
    entries integer not null default 0,  -- positions handed out so far
    created_at timestamptz not null default clock_timestamp()
);
create index on runs (workspace_id, user_id);

create table memories (
    id uuid primary key,
    ordinal bigint generated always as identity,
    tenant_id uuid not null,
    workspace_id uuid not null references workspaces,
    audience uuid not null,
    type text not null,
    content text not null,
    visibility text not null,
    application_id text,
    agent_id text,
    user_id text,
    run_id text,
    run_key uuid,
    position integer,  -- of a message in its run, from 1
    speaker text,
    tags text[] not null,
    metadata text not null,  -- JSON, kept as text so that it comes back as it was sent
    confidence double precision not null,
    source_ref text,
    occurred_at timestamptz,
    valid_from timestamptz not null,
    valid_to timestamptz,
    expires_at timestamptz,
    created_at timestamptz not null,
    updated_at timestamptz not null,
    version bigint not null,
    state text not null,
    review_state text,
    quarantine_reasons text[] not null,
    superseded_at timestamptz,
    superseded_by uuid,  -- the REPLACES link, held at its old end
    extraction text not null,  -- direct, promoted, llm, consolidation or import

    entities text[] not null,
    entry_id uuid,  -- the entry that it was promoted from
    fingerprint uuid,  -- keyed hash of the write, until the memory changes
    delete_was_planned boolean not null default false,  -- only the ledger knows whether it was recorded too
    received_at timestamptz not null default clock_timestamp(),  -- what erasure and retention go by
    own_valid_to timestamptz,  -- valid_to as written, which a restoration brings back
    supersession_reason text,  -- requested, merged or consolidated
    restored_from uuid[] not null default '{}',  -- successors that consolidation must not choose again
    supersedes_on_release uuid
);
create unique index on memories (fingerprint) where fingerprint is not null;
create index on memories (audience, ordinal);
create index on memories (audience, type, ordinal) where type <> 'message';
create index on memories (workspace_id, ordinal);
create index on memories (workspace_id, ordinal) where state <> 'active' or review_state is not null;
create index on memories (workspace_id, user_id, ordinal) where user_id is not null;
create index on memories (run_id, audience, ordinal) where run_id is not null;
create index on memories (run_key, position) where run_key is not null;
create index on memories (superseded_by) where superseded_by is not null;
create index on memories (expires_at) where expires_at is not null;

-- The planner's statistics would keep samples of erased text.
alter table memories
    alter content set statistics 0, alter speaker set statistics 0, alter tags set statistics 0,
    alter metadata set statistics 0, alter source_ref set statistics 0, alter entities set statistics 0,
    alter application_id set statistics 0, alter agent_id set statistics 0, alter user_id set statistics 0,
    alter run_id set statistics 0;
alter table runs
    alter application_id set statistics 0, alter agent_id set statistics 0, alter user_id set statistics 0,
    alter run_id set statistics 0;

-- source_id has no foreign key: a link to an erased source stays, and shows as redacted.
create table derivations (
    memory_id uuid references memories on delete cascade,
    source_id uuid,
    position integer not null,
    primary key (memory_id, source_id)
);
create index on derivations (source_id);

-- An UPDATE keeps only the content that it replaced. What it wrote is the next one's old value, or the memory's own.
create table history (
    memory_id uuid references memories on delete cascade,
    ordinal bigint generated always as identity,
    action text not null,
    actor text not null,
    old_value text,
    new_value text,
    audience uuid not null,  -- the memory's, at the time
    created_at timestamptz not null default clock_timestamp(),
    primary key (memory_id, ordinal)
);
alter table history alter old_value set statistics 0, alter actor set statistics 0;

create table memory_usage (
    memory_id uuid primary key references memories on delete cascade,
    count bigint not null default 0,
    last_accessed_at timestamptz,
    injected bigint not null default 0,
    used bigint not null default 0,
    ignored bigint not null default 0
) with (fillfactor = 70);
