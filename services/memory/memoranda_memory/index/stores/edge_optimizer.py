"""Optimises a copy of a shard in a child process, since Edge's `optimize()` holds the GIL until it is done."""

import asyncio
import ctypes
import errno
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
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
    with open(target, "wb") as writer:
        for position, data in _contents(source):
            writer.seek(position)
            writer.write(data)
        writer.truncate(os.path.getsize(source))
        os.fsync(writer.fileno())


def _contents(file: str | Path) -> Iterator[tuple[int, bytes]]:
    """Each stretch of data with its position. Edge's files are mostly holes, which a plain copy would fill."""
    with open(file, "rb", buffering=0) as reader:
        position = 0
        while True:
            try:
                position = reader.seek(position, os.SEEK_DATA)
            except OSError as error:
                if error.errno == errno.ENXIO:  # no more data
                    return
                raise
            length = min(reader.seek(position, os.SEEK_HOLE) - position, COPY_BYTES)
            yield position, os.pread(reader.fileno(), length, position)
            position += length


if __name__ == "__main__":
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.nice(NICENESS)
    copy = EdgeShard.load(sys.argv[1])
    copy.optimize()
    copy.close()
    # Closing drops the files from the page cache. The parent would wait for the disk while it holds the GIL.
    for file in filter(Path.is_file, Path(sys.argv[1]).rglob("*")):
        for _ in _contents(file):
            pass
