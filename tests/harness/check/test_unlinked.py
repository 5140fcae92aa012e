"""Host code that can't be linked is a known bug only for BFloat16, on a machine that can't round to it."""

import types

import pytest

from cutecheck.check import unlinked
from cutecheck.check.claim import Part
from cutecheck.check.mismatch import CheckError
from cutecheck.check.parts import settle

MISSING = "JIT session error: Symbols not found: [ __truncsfbf2 ]"


@pytest.fixture
def pretend(monkeypatch):
    def machine(flags, *routines):
        monkeypatch.setattr(unlinked, "processor", lambda: [f"flags : sse2 {flags} avx2"])
        libgcc = types.SimpleNamespace(**dict.fromkeys(routines))
        monkeypatch.setattr(unlinked, "ctypes", types.SimpleNamespace(CDLL=lambda name: libgcc))
        monkeypatch.setattr(unlinked, "can_round_to_bfloat16", unlinked.can_round_to_bfloat16.__wrapped__)

    return machine


def settled(name, fault, is_present=True):
    return settle([unlinked.excused_if_unlinked(Part(name, fault), name)], lambda _: is_present)


def test_it_is_known_with_neither_the_instruction_nor_the_routine(pretend):
    pretend("f16c")
    assert settled("a + b of BFloat16", MISSING) == ["host_rounding_routine_missing"]
    assert settled("-a of BFloat16", "") == []


@pytest.mark.parametrize(
    ("machine", "name", "fault", "is_present"),
    [
        (["avx512_bf16"], "a + b of BFloat16", MISSING, True),
        (["f16c", "__truncsfbf2"], "a + b of BFloat16", MISSING, True),
        (["f16c"], "a + b of Float16", MISSING, True),
        (["f16c"], "a + b of BFloat16", "got 1.0; right is 2.0", True),
        (["f16c"], "a + b of BFloat16", MISSING, False),
    ],
)
def test_anything_else_fails(pretend, machine, name, fault, is_present):
    pretend(*machine)
    with pytest.raises(CheckError):
        settled(name, fault, is_present)
