create table webhooks (
    id uuid primary key default gen_random_uuid(),
    ordinal bigint generated always as identity,
    tenant_id uuid not null,
    workspace_id uuid not null,
    url text not null,
    actions action[] not null,              -- empty: all
    secret bytea not null,
    old_secret bytea,                       -- signs too, until its time is up
    old_secret_until timestamptz,
    queued_through bigint not null,         -- every change up to this seq has been given its delivery
    trimmed_at_seq bigint not null default 0,   -- queued_through, when the delivery log was last trimmed
    disabled boolean not null default false,
    closed_at timestamptz,                  -- its workspace is erased, and it is kept only to be told so
    created_at timestamptz not null default now()
) with (fillfactor = 50);
create index on webhooks (workspace_id, ordinal);
create index on webhooks (tenant_id, ordinal);

create table deliveries (
    webhook_id uuid references webhooks on delete cascade,
    seq bigint,
    status text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
    attempts int not null default 0,
    last_status_code int,
    last_error text,
    traceparent text,
    last_attempt_at timestamptz,
    next_attempt_at timestamptz default now(),  -- during an attempt: when to give it up for lost
    created_at timestamptz not null default now(),
    primary key (webhook_id, seq)
) with (autovacuum_vacuum_scale_factor = 0.02);
create index on deliveries (webhook_id, next_attempt_at, seq) where status = 'pending';
