"""Keep a workspace's current memories in a SQLite file, by following its change feed.

Usage: python examples/feed_mirror.py FILE [--follow]. The key needs `read` and `curate`, and no bound subject.
"""

import argparse
import sqlite3
from contextlib import closing

from memoranda_sdk import Memoranda, NotFound
from memoranda_sdk.models import Change, Memory

SCHEMA = """
    PRAGMA secure_delete = ON;  -- erased text must not linger in the file
    CREATE TABLE IF NOT EXISTS memories (id TEXT PRIMARY KEY, user_id TEXT, visibility TEXT, content TEXT);
    CREATE TABLE IF NOT EXISTS progress (cursor TEXT);
"""


def current(client: Memoranda, memory_id: str) -> Memory | None:
    """A change holds no content, and the memory may have changed again since, so ask for it as it is now."""
    try:
        memory = client.get(memory_id)
    except NotFound:
        return None
    return memory if memory.state == "active" and memory.superseded_at is None else None


def apply(client: Memoranda, mirror: sqlite3.Connection, change: Change) -> None:
    with mirror:  # one transaction, so that after a crash the cursor still matches the rows
        if change.memory_id and (memory := current(client, change.memory_id)):
            row = (memory.id, memory.user_id, memory.visibility, memory.content)
            mirror.execute("INSERT OR REPLACE INTO memories VALUES (?, ?, ?, ?)", row)
        else:
            mirror.execute("DELETE FROM memories WHERE id = ?", (change.memory_id,))
        mirror.execute("INSERT OR REPLACE INTO progress (rowid, cursor) VALUES (1, ?)", (change.seq,))
    print(change.action, change.memory_id, flush=True)


def catch_up(client: Memoranda, mirror: sqlite3.Connection, follow: bool) -> None:
    mirror.executescript(SCHEMA)
    (cursor,) = mirror.execute("SELECT cursor FROM progress").fetchone() or (None,)
    try:
        for change in client.tail_changes(cursor) if follow else client.list_changes(cursor=cursor, limit=500):
            apply(client, mirror, change)
    except NotFound:
        mirror.executescript("BEGIN; DELETE FROM memories; DELETE FROM progress; COMMIT;")
        print("The workspace is gone, so the mirror was emptied.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--follow", action="store_true", help="keep running after catching up")
    arguments = parser.parse_args()
    with Memoranda() as memoranda, closing(sqlite3.connect(arguments.file)) as database:
        catch_up(memoranda, database, arguments.follow)
