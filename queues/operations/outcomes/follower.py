"""Noting which messages an operation moves, so that they can be recognised later."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from queues.broker.progress import Progress
from queues.model.outcome import Fingerprint, Outcome
from queues.store.followed import NO_MARKER, BatchMarker, FollowedBatch, FollowedRecords, IdRange


class Follower:
    """Notes each batch before it runs, and corrects it from its receipt, so the record outlasts a crash."""

    def __init__(self, records: FollowedRecords, operation_id: str) -> None:
        self._records, self._id = records, operation_id
        self._last: FollowedBatch | None = None
        self._knows_last = False

    def reset(self) -> None:
        self._knows_last = False

    def expect(
        self, progress: Progress, fingerprints: Sequence[Fingerprint], marker: BatchMarker = NO_MARKER
    ) -> None:
        outcomes = Outcome.WAITING * len(fingerprints)
        self._last = FollowedBatch(self._id, progress.changed, fingerprints, outcomes, marker=marker)
        self._records.add(self._last)
        self._knows_last = True

    def settle(self, progress: Progress) -> None:
        """Drops those of the last batch that did not move. Call it before the next batch, and at the end."""
        if not self._knows_last and progress.changed:
            self._last = next(self._records.batches(self._id, progress.changed, newest_first=True), None)
            self._knows_last = True
        last = self._last
        if last and last.first < progress.changed < last.end:
            skipped = set(progress.skipped)
            moved = [each for at, each in enumerate(last.fingerprints) if at not in skipped]
            moved = moved[: progress.changed - last.first]
            outcomes, found_at = last.outcomes[: len(moved)], last.found_at[: len(moved)]
            self._last = replace(last, fingerprints=moved, outcomes=outcomes, found_at=found_at)
            self._records.add(self._last)

    def end_range(self, progress: Progress, last_id: Callable[[], str]) -> None:
        """After `settle`: notes the stream's last id, if the last batch has run and has none yet."""
        last = self._last
        id_range = last.marker.id_range if last else None
        if last and last.first < progress.changed and id_range and id_range.last == "+":
            self._last = replace(last, marker=BatchMarker(IdRange(id_range.before, last_id())))
            self._records.save_marker(self._last)
