"""Takes messages that were named one by one."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress, islice, takewhile

from queues.broker.progress import Progress
from queues.broker.readers.spans import BATCH, fitting
from queues.model.keys import digest
from queues.model.message import Entry, Ref
from queues.model.queue import End, Kind
from queues.operations.steps.remover import Remover

_NEAR_THE_HEAD = 2000


class RefTaker:
    """The general path for refs. The plan holds all that it needs, so it stores and remembers nothing."""

    def __init__(self, remover: Remover) -> None:
        self._remover, self._plan, self._selection = remover, remover.plan, remover.selection
        self._layout = remover.execution.layout

    def prepare(self) -> None:
        pass

    def reset(self) -> None:
        pass

    def step(self, progress: Progress, room: int) -> Progress:
        waiting = self._plan.refs[progress.handled :]
        part = waiting[0].part
        source = self._selection.reader(part)
        most = fitting(source.measure()[1], min(room, self._layout.batch))
        refs = list(takewhile(lambda ref: ref.part == part, waiting[:most]))
        if self._plan.bins[part].may_rotate:
            refs = self._in_dead_list(part, refs, progress.changed)
        found = self._selection.find_in(part, refs, thorough=True)
        if self._plan.filter.held_for and self._plan.bins[part].kind is Kind.LIST:
            # A ref also fits an equal message that has taken the place of the one that was held.
            found = dict(compress(found.items(), self._selection.still_held(part, list(found.values()))))
        present = [ref for ref in refs if ref in found]
        if not present:
            return replace(progress, gone=progress.gone + len(refs))
        entries = self._remover.one_batch(part, self._close_together(part, [found[ref] for ref in present]))
        covered = refs.index(present[len(entries)]) if len(entries) < len(present) else len(refs)
        after = replace(progress, gone=progress.gone + covered - len(entries))
        return self._remover.apply(after, part, entries) or progress

    def _in_dead_list(self, part: int, refs: list[Ref], removed: int) -> list[Ref]:
        """Points the refs at where their messages stand now, and not at equal ones that have died since."""
        if not self._plan.backward:
            refs = [self._nearer_the_head(ref, removed) for ref in refs]
        return self._oldest_copies(part, refs) if self._plan.policy_id else refs

    def _nearer_the_head(self, ref: Ref, removed: int) -> Ref:
        """Allows for the messages that this operation's earlier batches have removed ahead of it."""
        index = ref.index if self._plan.bins[ref.part].head is End.RIGHT else ref.index - removed
        return replace(ref, index=index, length=ref.length - removed)

    def _oldest_copies(self, part: int, refs: list[Ref]) -> list[Ref]:
        """Points each ref at the oldest equal message near the head.

        A policy's refs are older than its last operations, so their places say little. To take an equal
        message that has just died would hide that death. A person's refs keep their exact places.
        """
        wanted = defaultdict[str, list[int]](list)
        for at in reversed(range(len(refs))):
            wanted[refs[at].digest].append(at)
        source, oldest, left = self._selection.reader(part), list(refs), len(refs)
        for entry in islice(source.walk(source.open()), _NEAR_THE_HEAD):
            if places := wanted.get(digest(entry.value)):
                oldest[places.pop()] = self._selection.ref(part, entry)
                if not (left := left - 1):
                    break
        return oldest

    def _close_together(self, part: int, entries: list[Entry]) -> list[Entry]:
        """Keeps the entries near the first, since the cost of a batch in a list is judged by that one."""
        if self._plan.bins[part].kind is not Kind.LIST:
            return entries
        return list(takewhile(lambda entry: abs(entry.index - entries[0].index) < 5 * BATCH, entries))
