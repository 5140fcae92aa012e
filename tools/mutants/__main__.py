"""`python -m tools.mutants [-v] [WORD...]` exits 1 if a fault survives. Words choose faults by name."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from tools.mutants.trial import MUTANTS, NOT_RUN, Verdict, try_mutant


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.mutants", description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each failure's message")
    options = parser.parse_args()
    chosen = [name for name in MUTANTS if not options.words or any(word in name for word in options.words)]
    if not chosen:
        parser.error("no fault has any of those words in its name")
    verdicts: list[Verdict] = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, verdict in zip(chosen, pool.map(try_mutant, chosen), strict=True):
            verdicts.append(verdict)
            print(f"{verdict.outcome:<12} {name}", flush=True)
            if verdict.message and (options.verbose or verdict.is_bad):
                print(*(f"{'':<13}| {line}" for line in verdict.message.splitlines()[:12]), sep="\n")
    bad, not_run = sum(x.is_bad for x in verdicts), sum(x.outcome == NOT_RUN for x in verdicts)
    print(
        f"{len(chosen) - bad - not_run} caught, {bad} not caught, {not_run} not run for want of a Hopper GPU"
    )
    return int(bad > 0)


if __name__ == "__main__":
    sys.exit(main())
