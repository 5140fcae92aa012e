"""The cells that can't be tried on the host, in a kernel, or in an older release."""

import itertools
import re
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from packaging.version import Version

from cutecheck.check.claim import ExpectedBug
from cutecheck.check.presence import is_present
from cutecheck.host.release import release
from cutecheck.oracle.scalars.edges import edges

if TYPE_CHECKING:
    from cutecheck.cases.arithmetic.cells import Argument, Cell

# A pattern for a cell's name, and the release that brought what it uses.
ARRIVALS = {
    r"abs\(|bitcast": "4.5",
    r"(abs\(|bitcast).* of .*\)$": "4.6",  # of a TensorSSA
    r"(<<|>>).* of .*\(": "4.9",
    r"\[\d+:": "4.9",
}
# Until then these give a bare value of the compiler's, which has no sign.
BARE_UNTIL = {r"cutlass\.select_\(.*": "4.9", r"a\.reduce\(.*, (0|\(1, 1\))\)": "4.9"}
FLOAT_REMAINDER = ExpectedBug("float_remainder_in_kernel_refused", r"llvm\.frem")
INTEGER_POWER = ExpectedBug("integer_power_in_kernel_fails", r"SIGSEGV|NVVM backend")


def for_this_release(cell: "Cell") -> "Cell | None":
    if any(is_before(first) and re.search(pattern, cell.name) for pattern, first in ARRIVALS.items()):
        return None
    if any(re.fullmatch(pattern, cell.source) and is_before(last) for pattern, last in BARE_UNTIL.items()):
        return replace(cell, source=f"{cell.arguments[-1].dtype}({cell.source})")
    if is_before("4.6.1") and re.match(r".*( if | / ).*Uint64|Uint64.* if ", cell.name):
        # Here uint64_constant_refused would hide behind another error.
        return replace(cell, arguments=tuple(map(_with_small_constants, cell.arguments)))
    return cell


def _with_small_constants(argument: "Argument") -> "Argument":
    if argument.form not in ("constant", "literal"):
        return argument
    return replace(
        argument, values=tuple(x for x in argument.values or edges(argument.type) if 0 <= x < 2**63)
    )


def fits_host(cell: "Cell") -> bool:
    """A Float64 to 16 bits meets host_rounding_routine_missing, and vectors of bytes get inline PTX."""
    first = cell.arguments[0]
    steps = list(itertools.pairwise([first.dtype, *re.findall(r"(?:to\(|^)(\w+\d)\b", cell.source)]))
    if first.form == "run-time" and any(a == "Float64" and b.endswith("Float16") for a, b in steps):
        return False
    steps = [
        *(steps if first.shape else ()),
        *((x.dtype, y.dtype) for x in cell.arguments if x.shape for y in cell.arguments),
    ]
    return ("Int8", "BFloat16") not in steps and not (("Uint8", "BFloat16") in steps and is_before("4.7"))


def bug_that_bars_a_kernel(cell: "Cell") -> ExpectedBug | None:
    has_float = any(x.type.is_float for x in cell.arguments)
    if has_float and "%" in cell.source and is_present(FLOAT_REMAINDER.name):
        return FLOAT_REMAINDER
    if not has_float and re.search(r"\*\*|pow", cell.source) and is_present(INTEGER_POWER.name):
        return INTEGER_POWER
    return None


def is_before(version: str) -> bool:
    return _precedes(release().version, version)


@cache
def _precedes(installed: str, version: str) -> bool:
    return Version(Version(installed).base_version) < Version(version)
