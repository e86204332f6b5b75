"""`memoranda up`."""

import json
import stat
import subprocess
from contextlib import suppress

import psutil

from tests.support.caller import Caller
from tests.support.stack import SERVICES, free_port
from tests.support.waiting import eventually


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def alive(processes):
    return list(filter(is_alive, processes))


def await_welcome(stack, times):
    """Until `up` has printed it, a part that fails to start is not retried, and /readyz may be an earlier stack's."""
    eventually(lambda: stack.logs().count("Memoranda is ready") == times, 240)


def test_keys_are_private(stack):
    for name in ("credentials.json", "installation.json"):
        assert stat.S_IMODE((stack.data_dir / name).stat().st_mode) == 0o600
    assert stack.admin.key not in stack.logs() and stack.operator.key not in stack.logs()


def test_everything_listens_on_loopback_only(stack):
    sockets = [socket for name in (*SERVICES, "postgres") for socket in stack.process(name).net_connections()]
    hosts = {socket.laddr.ip.removeprefix("::ffff:") for socket in sockets if socket.status == psutil.CONN_LISTEN}
    assert hosts == {"127.0.0.1"}


def test_the_printed_requests_store_and_recall(stack):
    eventually(lambda: "KEY=" in stack.logs())
    script = "KEY=" + stack.logs().split("KEY=")[1].split("\n\n")[0]
    replies = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout
    stored, end = json.JSONDecoder().raw_decode(replies)
    assert json.loads(replies[end:])["results"][0]["memory"]["id"] == stored["id"]


def test_a_second_up_is_refused(stack):
    refusal = stack.run("up", "--port", free_port(), status=1)
    assert f"already running in {stack.data_dir} (process {stack.supervisor.pid})" in refusal
    assert stack.is_ready()


def test_it_outlives_its_parts_and_they_do_not_outlive_it(own_stack):
    stack = own_stack()
    await_welcome(stack, 1)
    ana, credentials = stack.new_workspace().within(userId="ana"), stack.credentials
    memory = ana.add("The ferry leaves at noon")

    for name in (*SERVICES, "postgres"):
        stack.kill(name)
    stack.await_ready()
    assert ana.search("ferry") == [memory]

    children = psutil.Process(stack.supervisor.pid).children(recursive=True)
    stack.supervisor.kill()
    stack.supervisor.wait()
    stack.launch()
    await_welcome(stack, 2)
    assert alive(children) == []
    assert stack.credentials == credentials and ana.search("ferry") == [memory]

    children = psutil.Process(stack.supervisor.pid).children(recursive=True)
    stack.stop()
    assert stack.supervisor.returncode == 0 and alive(children) == []


def test_outside_databases_and_a_revoked_admin_key(own_stack, new_database):
    urls = {"MEMORANDA_DATABASE_URL": new_database(), "MEMORANDA_LEDGER_URL": new_database()}
    stack = own_stack(**urls)
    first = stack.credentials
    assert [first["databaseUrl"], first["ledgerUrl"]] == list(urls.values())
    assert not (stack.data_dir / "postgres").exists()

    [key] = stack.admin.get("/v1/keys")["keys"]
    stack.admin.delete(f"/v1/keys/{key['id']}")
    stack.stop()
    stack.start()
    eventually(lambda: stack.credentials["apiKey"] != first["apiKey"])
    Caller(stack.http, first["apiKey"]).get("/v1/workspaces", 401)
    assert [workspace["id"] for workspace in stack.admin.get("/v1/workspaces")["workspaces"]] == [first["workspaceId"]]
