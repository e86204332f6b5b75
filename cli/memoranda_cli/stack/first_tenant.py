"""The tenant, workspace and admin key that make a new stack usable at once."""

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memoranda.v1 import admin_pb2, admin_pb2_grpc
from memoranda_cli.stack.folder import DataFolder, Installation

NAME = "default"
DEADLINE_SECONDS = 10
CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
]


def bearer(key: str) -> tuple[tuple[str, str], ...]:
    return (("authorization", f"Bearer {key}"),)


def ensure_first_tenant(
    memory: grpc.Channel, folder: DataFolder, installation: Installation, operator_key: str
) -> bool:
    """Give `installation` a working admin key and a workspace. False while the memory service is not ready.

    Each step looks before it creates, so a start that was cut short is finished by the next.
    """
    admin = admin_pb2_grpc.AdminServiceStub(memory)
    check_health = health_pb2_grpc.HealthStub(memory).Check  # type: ignore[attr-defined]  # missing from its stubs
    try:
        health = check_health(health_pb2.HealthCheckRequest(), DEADLINE_SECONDS)
        if health.status != health_pb2.HealthCheckResponse.SERVING:
            return False
        if not installation.api_key or not _is_accepted(admin, installation.api_key):
            installation.api_key = _new_admin_key(admin, operator_key)
            folder.save(installation)
        installation.workspace_id = _oldest_workspace(admin, installation.api_key)
    except grpc.RpcError as error:
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            return False
        raise
    folder.save(installation)
    return True


def _is_accepted(admin: admin_pb2_grpc.AdminServiceStub, key: str) -> bool:
    """A kept key stops working when it is revoked, or when the stack is given another database."""
    try:
        admin.ListWorkspaces(admin_pb2.ListWorkspacesRequest(limit=1), DEADLINE_SECONDS, bearer(key))
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.UNAUTHENTICATED:
            return False
        raise
    return True


def _new_admin_key(admin: admin_pb2_grpc.AdminServiceStub, operator_key: str) -> str:
    operator = bearer(operator_key)
    for tenant in admin.ListTenants(admin_pb2.ListTenantsRequest(limit=500), DEADLINE_SECONDS, operator).tenants:
        if tenant.name == NAME:
            return admin.IssueAdminKey(admin_pb2.IssueAdminKeyRequest(id=tenant.id), DEADLINE_SECONDS, operator).api_key
    return admin.CreateTenant(admin_pb2.CreateTenantRequest(name=NAME), DEADLINE_SECONDS, operator).api_key


def _oldest_workspace(admin: admin_pb2_grpc.AdminServiceStub, key: str) -> str:
    existing = admin.ListWorkspaces(admin_pb2.ListWorkspacesRequest(limit=1), DEADLINE_SECONDS, bearer(key)).workspaces
    if existing:
        return existing[0].id
    return admin.CreateWorkspace(admin_pb2.CreateWorkspaceRequest(name=NAME), DEADLINE_SECONDS, bearer(key)).id
