-- End a feed with a row that tells its mirrors to drop everything.
create function close_feed(tenant uuid, target uuid) returns void
language plpgsql as $$
declare
    level constant text := case when target = tenant then 'tenant' else 'workspace' end;
    notice constant jsonb := jsonb_build_array(jsonb_build_object(
        'action', 'delete', 'actor', 'system', 'actor_role', 'system', 'reason', level || '_deleted',
        'new_values', jsonb_build_object(level || '_id', target)));
begin
    perform from feed.feeds where id = target for update;
    if exists (select from feed.feeds where id = target and closed) then
        return;
    end if;
    perform feed.append(tenant, target, notice);
    update feed.webhooks set closed_at = now(), queued_through = (select head - 1 from feed.feeds where id = target)
    where workspace_id = target;
    update feed.feeds set closed = true where id = target;
    if level = 'workspace' then
        perform feed.append(tenant, null, notice);  -- nobody can read the workspace's own feed any more
    end if;
end $$;

-- Erase a workspace's feed or, with a null workspace, all of a tenant's. Each call does a bounded part: repeat it,
-- in a new transaction, while it returns true. A feed keeps its last row, which holds ids alone. The feed service
-- removes the webhooks once they have been sent that row.
create function forget(tenant_id uuid, workspace_id uuid) returns boolean
language plpgsql as $$
#variable_conflict use_column
declare
    budget int := 5000;
    removed int;
    doomed record;
begin
    perform feed.close_feed(forget.tenant_id, coalesce(forget.workspace_id, forget.tenant_id));
    for doomed in
        select id, closed from feed.feeds where id = forget.workspace_id and tenant_id = forget.tenant_id
        union all
        select id, closed from feed.feeds where forget.workspace_id is null and tenant_id = forget.tenant_id
    loop
        if not doomed.closed then
            perform feed.close_feed(forget.tenant_id, doomed.id);
            budget := greatest(budget - 50, 0);
        end if;
        declare
            notice constant bigint := (select head from feed.feeds where id = doomed.id);
        begin
            delete from feed.deliveries where (webhook_id, seq) in (
                select webhook_id, seq from feed.deliveries join feed.webhooks on id = webhook_id
                where workspace_id = doomed.id and seq < notice limit budget);
            get diagnostics removed = row_count;
            budget := budget - removed;
            delete from feed.changes where feed_id = doomed.id and seq = any (array(
                select seq from feed.changes where feed_id = doomed.id and seq < notice order by seq limit budget));
            get diagnostics removed = row_count;
            budget := budget - removed;
        end;
        if budget = 0 then
            return true;
        end if;
    end loop;
    return false;
end $$;
