"""A case is a function of a row of numbers, in which 0 is always the simplest choice.

The search takes the numbers from a seeded generator, and the shrinker from a row that it has edited.
"""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Choices:
    """Reads its numbers from `row`, then zeros, and keeps those that it used in `made`."""

    def __init__(self, row: Iterable[int] = ()) -> None:
        self._row = iter(row)
        self.made: list[int] = []

    def below(self, count: int) -> int:
        return self._keep(min(next(self._row, 0), count - 1))

    def chance(self, probability: float) -> bool:
        return bool(self.below(2))

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def several(self, draw: Callable[[], Item], more: float, most: int) -> list[Item]:
        items = [draw()]
        while len(items) < most and self.chance(more):
            items.append(draw())
        return items

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in items]

    def runs(self, items: Sequence[Item], cut: float) -> list[list[Item]]:
        """The items in order, cut into runs."""
        runs = [[items[0]]]
        for item in items[1:]:
            if not self.chance(1 - cut):  # the simplest has no nesting
                runs.append([])
            runs[-1].append(item)
        return runs

    def _keep(self, number: int) -> int:
        self.made.append(number)
        return number


class RandomChoices(Choices):
    def __init__(self, *seed: Any) -> None:
        super().__init__()
        self._random = random.Random(repr(seed))

    def below(self, count: int) -> int:
        if count > 2**32:  # a float has too few bits
            return self._keep(self._random.randrange(count))
        return self._keep(int(self._random.random() * count))

    def chance(self, probability: float) -> bool:
        return bool(self._keep(int(self._random.random() < probability)))
