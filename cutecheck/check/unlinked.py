"""A known bug that depends on the machine: on some, no host code that rounds to BFloat16 can be linked."""

import ctypes
import re
from dataclasses import replace
from functools import cache

from cutecheck.check.claim import ExpectedBug, Part
from cutecheck.host.dsl_machine_code import processor

# Before 4.6 the routine's name is only printed.
LINK_ERROR = re.compile(r"Symbols not found|Unknown function")
UNLINKED = ExpectedBug(
    "host_rounding_routine_missing", r"not found: \[ __truncsfbf2 \]|RuntimeError: Unknown function"
)


@cache
def can_round_to_bfloat16() -> bool:
    """It takes an instruction of the CPU, or the routine that GCC 13 added."""
    has_instruction = re.search(r"\b(avx512_bf16|avx_ne_convert|bf16)\b", " ".join(processor()))
    return bool(has_instruction) or hasattr(ctypes.CDLL("libgcc_s.so.1"), "__truncsfbf2")


def may_not_link(text: str) -> bool:
    """Of host code with this name or source."""
    return "BFloat16" in text and not can_round_to_bfloat16()


def excused_if_unlinked(part: Part, text: str) -> Part:
    """Which code rounds is the optimiser's choice, so only the bug's script is held to showing it."""
    is_unlinked = may_not_link(text) and re.search(UNLINKED.symptom, part.fault)
    return replace(part, bugs=[UNLINKED]) if is_unlinked else part
