"""One subject's cases, which are handed out in order."""

from dataclasses import dataclass, field

from cutecheck.hunt.findings import Tally
from cutecheck.hunt.subjects import Subject

FIRST_TURN = 10  # cases at least, so that even a short hunt gets one right


@dataclass
class Stream:
    subject: Subject
    batch: int
    operations: int  # how many it has
    tally: Tally = field(default_factory=Tally)
    booked: float = 0  # seconds, with those of the turns under way
    next_index: int = 0
    unfinished: list[range] = field(default_factory=list)

    def take(self, count: int) -> range:
        """What a turn left, or else about that many new cases, in whole batches."""
        if self.unfinished:
            self.unfinished.sort(key=lambda indices: indices.start)
            return self.unfinished.pop(0)
        count = count if self.next_index else max(count, self.operations, FIRST_TURN)
        start, self.next_index = self.next_index, self.next_index + count + -count % self.batch
        return range(start, self.next_index)
