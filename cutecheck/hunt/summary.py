"""What the hunt says while it runs and when it ends."""

import json
from collections import Counter

from cutecheck.hunt.session import Found, Hunt

FEW = 10  # so few cases may all be refused by chance
ROW = "{:<10}{:>11}{:>10}{:>9}{:>8}{:>18}"


def progress(hunt: Hunt) -> str:
    tried = ", ".join(f"{name} {stream.tally.tried.total():,}" for name, stream in hunt.streams.items())
    return f"{hunt.elapsed:4.0f} s of {hunt.seconds}: {tried}; {len(hunt.found)} new"


def summary(hunt: Hunt) -> str:
    lines = [ROW.format("subject", "tried", "refused", "known", "failed", "per CPU-second")]
    known: Counter[str] = Counter()
    for name, stream in hunt.streams.items():
        tally = stream.tally
        counts = (
            f"{counter.total():,}" for counter in (tally.tried, tally.refused, tally.known, tally.failed)
        )
        lines.append(ROW.format(name, *counts, f"{tally.tried.total() / tally.cpu_seconds:,.1f}"))
        known += tally.known
    lines += [f"{name:<10}NOT RUN: {why}" for name, why in hunt.not_run.items()]
    lines += [
        "",
        *(
            f"not checked: the DSL refused every {operation} of the subject {name}"
            for name, operation in never_checked(hunt)
        ),
        *(f"known: {name}, {count:,} times" for name, count in sorted(known.items())),
    ]
    for found in hunt.found.values():
        lines += _described(found)
    count = len(hunt.found)
    verdict = f"{count} new finding{'s' * (count > 1)}" if count else "Nothing new"
    return "\n".join([*lines, f"{verdict} in {hunt.elapsed:.0f} s, with seed {hunt.seed}."])


def as_json(hunt: Hunt) -> str:
    record = {
        "seed": hunt.seed,
        "seconds": round(hunt.elapsed, 1),
        "cores": hunt.cores,
        "dsl": {"version": hunt.release.version, "cuda": hunt.release.cuda},
        "subjects": {name: vars(stream.tally) for name, stream in hunt.streams.items()},
        "not_run": hunt.not_run,
        "findings": [_recorded(found) for found in hunt.found.values()],
    }
    return json.dumps(record, indent=2) + "\n"


def never_checked(hunt: Hunt) -> list[tuple[str, str]]:
    """Each subject and operation of which the DSL refused every case."""
    return [
        (name, operation)
        for name, stream in hunt.streams.items()
        for operation, count in stream.tally.refused.items()
        if count == stream.tally.tried[operation] >= FEW
    ]


def _described(found: Found) -> list[str]:
    failure = found.failure
    doubt = "" if found.confirmed else " (NOT CONFIRMED: it did not fail in a fresh process)"
    return [f"NEW: {failure.case}", f"     {failure.outcome.symptom:.300}", f"     {found.script}{doubt}"]


def _recorded(found: Found) -> dict[str, object]:
    outcome = found.failure.outcome
    where = {name: value for name, value in vars(found.failure).items() if name != "outcome"}
    script = found.script and found.script.name
    return where | {
        "kind": outcome.kind,
        "symptom": outcome.symptom,
        "script": script,
        "confirmed": found.confirmed,
    }
