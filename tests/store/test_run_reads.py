from queues.model.run import JobType, RunFigures, RunOutcome, StoredRun
from queues.store.runs import RunQuery


def test_counts_agree_with_totals_and_a_text_is_found_in_a_types_name(store):
    now, figures = int(store.clock.now()) // 60 * 60, store.run_figures
    job_type = JobType(2**51, "server", "rq", "queue", "mail", "send", now, now)
    figures.save_types([job_type])
    figures.add({(job_type.id, now - 60 * ago): RunFigures(3, 2, 1, 4, 5) for ago in (0, 7, 70, 3000)})
    for start in (now - 60, now - 7200, now - 7 * 86400):
        assert figures.counts([job_type.id], start) == figures.totals([job_type.id], start) != {}
    assert (figures.type_with_id(job_type.id), figures.type_with_id(1)) == (job_type, None)
    assert store.runs.extent([]) == (0, None)
    store.runs.add([StoredRun(job_type.id, "1", RunOutcome.FAILED, now, now, *[None] * 6)])
    assert store.runs.extent([job_type.id]) == (1, now)
    for named, found in (([], 0), ([job_type.id], 1)):
        assert len(store.runs.latest(RunQuery([job_type.id], text="send", named=named), 5)) == found
