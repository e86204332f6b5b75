"""Who may change a memory, and how widely a key may write."""

from memoranda_common.access.caller import Caller
from memoranda_common.access.visibility import Subject, can_have, is_wider
from memoranda_common.errors import ApiError
from memoranda_memory.memories.record import Memory


def owner_of(writer: Subject) -> Subject:
    """The one field of a subject that decides who owns what it writes."""
    if writer.user_id is not None:
        return Subject(user_id=writer.user_id)
    if writer.agent_id is not None:
        return Subject(agent_id=writer.agent_id)
    return writer


def owns(subject: Subject, writer: Subject) -> bool:
    if subject.user_id is not None or writer.user_id is not None:
        return subject.user_id == writer.user_id
    if writer.agent_id is not None:
        return subject.agent_id == writer.agent_id
    return subject.application_id == writer.application_id


def may_change(caller: Caller, memory: Memory) -> bool:
    if memory.visibility == "tenant":
        return caller.workspace_id is None and caller.key.can("admin")
    return owns(caller.subject, memory.subject) or caller.key.can("curate")


def require_may_change(caller: Caller, memory: Memory) -> None:
    if may_change(caller, memory):
        return
    if memory.visibility == "tenant":
        raise ApiError("policy_denied", "a tenant-wide memory is changed only by an admin who names no workspace")
    raise ApiError("policy_denied", "only the memory's owner, or a key with `curate`, may change it")


def require_active(memory: Memory) -> None:
    if memory.state != "active":
        raise ApiError("quarantined", f"memory {memory.id} is {memory.state}")


def default_visibility(writer: Subject, memory_type: str) -> str:
    if writer.user_id is not None:
        return "user"
    if memory_type == "message":
        return "private"  # one forgotten id must not publish a transcript
    return "workspace" if writer.agent_id is None else "agent"


def require_may_write(caller: Caller, writer: Subject, memory_type: str, visibility: str) -> None:
    if is_wider(visibility, than=default_visibility(writer, memory_type)):
        caller.key.require("share", f"a memory with visibility `{visibility}`")
    if visibility == "tenant":
        caller.key.require("promote", "a tenant-wide memory")


def require_owner_field(writer: Subject, visibility: str) -> None:
    if not can_have(writer, visibility):
        raise ApiError("missing_owner", f"visibility `{visibility}` needs a memory with a {visibility}Id")
