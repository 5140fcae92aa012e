"""Pointers, and offsets past 2^31."""

from dataclasses import replace

from cutecheck.cases.tensors.claims import Claim, expression_claim
from cutecheck.cases.tensors.programs import Program
from cutecheck.check.claim import ExpectedBug
from cutecheck.oracle.algebra import Layout, run_time
from cutecheck.standalone.probing import probe_source

ROW = 5


def far_claims() -> list[Claim]:
    """Row 5 of a matrix starts past 2^31 elements. Each way to get there, with each kind of number."""
    claims = []
    for stride in (2**29, 2**30 + 8, 2**32, run_time(2**29, 64), run_time(2**32, 64)):
        for row in (ROW, run_time(ROW), run_time(ROW, 64)):
            for step in (
                ("index", (row, None)),
                ("domain_offset", (row, 0)),
                ("local_tile", (1, 4), (row, 0)),
            ):
                claim = Program("Float16", Layout((8, 4), (stride, 1)), (step,), "address").claim()
                # Both factors fit in 32 bits, and one is known only at run time.
                wraps = getattr(row, "width", 0) == 32 and not hasattr(stride, "width") and stride < 2**31
                wrapped = 2 * ((ROW * stride + 2**31) % 2**32 - 2**31)
                bugs = [ExpectedBug("domain_offset_int32_overflows", rf"got \({wrapped} ")]
                claims.append(replace(claim, bugs=bugs, depths=("host",)) if wraps else claim)
    return claims


def far_read_claims() -> list[Claim]:
    """The tensor starts so far before the memory that its row 5 lies in it."""
    claims = []
    for stride in (2**32, run_time(2**29, 64), run_time(2**32, 64)):
        for at in ((ROW, 1), (run_time(ROW), run_time(1)), run_time(8 + ROW), (run_time(ROW, 64), 1)):
            address = f"source.toint() - cutlass.Int64({ROW * stride})"
            start = f"cute.make_ptr(cutlass.Int8, {address}, source.memspace)"
            element = f"cute.make_tensor({start}, a)[b] & 255"
            claims.append(expression_claim(element, [Layout((8, 4), (stride, 1)), at], probe_source()[1]))
    return claims


def pointer_claims() -> list[Claim]:
    halves = "typed(source, cutlass.Float16)"
    claims = []
    for count in (0, 3, 8, run_time(3), run_time(12, divisor=4), run_time(2**31, 64), run_time(-3), 2**31):
        claims.append(expression_claim(f"({halves} + a).toint() - source.toint()", [count], 2 * count))
        claims.append(expression_claim(f"({halves} - a).toint() - source.toint()", [count], -2 * count))
    for count, alignment in ((3, 2), (2, 4), (4, 8), (24, 16), (run_time(8), 2), (run_time(8, divisor=4), 8)):
        claims.append(expression_claim(f"min(16, ({halves} + a).alignment)", [count], alignment))
    for count in (0, 1, 15, 16, 17, run_time(1), run_time(16), run_time(17)):
        claims.append(
            expression_claim("(source + a).align(16).toint() - source.toint()", [count], count + -count % 16)
        )
    return claims


def misaligned_claims() -> list[Claim]:
    """Copies that start at an odd element: in the middle of a byte, and of a register tensor."""
    aborts = [ExpectedBug("narrow_pointer_odd_offset_aborts", "SIGABRT")]
    odd = Program("Int4", Layout((8,), (1,)), (("domain_offset", (1,)),), "autovec_copy").claim()
    refused = [ExpectedBug("autovec_copy_into_offset_registers_refused", "does not meet requirement")]
    steps = (("index", (1, None)),)
    registers = Program("Int32", Layout((2, 2), (3, 1)), steps, "fragment", writes=True, space="rmem").claim()
    return [replace(odd, may_refuse=True, bugs=aborts), replace(registers, bugs=refused)]
