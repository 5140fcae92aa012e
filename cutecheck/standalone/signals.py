"""What one thread's PTX signals to barriers and asks of tensor memory, with its operands worked out."""

import re
import tempfile
from functools import cache
from typing import Any

from cutecheck.standalone.ptx_program import Program, read_program
from cutecheck.standalone.ptx_walk import Walk
from cutecheck.standalone.unloaded import compile_unloaded
from kernels.blackwell.handshakes import Handshake, TmemLease

BLOCK_SPAN = 2**24  # of a cluster's shared memory


class SignalWalk(Walk):
    """The thread is the first of its warp, and every wait is over at once."""

    def __init__(self, program: Program, registers: dict[str, int]) -> None:
        super().__init__(program, 0, registers)
        self.signals: list[tuple[Any, ...]] = []

    def opaque(self, opcode: str, values: list[int], count: int) -> list[int]:
        name = opcode.split(".")
        if name[0] == "mapa":
            return [values[0] + BLOCK_SPAN * (1 + values[1])]
        if name[0] in ("mbarrier", "tcgen05") and name[1] != "fence":
            self.signals.append(self.signal(opcode, values))
        if name[0] in ("shfl", "ld"):  # a load gives its own address
            return [values[0], 1]
        return [1] * count

    def signal(self, opcode: str, values: list[int]) -> tuple[Any, ...]:
        """A multicast, or an arrival, ends with the blocks that it reaches."""
        action, own = opcode.split(".")[1], self.given["%cluster_ctarank"]
        ctas = [int(x) for x in re.findall(r"cta_group::(\d)", opcode)]
        if action == "commit":
            mask = values[1] if "multicast" in opcode else 1 << own
            return action, values[0], *ctas, [block for block in range(16) if mask >> block & 1]
        if "expect_tx" in opcode:
            return "expect", *values
        if action == "arrive":
            peer, barrier = divmod(values[0], BLOCK_SPAN)
            return action, barrier, *(values[1:] or [1]), [peer - 1 if peer else own]
        if action == "try_wait":
            return "wait", *values[:2]
        return action, *values, *ctas


@cache
def signalling_program(kernel: Any) -> Program:
    with tempfile.TemporaryDirectory() as folder:
        ptx = compile_unloaded(kernel, [], "sm_100a", folder)[1]
    return read_program(re.sub(r"\bret;", "end;", ptx))


def signals_of(kernel: Any, registers: dict[str, int]) -> list[tuple[Any, ...]]:
    """In order, but that the barriers may be set up in any."""
    walk = SignalWalk(signalling_program(kernel), registers)
    walk.run()
    setting_up = [signal for signal in walk.signals if signal[0] == "init"]
    return sorted(setting_up) + walk.signals[len(setting_up) :]


def handshake_signals(fields: tuple[Any, ...], registers: dict[str, int]) -> list[tuple[Any, ...]]:
    return signals_of(Handshake(*fields), registers)


def lease_signals(fields: tuple[Any, ...], registers: dict[str, int]) -> list[tuple[Any, ...]]:
    return signals_of(TmemLease(*fields), registers)
