"""What the hunt says when it ends."""

import json
import textwrap
from collections import Counter

from cutecheck.hunt.refusals import refusals_of
from cutecheck.hunt.session import Hunt
from cutecheck.hunt.stream import FEW
from cutecheck.hunt.triage import Found

WIDTH = 110
ROW = "{:<16}{:>11}{:>10}{:>9}{:>8}{:>18}"


def summary(hunt: Hunt) -> str:
    lines = [ROW.format("subject", "tried", "refused", "known", "failed", "per CPU-second")]
    known: Counter[str] = Counter()
    for name, stream in hunt.streams.items():
        tally = stream.tally
        counts = (
            f"{counter.total():,}" for counter in (tally.tried, tally.refused, tally.known, tally.failed)
        )
        lines.append(ROW.format(name, *counts, f"{tally.tried.total() / (tally.cpu_seconds or 1):,.1f}"))
        known += tally.known
    lines += [f"{name:<16}NOT RUN: {why}" for name, why in hunt.not_run.items()]
    lines += [
        "",
        *(
            textwrap.fill(f"refused in {name}: {refusals_of(stream.tally)}", WIDTH, subsequent_indent="    ")
            for name, stream in hunt.streams.items()
            if stream.tally.refused
        ),
        *(
            f"not checked: the DSL refused every {operation} of the subject {name}"
            for name, operation in never_checked(hunt)
        ),
        *(f"known: {name}, {count:,} times" for name, count in sorted(known.items())),
    ]
    for found in hunt.found:
        lines += _described(found)
    lines += [f"REFUSES MORE: {line}" for line in hunt.refused_more]
    count = len(hunt.found) + len(hunt.refused_more)
    verdict = f"{count} new finding{'s' * (count > 1)}" if count else "Nothing new"
    verdict = verdict if count or not missing_evidence(hunt) else "No verdict"
    return "\n".join([*lines, f"{verdict} in {hunt.elapsed:.0f} s, with seed {hunt.seed}."])


def as_json(hunt: Hunt) -> str:
    record = {
        "seed": hunt.seed,
        "seconds": round(hunt.elapsed, 1),
        "complete": hunt.is_complete,
        "cores": hunt.cores,
        "dsl": {"version": hunt.release.version, "cuda": hunt.release.cuda},
        "subjects": {name: vars(stream.tally) for name, stream in hunt.streams.items()},
        "refused_more": hunt.refused_more,
        "not_run": hunt.not_run,
        "findings": [_recorded(found) for found in hunt.found],
    }
    return json.dumps(record, indent=2) + "\n"


def missing_evidence(hunt: Hunt) -> str:
    """Why a hunt that found nothing is no pass, or nothing if it is one."""
    if not hunt.is_complete:
        return "the hunt did not reach its end"
    for name, stream in hunt.streams.items():
        if not stream.tally.right:
            return f"the DSL got no case of the subject {name} right, so nothing was checked there"
    for name, operation in never_checked(hunt):
        if hunt.streams[name].subject.every_operation:
            return f"the DSL refused every {operation} of the subject {name}, so it was not checked"
    return ""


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
    script = f"{found.script}{doubt}" if found.script else "the hunt was stopped before it wrote a script"
    return [f"NEW: {failure.case}", f"     {failure.outcome.symptom:.300}", f"     {script}"]


def _recorded(found: Found) -> dict[str, object]:
    failure = found.failure
    return {
        "subject": failure.subject,
        "operation": failure.operation,
        "index": failure.index,
        "case": failure.case,
        "kind": failure.outcome.kind,
        "symptom": failure.outcome.symptom,
        "traits": sorted(failure.signature.traits),
        "script": found.script and found.script.name,
        "confirmed": found.confirmed,
    }
