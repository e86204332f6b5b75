"""Optimises a copy of a shard in a child process, since Edge's `optimize()` holds the GIL until it is done."""

import asyncio
import ctypes
import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from qdrant_edge import EdgeShard

from memoranda_memory.index.stores.store import StoreError

PR_SET_PDEATHSIG = 1
NICENESS = 10
COPY_BYTES = 1 << 20


async def copy_shard(source: Path, target: Path) -> None:
    copying = asyncio.ensure_future(asyncio.to_thread(shutil.copytree, source, target, copy_function=_copy_sparse))
    try:
        await asyncio.shield(copying)
    finally:
        await asyncio.wait([copying])  # a thread cannot be cancelled, and must not outlive the clean-up


async def optimize(shard: Path) -> None:
    # Popen uses vfork. The event loop's own subprocesses fork, which gRPC's threads do not allow.
    with subprocess.Popen([sys.executable, "-m", __name__, shard], stdin=subprocess.DEVNULL) as child:
        try:
            while child.poll() is None:
                await asyncio.sleep(0.1)
        finally:
            child.kill()
    if child.returncode:
        raise StoreError(f"optimising the index ended with status {child.returncode}")


def _copy_sparse(source: str, target: str) -> None:
    """Edge's files are mostly holes, which `shutil.copyfile` would fill."""
    with open(source, "rb", buffering=0) as reader, open(target, "wb") as writer:
        size = os.fstat(reader.fileno()).st_size
        position = 0
        while position < size:
            try:
                position = reader.seek(position, os.SEEK_DATA)
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise
                break
            length = min(reader.seek(position, os.SEEK_HOLE) - position, COPY_BYTES)
            writer.seek(position)
            position += writer.write(os.pread(reader.fileno(), length, position))
        writer.truncate(size)
        os.fsync(writer.fileno())


if __name__ == "__main__":
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.nice(NICENESS)
    copy = EdgeShard.load(sys.argv[1])
    copy.optimize()
    copy.close()
