from queues.catalog.discovery import discover
from queues.monitor.sampler import Sampler


def test_configured_queues_need_no_scan_and_discovery_goes_in_bounded_steps(r, deck):
    r.mset({f"other:{at}": "" for at in range(50_000)})
    r.rpush("mail", 1)
    r.rpush("hidden", 1)
    client = deck.catalog.clients["default"]
    r.config_resetstat()
    assert [stats.name for stats in Sampler(deck.catalog, client).take().queue_stats] == ["mail"]
    assert "cmdstat_scan" not in r.info("commandstats")
    steps = len(list(discover(deck.catalog, client)))
    assert r.info("commandstats")["cmdstat_scan"]["calls"] <= steps
    assert steps > 50
    assert [queue.name for queue in deck.catalog.queues(client)] == ["mail", "hidden"]
