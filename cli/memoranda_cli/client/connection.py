"""The options that say which stack a command talks to, and as whom."""

import functools
import os
import re
from collections.abc import Callable
from typing import Any
from uuid import UUID

import click
from click.core import ParameterSource

from memoranda_cli.client.api import Api
from memoranda_cli.client.failures import Exit, Failure
from memoranda_cli.stack.folder import DataFolder, data_dir_option

Command = Callable[..., None]

_SUBJECT = {
    "user": "The user to act for.",
    "agent": "The agent to act as.",
    "application": "The application to act as.",
}


def in_tenant(command: Command) -> Command:
    """Passes an `Api` that names no workspace and no subject."""

    @functools.wraps(command)
    def run(folder: DataFolder, **arguments: Any) -> None:
        command(connect(folder).unscoped(), **arguments)

    return data_dir_option(run)


def in_workspace(command: Command) -> Command:
    """Passes an `Api` that is scoped to the workspace and subject of the options."""

    @functools.wraps(command)
    def run(folder: DataFolder, workspace: str | None, **arguments: Any) -> None:
        api = connect(folder).within(**{f"{part}Id": arguments.pop(part) for part in _SUBJECT})
        command(api if workspace is None else api.within(workspaceId=workspace_id(api, workspace)), **arguments)

    decorated = data_dir_option(run)
    parts = {"workspace": "A workspace's id or name. Default: the key's, or the local stack's first."} | _SUBJECT
    for part, meaning in reversed(parts.items()):
        variable = f"MEMORANDA_{part.upper()}_ID"
        option = click.option(f"--{part}", f"--{part}-id", part, envvar=variable, metavar="ID", help=meaning)
        decorated = option(decorated)
    return decorated


def was_typed(parameter: str) -> bool:
    return click.get_current_context().get_parameter_source(parameter) is ParameterSource.COMMANDLINE


def require_typed_subject(api: Api) -> None:
    """For what cannot be undone: a variable left in the shell must neither choose nor narrow whom it hits."""
    for part in _SUBJECT:
        if api.scope[f"{part}Id"] is not None and not was_typed(part):
            raise Failure(f"MEMORANDA_{part.upper()}_ID is set. Unset it, or pass --{part}.", Exit.BAD_INPUT)


def connect(folder: DataFolder) -> Api:
    """A key goes only to the address that it came with, and `--data-dir` outranks MEMORANDA_URL."""
    url, key = os.environ.get("MEMORANDA_URL"), os.environ.get("MEMORANDA_API_KEY", "").strip()
    if not re.fullmatch("[!-~]*", key):
        raise Failure("MEMORANDA_API_KEY holds characters that no key has.", Exit.BAD_INPUT)
    if url and not was_typed("folder"):
        if not key:
            raise Failure("MEMORANDA_URL is set, so MEMORANDA_API_KEY must be too.", Exit.BAD_INPUT)
        if not url.startswith(("http://", "https://")):
            raise Failure("MEMORANDA_URL must start with http:// or https://.", Exit.BAD_INPUT)
        return Api(url.strip().rstrip("/"), key, {})
    # Another program may have the port of a stack that has stopped, and must not be sent its key.
    if not folder.is_running() or not folder.credentials_file.exists():
        raise Failure(
            f"No stack is running in {folder.path}. Start one with `memoranda up`, name its folder with --data-dir, "
            "or set MEMORANDA_URL and MEMORANDA_API_KEY.",
            Exit.UNAVAILABLE,
        )
    credentials = folder.credentials()
    if key and not url:
        return Api(credentials["url"], key, {})
    return Api(credentials["url"], credentials["apiKey"], {"workspaceId": credentials["workspaceId"]})


def resource_id(text: str) -> str:
    """Checked here because it becomes part of a path."""
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError(f"{text!r} is not a UUID.") from None


def workspace_id(api: Api, id_or_name: str) -> str:
    try:
        return resource_id(id_or_name)
    except ValueError:
        named = [w["id"] for w in api.unscoped().pages("/v1/workspaces", "workspaces") if w["name"] == id_or_name]
    if not named:
        raise Failure(f"No workspace is named {id_or_name!r}. See `memoranda workspaces list`.", Exit.NOT_FOUND)
    if len(named) > 1:
        raise Failure(f"Several workspaces are named {id_or_name!r}. Give an id: {', '.join(named)}", Exit.BAD_INPUT)
    return str(named[0])
