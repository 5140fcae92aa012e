"""On a GPU: run the launch and memory parts, plant a slowdown in each, and try other blocks.

It prints the most telling first, so it can be cut short. Its argument is a folder for the results.
"""

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

from cutecheck.bench import launches, memory
from cutecheck.bench.figures import Findings
from cutecheck.bench.session import run_benchmark
from cutecheck.host.driver import Card
from cutecheck.host.gpu import machine
from cutecheck.results.compare.figures import figure_changes
from cutecheck.results.record import load
from cutecheck.results.words import duration

BLOCKS = (512, 128, 1024)


def slower_launch(card: Card) -> Findings:
    """Each tensor is converted three times."""
    usual = launches.from_dlpack
    with mock.patch.object(launches, "from_dlpack", lambda tensor: [usual(tensor) for _ in range(3)][-1]):
        return launches.measure_launches(["dlpack-8-tensors"], card)


def trials(card: Card) -> dict[str, Callable[[], Findings]]:
    def rows(names: tuple[str, ...], **overrides: int) -> Callable[[], Findings]:
        return lambda: memory.measure_memory(names, card, overrides)

    return {
        "planted: a copy without vectors": rows(("copy",), alignment=2),
        "planted: a slower launch": lambda: slower_launch(card),
        "the launches again": lambda: launches.measure_launches(launches.NAMES, card),
        "the kernels again": rows(memory.NAMES),
        **{f"{threads} threads": rows(memory.NAMES, threads=threads) for threads in BLOCKS},
    }


def main(folder: Path) -> None:
    start, card = time.monotonic(), machine().card
    if not card:
        sys.exit(f"it needs a GPU: {machine().problem}")
    try:
        run_benchmark(card, folder, parts=("launch", "memory"))
    except Exception:
        traceback.print_exc()
    first = load(folder)
    memory.SECONDS = launches.SECONDS = 0.15
    for title, trial in trials(card).items():
        print(f"-- {title}, at {time.monotonic() - start:.1f} s", flush=True)
        try:
            found = trial()
        except Exception:
            traceback.print_exc()
            continue
        for one in found.figures:
            old = replace(
                first, figures=[x for x in first.figures if (x.part, x.name) == (one.part, one.name)]
            )
            causes = [change.cause for change in figure_changes(old, replace(first, figures=[one]))]
            print(f"{one.name}: {duration(one.seconds)}, ratio {one.ratio:.3f} ({one.noise:.3f})", *causes)
        print(*found.faults.items(), sep="\n", end="\n" * bool(found.faults), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
