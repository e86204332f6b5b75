-- The first answer to each Idempotency-Key. Replies are stored without their sensitive fields.
create table idempotency (
    slot bytea primary key,     -- hash of the API key's id and the Idempotency-Key
    request bytea not null,     -- keyed with the Idempotency-Key, which is not stored, so it cannot be guessed from
    reply bytea,
    error bytea,                -- with neither reply nor error, the request is in flight
    created_at timestamptz not null default now()
);
create index on idempotency (created_at);
