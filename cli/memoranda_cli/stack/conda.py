"""Programs from conda-forge, installed once into the user's cache."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import click


def installed(name: str, *specs: str) -> Path:
    """The folder of programs of the cached environment `name`. Needs the network only while `specs` are not there."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memoranda"
    prefix, wanted = cache / name, "\n".join(specs)
    receipt = prefix / "installed-specs"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not receipt.exists() or receipt.read_text() != wanted:
            click.echo(f"Installing {', '.join(specs)} from conda-forge into {prefix} (once)", err=True)
            shutil.rmtree(prefix, ignore_errors=True)
            # A process of its own gives the solver's memory back when it ends.
            installer = [sys.executable, "-P", "-m", __name__, str(prefix), *specs]
            if subprocess.run(installer, pass_fds=[lock.fileno()]).returncode:
                raise click.ClickException(f"Could not install {name}. The first use needs access to conda-forge.")
            receipt.write_text(wanted)
    return prefix / "bin"


async def _install(prefix: str, specs: list[str]) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    click.echo(f"Fetching {len(records)} packages, {megabytes:.0f} MB", err=True)
    await rattler.install(records, prefix, show_progress=True)


if __name__ == "__main__":
    try:
        asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error))
