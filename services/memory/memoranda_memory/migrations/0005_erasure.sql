-- How far this database has read the erasure ledger. Every entry up to here has its row in `erasures`.
create table ledger_position (
    -- pg_restore drops foreign keys first and adds them last, by name. While this one is missing, it is at work.
    only_row boolean primary key default true constraint zz_restored_last references installation,
    ledger_id uuid,
    number bigint not null default 0,
    entry_id uuid,
    digest bytea not null default ''
);
insert into ledger_position default values;

-- Background work calls this before it writes: a row added halfway through a restore would clash with the backup's.
create function require_whole() returns void language plpgsql as $$
begin
    if not exists (select from memory.ledger_position)
        or not exists (select from pg_constraint
                       where conname = 'zz_restored_last' and connamespace = 'memory'::text::regnamespace)
        -- With several jobs, pg_restore keeps no order, so its sessions are looked for too.
        or exists (select from pg_stat_activity where datname = current_database() and application_name = 'pg_restore')
    then
        raise object_not_in_prerequisite_state
            using message = 'the database is being restored, or its restore did not finish';
    end if;
end
$$;

-- The ledger's entries that this database knows of. A restore rolls these back together with their effects.
create table erasures (
    id uuid primary key,
    read boolean not null default false,  -- false: sent by its job, ahead of the position
    applied boolean not null default false,
    erased bigint not null default 0,
    kept bigint not null default 0,
    -- Where an erasure in batches goes on.
    at_workspace uuid not null default '00000000-0000-0000-0000-000000000000',
    at_ordinal bigint not null default 0
);
create index on erasures (id) where not (read and applied);

-- All that is left of an erased memory.
create table tombstones (
    memory_id uuid primary key,
    tenant_id uuid not null,
    workspace_id uuid not null,
    audience uuid not null,
    erasure_id uuid not null
);
create index on tombstones (erasure_id, memory_id);

create index on memories (workspace_id, received_at);
create index on runs (workspace_id, created_at);

-- For an operator whose ledger is lost: follow whichever ledger the erasure service has now.
create function adopt_ledger() returns void language sql as $$
    update memory.ledger_position set ledger_id = null, number = 0, entry_id = null, digest = '';
    delete from memory.erasures;
$$;
