"""`memoranda export` and `import`, against a running stack."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from uuid import uuid4

import pytest


def test_an_export_imports_with_owners_and_links(cli, admin, ana, tmp_path):
    old = ana.add("Lives in Porto", confidence=0, metadata={"n": 10**30})
    ana.add("Lives in Lisbon", supersedes=old)
    admin.add("Returns take 30 days")
    assert "3 memories" in cli("export", tmp_path / "all.jsonl").stderr
    other = admin.new_workspace()
    target = ("--workspace", other.scope["workspaceId"])
    assert "keeps owners" in cli("import", tmp_path / "all.jsonl", "--user", "ana", *target, status=2).stderr
    new_ids = cli.json("import", tmp_path / "all.jsonl", *target)["newIds"]
    copy = other.within(userId="ana").read(new_ids[old])
    assert (copy["confidence"], copy["metadata"], copy["userId"]) == (0, {"n": 10**30}, "ana")
    assert other.read(copy["supersededBy"])["content"] == "Lives in Lisbon"
    assert cli.json("import", "-", *target, stdin=cli("export").stdout)["skipped"] == 3


def test_importing_again_stores_nothing_twice_and_revives_nothing(cli, ana, saved):
    rows = ["ok,ana,chat,message", "ok,ana,chat,message", "Likes tea,ana,,"]
    file = saved("chat.csv", "\n".join(["content,user,run,type", *rows]))
    assert cli.json("import", file, "--dry-run") == {"rows": 3} and ana.listed() == []
    assert cli.json("import", file)["imported"] == 3
    ana.erase(ana.listed()[-1])
    longer = saved("more.csv", "\n".join(["content,user,run,type", "Likes jazz,ana,,", *rows]))
    assert cli.json("import", longer) == {"imported": 1, "skipped": 3, "withheld": 0, "newIds": {}}


def test_a_mem0_dump(cli, admin, saved):
    own_id = str(uuid4())
    first = {"id": own_id, "memory": "Is vegetarian", "hash": "9e1", "user_id": "ana", "metadata": {"via": "chat"}}
    first |= {"categories": ["food"], "created_at": "2025-11-01T02:13:32.828364-07:00", "updated_at": None}
    second = {"id": str(uuid4()), "memory": "Wants a refund", "run_id": "s1", "metadata": None, "role": "user"}
    cli("import", saved("mem0.json", {"results": [first, second]}))
    stored, of_a_run = cli.json("list", "--all")
    assert (stored["id"], stored["content"], stored["userId"]) == (own_id, "Is vegetarian", "ana")
    assert (stored["tags"], stored["metadata"]) == (["food"], {"via": "chat"})
    assert stored["createdAt"] == "2025-11-01T09:13:32.828364Z"
    assert of_a_run["metadata"] == {"role": "user"} and admin.within(userId="ben").listed() == []


def test_a_bad_row_after_the_first_batch_stores_nothing(cli, saved):
    lines = [json.dumps({"content": f"note {number}"}) for number in range(600)] + ['{"content": "x", "type": "idea"}']
    assert "line 601: type must be one of" in cli("import", saved("a.jsonl", "\n".join(lines)), status=2).stderr
    assert cli.json("list", "--all") == []
    assert cli.json("import", saved("a.jsonl", "\n".join(lines[:501])))["imported"] == 501


def test_an_empty_file_is_not_a_success(cli, saved):
    assert "holds no rows" in cli("import", saved("a.jsonl", ""), status=2).stderr


def test_a_row_that_only_the_server_refuses_is_named(cli, admin, saved):
    admin.unscoped().put(f"/v1/workspaces/{admin.scope['workspaceId']}/policy", secretHandling="reject")
    file = saved("a.csv", "content\nfine\nthe token is ghp_" + "aB3dE5gH7jK9" * 3)
    assert "line 3: " in cli("import", file, status=2).stderr


@pytest.fixture(params=[b"", b'{"error":{"status":503,"code":"unavailable","detail":"down"}}\n'])
def breaking_server(request):
    """Sends one line of an export, perhaps a problem, and drops the connection."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            is_export = self.path.startswith("/v1/export")
            chunk = b'{"content":"first"}\n' + request.param if is_export else b"{}"
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n")
            self.wfile.write(b"%x\r\n%s\r\n%s" % (len(chunk), chunk, b"" if is_export else b"0\r\n\r\n"))
            self.close_connection = True

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_export_that_broke_off_never_looks_complete(cli, breaking_server, saved):
    good = saved("good.jsonl", "yesterday's")
    cli("export", good, status=6, MEMORANDA_URL=breaking_server)
    assert [file.read_text() for file in good.parent.iterdir()] == ["yesterday's"]
    piped = cli("export", status=6, MEMORANDA_URL=breaking_server).stdout
    assert "the export broke off" in cli("import", "-", stdin=piped, status=2).stderr


@pytest.mark.parametrize(
    "written",
    [
        {"content": "a://u:p@h " * 3000, "tags": ["a://u:p@h " * 25]},
        {"content": "Was a pilot", "validTo": "2001-01-01"},
    ],
    ids=["grown by redaction", "ended before it was written"],
)
def test_whatever_was_stored_imports_again(cli, admin, ana, written):
    stored, other = ana.post("/v1/memory", **written), admin.new_workspace()
    reply = cli.json("import", "-", "--workspace", other.scope["workspaceId"], stdin=cli("export").stdout)
    copy = other.read(reply["newIds"][stored["id"]])
    assert all(copy[field] == stored[field] for field in ("content", "tags", "validFrom", "validTo"))
