-- One Qdrant collection each: the live one, and at most one that is being built to replace it.
create table index_generations (
    name text primary key,
    live boolean not null unique,
    embedder text not null,
    scheme integer not null,
    dimensions integer not null,
    model jsonb not null,
    hash_key bytea not null,
    -- Whether it may copy the vectors of the generation that it replaces.
    copies_vectors boolean not null,
    -- False while it is being built or repaired, when a search of it would miss memories.
    whole boolean not null default false,
    -- Ids from here on have yet to be compared with the collection. Null when no comparison is under way.
    unchecked_from uuid default '00000000-0000-0000-0000-000000000000',
    checked bigint not null default 0,
    -- The collection holds one of these two, unless it or this database was lost or restored.
    mark bigint,
    next_mark bigint
);

-- Changes that the index is not yet known to hold durably. Writers only append, so they never wait for the sweeper.
create table index_owed (
    seq bigint generated always as identity primary key,
    memory_id uuid not null,
    owed_at timestamptz not null default clock_timestamp()
);

create function owe_index() returns trigger language plpgsql as $$
begin
    insert into memory.index_owed (memory_id) values (coalesce(new.id, old.id));
    return null;
end
$$;

create trigger owe_index after insert or delete on memories
    for each row execute function owe_index();

create trigger owe_index_on_change after update on memories
    for each row when ((old.version, old.state, old.audience) is distinct from (new.version, new.state, new.audience))
    execute function owe_index();
