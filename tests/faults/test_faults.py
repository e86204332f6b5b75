"""Every fault in turn, on one stack under load. The soak in benchmarks/ repeats them and times the recovery."""

import pytest

from tests.faults.load import Load
from tests.faults.scenarios import FAULTS, rigged


@pytest.mark.timeout(900)
def test_no_acknowledged_write_is_lost_and_nothing_erased_returns():
    with rigged() as rig:
        with rig.load.running():
            outcomes = {name: rig.suffer(name) for name in FAULTS}
        assert rig.load.audit() == []
        assert '"level": "error"' not in rig.stack.logs(), rig.stack.logs()
    for name in ("kill -9 memory", "kill -9 erasure", "kill -9 feed", "Qdrant unreachable"):
        assert outcomes[name].answers["503"], f"the load never met: {name}"
    assert outcomes["kill -9 evals"].answers.keys() == {"ok"}
    assert all(min(len(user.kept), len(user.erased)) >= len(FAULTS) for user in rig.load.users)


def test_the_audit_notices_a_lost_write_and_a_memory_that_is_back(app):
    (user,) = Load(app, users=1).users
    user.round()
    assert user.audit() == []
    user.kept, user.erased = user.erased, user.kept
    assert {problem.partition(" ")[2] for problem in user.audit()} >= {"is lost", "is not found", "is back"}
