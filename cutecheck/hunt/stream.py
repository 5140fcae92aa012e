"""One subject's cases, which are handed out in order."""

from dataclasses import dataclass, field

from cutecheck.hunt.findings import Tally
from cutecheck.hunt.subjects import Subject

FEW = 10  # so few cases may all be refused by chance


@dataclass
class Stream:
    subject: Subject
    batch: int
    first_turn: int  # its cases, at least
    tally: Tally = field(default_factory=Tally)
    booked: float = 0  # seconds, with those of the turns under way
    next_index: int = 0
    unfinished: list[range] = field(default_factory=list)

    def take(self, count: int) -> range:
        """What a turn left, or else about that many new cases, in whole batches."""
        if self.unfinished:
            self.unfinished.sort(key=lambda indices: indices.start)
            return self.unfinished.pop(0)
        count = count if self.next_index else max(count, self.first_turn)
        start, self.next_index = self.next_index, self.next_index + count + -count % self.batch
        return range(start, self.next_index)
