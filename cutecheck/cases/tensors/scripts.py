"""Claims as a standalone script."""

import re
import textwrap
from collections.abc import Sequence

from cutecheck.cases.tensors.claims import Claim
from cutecheck.check.case import Case
from cutecheck.check.kinds.values import gpu_control, launchable, standing_in
from cutecheck.check.presence import is_present
from cutecheck.check.script import COMPILE_CONTROL, Script, api_control, compile_only
from cutecheck.check.unlinked import LINK_ERROR, may_not_link
from cutecheck.host.dsl import spelled_target
from cutecheck.host.gpu import machine
from cutecheck.standalone.accesses import probe_ptx_fault
from cutecheck.standalone.controls import card_and_target, launch_idle
from cutecheck.standalone.probing import (
    compiled_probes,
    printed_by,
    probe_fault,
    probed_on_gpu,
    probed_on_host,
)
from kernels.tensors.probes import PROBE_HELPERS, Probe, ProbeText

MOST_CLAIMS = 120
JUDGING = {
    "host": "probe_fault({running}probes)[0], *right)",
    "compile": "probe_ptx_fault(compiled_probes(probes, TARGET)[1], 0, *right)",
    "run": "probe_fault({running}probes, {function})[0], *right)",
}
HELPERS = {
    "host": [probed_on_host, probe_fault],
    "compile": [compiled_probes, launch_idle, probe_ptx_fault],
    "run": [compiled_probes, launch_idle, card_and_target, probed_on_gpu, probe_fault],
}


def claim_script(case: Case, depth: str, claims: Sequence[Claim]) -> Script:
    """Of several claims, it leaves out those that meet a known bug."""
    linked = [claim for claim in claims if not (depth == "host" and may_not_link(claim.name))]
    claims = [claim for claim in linked if not claim.bugs][:MOST_CLAIMS] or claims
    apart = ", loads_apart=True" * (depth != "host" and is_present("shift_after_merged_loads_lost"))
    names = ["tried"] if len(claims) == 1 else [f"tried_{number + 1}" for number in range(len(claims))]
    sources = [ProbeText(claim.lines).source(name) for claim, name in zip(claims, names, strict=True)]
    used = set(re.findall(r"\w+", "\n".join(sources)))
    rows = [_row(claim, name, depth) for claim, name in zip(claims, names, strict=True)]
    run, prints = "probed_on_host" if depth == "host" else "probed_on_gpu", isinstance(claims[0].right, list)
    running = f"printed_by({run}, " if prints else f"{run}("
    function = launchable("compiled_probes(probes, TARGET)")
    target = spelled_target(machine().target_for(case.needs))
    constants, control, settings = {
        "host": ([], ["probed_on_host(Probes(()))"], {"CUTE_DSL_ARCH": "sm_90a"}),
        "compile": ([f"TARGET = {target!r}"], [COMPILE_CONTROL], compile_only(target)),
        "run": (["CARD, TARGET = card_and_target()"], gpu_control(case.needs), {}),
    }[depth]
    script = Script(
        title=f"{claims[0].name if len(claims) == 1 else case.id} is not what it must be",
        remarks=[
            "Each `tried` gets two byte pointers and its run-time numbers. Its target is full of 0xA5.",
            "Control: code with no probe in it works.",
        ],
        helpers=[
            Probe,
            *HELPERS[depth],
            *[printed_by] * prints,
            *(x for x in PROBE_HELPERS if x.__name__ in used),
        ],
        sources=sources,
        constants=[
            *constants,
            "CLAIMS = [  # the probe, whether it may be refused, and what is right",
            *rows,
            "]",
        ],
        control=[*control, *api_control(case)],
        subject=[
            "for probe, may_refuse, *right in CLAIMS:",
            f"    probes, fault = Probes((probe,), fenced={depth != 'host'}{apart}), ''",
            "    try:",
            f"        fault = {JUDGING[depth].format(running=running, function=function)}",
            "    except Exception as error:",
            f"        if not may_refuse or re.search({LINK_ERROR.pattern!r}, str(error)):",
            "            raise",
            "    if fault:",
            "        fault = f'{probe.tried.__name__}: {fault}'",
            "        break",
        ],
        gpu=case.needs if depth == "run" else "none",
        settings=settings,
    )
    return standing_in(script) if depth == "run" else script


def _row(claim: Claim, name: str, depth: str) -> str:
    right = repr(claim.in_ptx if depth == "compile" else claim.right)
    if depth != "compile" and isinstance(claim.right, bytes):
        digits = "\n        ".join(map(repr, textwrap.wrap(claim.right.hex(), 96)))
        right = f"bytes.fromhex(\n        {digits}\n    ), {claim.bits}"
    return f"    (Probe({name}, {claim.numbers}, {claim.probe.size}), {claim.may_refuse}, {right}),"
