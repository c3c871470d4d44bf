from benchmarks.faults import BACKLOG, FAULTS, fault_run
from benchmarks.traffic import Traffic
from tests.support.cluster import RedisCluster


def test_no_fault_loses_or_doubles_a_message():
    faults = [*FAULTS, "slot migration", "CLIENT KILL", "slot migration"]
    counts = fault_run(faults)
    assert [counts[name] for name in ("lost", "doubled", "failed", "stranded")] == [0, 0, 0, 0], counts
    assert counts["messages"] > len(faults) * BACKLOG
    assert counts["changed"] > len(faults) * BACKLOG / 2
    assert any(counts[fault] for fault in FAULTS)


def test_the_audit_notices_a_lost_message_and_a_doubled_one(tmp_path, cleanup):
    cluster = RedisCluster(tmp_path, cleanup)
    traffic = Traffic(cluster, "mail", 0)
    traffic.produce("mail:dead", 10)
    cluster["mail:dead"].lpop("mail:dead", 2)
    cluster["mail"].lpush("mail", cluster["mail:dead"].lindex("mail:dead", 0))
    assert traffic.audit() == {"messages": 10, "lost": 2, "doubled": 1}
