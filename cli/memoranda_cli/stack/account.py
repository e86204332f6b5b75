"""Postgres refuses to run as root. This finds a way to run it that still reaches root's folders."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import click

NOBODY = 65534


@dataclass(frozen=True)
class Account:
    prefix: tuple[str, ...]
    """Goes before a command to run it under this account."""
    uid: int
    """Who must own the cluster's files."""

    def adopt(self, path: Path) -> None:
        if path.stat().st_uid != self.uid:
            for entry in [*path.rglob("*"), path]:  # the folder last, so that an interrupted pass is repeated
                os.chown(entry, self.uid, -1, follow_symlinks=False)


# Root under another number, without its capabilities. Files stay root's.
USER_NAMESPACE = Account(("unshare", "--user", f"--map-user={NOBODY}"), 0)

# For containers that forbid user namespaces. One capability is kept, to pass through folders closed to other users.
UNPRIVILEGED = Account(
    (
        *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"),
        *("--inh-caps=+dac_override", "--ambient-caps=+dac_override", "--securebits=+no_setuid_fixup"),
    ),
    NOBODY,
)


def account_for(folder: Path, program: Path) -> Account:
    """An account that is not root, and that can write in `folder` and run `program`."""
    if os.geteuid() != 0:
        return Account((), os.geteuid())
    for account in (USER_NAMESPACE, UNPRIVILEGED):
        probe = [*account.prefix, "test", "-w", str(folder), "-a", "-x", str(program)]
        if shutil.which(probe[0]) and subprocess.run(probe, capture_output=True).returncode == 0:
            return account
    raise click.ClickException(
        "Postgres cannot run as root, and neither `unshare --user` nor `setpriv` works here. "
        "Run this as an ordinary user, or set MEMORANDA_DATABASE_URL and MEMORANDA_LEDGER_URL."
    )
