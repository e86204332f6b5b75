from memoranda.v1.internal_pb2 import AuthenticateRequest, Grant
from memoranda_common.access.caller import Caller
from memoranda_common.fields import optional_id
from memoranda_memory.access import keys, tenants, workspaces
from memoranda_memory.app import App, Feature


async def authenticate(app: App, caller: Caller, request: AuthenticateRequest) -> Grant:
    """Past our own cache, because the asking service has one too and the two delays would add up."""
    return await app.authenticator.look_up(request.key, optional_id(request, "workspace_id"), request.uncounted)


def feature(app: App) -> Feature:
    return Feature(
        app.serve(
            Authenticate=authenticate,
            CreateTenant=tenants.create_tenant,
            ListTenants=tenants.list_tenants,
            IssueAdminKey=tenants.issue_admin_key,
            CreateWorkspace=workspaces.create_workspace,
            ListWorkspaces=workspaces.list_workspaces,
            GetPolicy=workspaces.get_policy,
            SetPolicy=workspaces.set_policy,
            CreateKey=keys.create_key,
            ListKeys=keys.list_keys,
        )
    )
