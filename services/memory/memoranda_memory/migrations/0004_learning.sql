alter table runs
    add goal text,
    add goal_is_quarantined boolean not null default false,
    add outcome text,
    add episode_id uuid,
    add closed_entries integer not null default 0,  -- the last position that the episode covers
    add extraction text,  -- pending, done or failed
    add extracted_entries integer not null default 0,
    add extraction_attempts integer not null default 0,
    add extraction_due_at timestamptz;
alter table runs alter goal set statistics 0;
create index on runs (extraction_due_at) where extraction = 'pending';

-- What context has handed to a run. The outcome is filled in when the run closes.
create table deliveries (
    run_key uuid references runs on delete cascade,
    memory_id uuid references memories on delete cascade,
    is_quoted boolean not null default false,  -- only within an abstraction: erasure follows it, and credit does not
    outcome text,
    closed_at timestamptz,
    primary key (run_key, memory_id)
);
create index on deliveries (memory_id, closed_at);

create table receipts (
    id uuid primary key,
    reader uuid not null,  -- keyed hash of the workspace and the owner
    memory_ids uuid[] not null,
    answered boolean not null default false,
    created_at timestamptz not null default now()
);
create index on receipts (created_at);

-- Memories that are new or changed since consolidation last looked.
create table consolidation_owed (
    memory_id uuid primary key references memories on delete cascade,
    workspace_id uuid not null,
    ordinal bigint not null,
    owed_at timestamptz not null default clock_timestamp()
);
create index on consolidation_owed (workspace_id, ordinal);

-- Hashes of what each current memory is about. Only memories that share one are compared.
create table statement_keys (
    key bigint,
    ordinal bigint,
    memory_id uuid not null references memories on delete cascade,
    primary key (key, ordinal)
);
create index on statement_keys (memory_id);

create table contradictions (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    workspace_id uuid not null,
    earlier_id uuid not null references memories on delete cascade,
    later_id uuid not null references memories on delete cascade,
    dismissed boolean not null default false,
    created_at timestamptz not null default clock_timestamp(),
    unique (earlier_id, later_id)
);
create index on contradictions (later_id);
create index on contradictions (workspace_id, ordinal) where not dismissed;

-- What may be gathered: facts under a hash of each entity, and a successful run's entries under a hash of its goal.
create table gathering_sources (
    key bigint,
    ordinal bigint,
    memory_id uuid not null references memories on delete cascade,
    workspace_id uuid not null,
    owed_at timestamptz,  -- set until a pass has taken this change into account
    lapses_at timestamptz,  -- a fact's own validTo
    primary key (key, ordinal)
);
create index on gathering_sources (memory_id);
create index on gathering_sources (workspace_id, key) where owed_at is not null;
create index on gathering_sources (lapses_at) where lapses_at is not null;
alter table statement_keys alter key set statistics 0;
alter table gathering_sources alter key set statistics 0;

-- The abstraction or procedure that was made of a key's sources.
create table gatherings (
    key bigint primary key,
    memory_id uuid not null unique references memories on delete cascade,
    is_edited boolean not null default false
);

-- Once deleted, an abstraction or a procedure must not be made again from the same sources.
create function spend_sources() returns trigger language plpgsql as $$
begin
    if not exists (select from memory.memories where id = old.memory_id) then
        delete from memory.gathering_sources where key = old.key;
    end if;
    return null;
end
$$;
create trigger spend_sources after delete on gatherings for each row execute function spend_sources();

-- A trigger, so that no way of writing a memory can leave consolidation with an outdated view of it.
create function owe_consolidation() returns trigger language plpgsql as $$
begin
    if tg_op = 'UPDATE' then
        delete from memory.statement_keys where memory_id = new.id;
        delete from memory.contradictions
        where (earlier_id = new.id or later_id = new.id) and (not dismissed or new.content <> old.content);
        if (new.content, new.audience) = (old.content, old.audience) then
            update memory.gathering_sources set owed_at = clock_timestamp() where memory_id = new.id;
        else
            delete from memory.gathering_sources where memory_id = new.id;
        end if;
    end if;
    if new.type <> 'message' and new.extraction <> 'consolidation' and new.visibility <> 'tenant'
        and new.state = 'active' and new.superseded_by is null then
        insert into memory.consolidation_owed (memory_id, workspace_id, ordinal)
        values (new.id, new.workspace_id, new.ordinal)
        on conflict (memory_id) do update set owed_at = excluded.owed_at;
    end if;
    return null;
end
$$;

create trigger owe_consolidation after insert on memories
    for each row when (new.type <> 'message') execute function owe_consolidation();

create trigger owe_consolidation_on_change after update of content, state, audience, superseded_by on memories
    for each row when ((old.content, old.state, old.audience, old.superseded_by)
                       is distinct from (new.content, new.state, new.audience, new.superseded_by))
    execute function owe_consolidation();
