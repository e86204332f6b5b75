"""An internal service that calls Memoranda over gRPC: it writes, searches, erases, and watches the feed meanwhile.

Usage: python examples/grpc_caller.py CREDENTIALS, the credentials.json in a stack's data folder.
"""

import argparse
import json
from pathlib import Path
from uuid import uuid4

import grpc

from memoranda.v1 import erasure_pb2, feed_pb2, memory_pb2
from memoranda.v1.erasure_pb2_grpc import ErasureServiceStub
from memoranda.v1.feed_pb2_grpc import FeedServiceStub
from memoranda.v1.memory_pb2_grpc import MemoryServiceStub
from memoranda.v1.resources_pb2 import Scope

TIMEOUT_SECONDS = 30


def main(addresses: dict[str, str], key: str, workspace_id: str) -> None:
    scope = Scope(workspace_id=workspace_id, agent_id="billing", user_id="ana")
    authorized = (("authorization", f"Bearer {key}"),)
    with (
        grpc.insecure_channel(addresses["memory"]) as memory_channel,
        grpc.insecure_channel(addresses["erasure"]) as erasure_channel,
        grpc.insecure_channel(addresses["feed"]) as feed_channel,
    ):
        memories, erasure = MemoryServiceStub(memory_channel), ErasureServiceStub(erasure_channel)

        # With the same idempotency key, a write that timed out can be sent again safely.
        write = memory_pb2.AddMemoryRequest(scope=scope, content="Ana wants her invoices in euros")
        repeatable = (*authorized, ("idempotency-key", uuid4().hex))
        memory = memories.AddMemory(write, metadata=repeatable, timeout=TIMEOUT_SECONDS).memory

        search = memory_pb2.SearchMemoriesRequest(scope=scope, query="which currency for invoices?", limit=1)
        for result in memories.SearchMemories(search, metadata=authorized, timeout=TIMEOUT_SECONDS).results:
            print(f"found: {result.memory.content}")

        # The stream gives what has happened, then each change as it happens. Resume with a `seq` as `cursor`.
        watch = feed_pb2.WatchChangesRequest(scope=scope, memory_id=memory.id)
        for change in FeedServiceStub(feed_channel).WatchChanges(watch, metadata=authorized):
            print(f"watched: {feed_pb2.ChangeAction.Name(change.action)} by {change.actor}")
            if change.action == feed_pb2.CHANGE_ACTION_CREATE:
                delete = erasure_pb2.DeleteMemoryRequest(scope=scope, id=memory.id)
                erasure.DeleteMemory(delete, metadata=authorized, timeout=TIMEOUT_SECONDS)
            elif change.action == feed_pb2.CHANGE_ACTION_DELETE:
                break

        try:
            read = memory_pb2.GetMemoryRequest(scope=scope, id=memory.id)
            memories.GetMemory(read, metadata=authorized, timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            print(f"read again: {error.code().name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("credentials", type=Path)
    credentials = json.loads(parser.parse_args().credentials.read_text())
    main(credentials["grpc"], credentials["apiKey"], credentials["workspaceId"])
