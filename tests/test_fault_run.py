import pytest

from benchmarks.deployments import Clustered, Single
from benchmarks.fault_rig import BACKLOG
from benchmarks.faults import FAILURES, SCHEDULE, fault_run
from benchmarks.traffic import Traffic
from benchmarks.worker_traffic import LINES


@pytest.mark.parametrize("deployment", [Single, Clustered])
@pytest.mark.slow
def test_no_fault_loses_or_doubles_a_message(deployment):
    counts = fault_run({deployment: dict.fromkeys(SCHEDULE[deployment], 1)}, {}, {})
    assert {name: counts[name] for name in FAILURES} == dict.fromkeys(FAILURES, 0)
    assert counts["messages"] > counts["rounds"] * BACKLOG
    assert counts["changed"] > counts["rounds"] * BACKLOG / 2
    assert any(counts[fault] for fault in SCHEDULE[deployment])


@pytest.mark.slow
def test_no_worker_cap_or_arrival_loses_or_doubles_a_message():
    further = {"by hand": len(LINES), "by a policy": 1, "beside arrivals": 2}
    counts = fault_run({Single: {"CLIENT KILL": 0, "restart from a snapshot": 0}}, further, {})
    assert {name: counts[name] for name in FAILURES} == dict.fromkeys(FAILURES, 0)
    assert (counts["rounds"], counts["restored"] > 0, counts["later arrivals"] > 0) == (8, True, True)


def test_the_ledger_tells_a_lost_message_from_one_that_redis_dropped(tmp_path, cleanup):
    servers = Single(tmp_path, cleanup)
    traffic = Traffic(servers, "list", "mail", 0)
    traffic.produce("dead", 10)
    servers.secure()
    traffic.produce("dead", 3)
    servers.primaries[0].stop()
    servers.primaries[0].start()
    servers["mail"].lpop("mail:dead", 2)
    assert (len(traffic.ledger("dead") - traffic.held("dead").keys()), traffic.dropped()) == (2, 3)
