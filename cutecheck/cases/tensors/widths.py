"""How wide a copy's accesses are, and in which space. One that is too wide faults on a GPU."""

from dataclasses import replace

from cutecheck.cases.tensors.claims import Claim, short_name
from cutecheck.cases.tensors.programs import BITS
from cutecheck.standalone.probing import UNTOUCHED, probe_source

BYTES = 32  # that each claim moves
TYPES = ("Int8", "Float16", "Float32", "Float64")
UNIVERSAL = "cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.{}, num_bits_per_copy={})"
IN_AND_OUT = ["ld.global", "st.global"]
FORMS = [(dtype, width) for dtype in TYPES for width in (1, 2, 4, 8, 16) if 8 * width >= BITS[dtype]]


def _claim(name: str, dtype: str, width: int, body: list[str], accesses: list[str], start: str = "") -> Claim:
    """`a` and `b` are (one access, the rest). They start `width` bytes in, and so are no better aligned."""
    size = BITS[dtype] // 8
    address = f"{{0}}.toint() + n[0] * {size}"
    start = start or f"cute.make_ptr(cutlass.{dtype}, {address}, {{0}}.memspace, assumed_align={width})"
    layout = f"cute.make_layout((({width // size}, 1), {BYTES // width}))"
    lines = [
        f"{x} = cute.make_tensor({start.format(whole)}, {layout})"
        for x, whole in (("a", "source"), ("b", "target"))
    ]
    right = bytes([UNTOUCHED]) * width + probe_source()[width : width + BYTES]
    in_ptx = tuple(f"{access} {width}" for access in accesses) * (BYTES // width)
    numbers = (width // size, 1, 1)
    return Claim(short_name(name, dtype, width), (*lines, *body), numbers, right, BITS[dtype], in_ptx=in_ptx)


def _by_registers(copy: str) -> list[str]:
    return ["r = cute.make_fragment_like(a)", copy.format("a, r"), copy.format("r, b")]


def aligned_claims() -> list[Claim]:
    """A copy that picks its own width takes the widest that the pointers' alignment allows."""
    copied = [
        _claim("autovec_copy", *form, _by_registers("cute.autovec_copy({})"), IN_AND_OUT) for form in FORMS
    ]
    return copied + [_claim("load", *form, ["b.store(a.load())"], IN_AND_OUT) for form in FORMS[1::2]]


def assumed_claims() -> list[Claim]:
    """The same, where the alignment comes from `cute.assume` of a run-time offset."""
    claims = []
    for dtype, width in FORMS[1::2]:
        offset = f"cute.assume(cutlass.Int32(n[0]), divby={8 * width // BITS[dtype]})"
        body, start = _by_registers("cute.autovec_copy({})"), f"typed({{}}, cutlass.{dtype}) + {offset}"
        claims.append(_claim("assume", dtype, width, body, IN_AND_OUT, start))
    return claims


def atom_claims() -> list[Claim]:
    return [
        _claim(
            "copy",
            dtype,
            width,
            _by_registers(f"cute.copy({UNIVERSAL.format(dtype, 8 * width)}, {{}})"),
            IN_AND_OUT,
        )
        for dtype, width in FORMS[::2]
    ]


def shared_claims() -> list[Claim]:
    """Through a slot of shared memory. The compiler can't know that the one written is the one read."""
    claims = []
    for dtype, width in FORMS[2::2]:
        count = 8 * width // BITS[dtype]
        body = [
            f"slots = cute.arch.alloc_smem(cutlass.{dtype}, 2 * cute.size(a), alignment=16)",
            f"starts = [slots + cute.assume(cutlass.Int32(x) * {count}, divby={count}) for x in n[1:]]",
            "written, read = (cute.make_tensor(start, a.layout) for start in starts)",
            "cute.autovec_copy(a, written)",
            "cute.autovec_copy(read, b)",
        ]
        claim = _claim("shared", dtype, width, body, ["ld.global", "st.shared", "ld.shared", "st.global"])
        claims.append(replace(claim, depths=("compile", "run")))
    return claims


def predicated_claims() -> list[Claim]:
    """A run-time predicate for each access. Those that are off leave memory as it was."""
    claims = []
    for dtype, width in (("Float16", 16), ("Float32", 8), ("Int8", 4), ("Float64", 8)):
        count, atom = BYTES // width, UNIVERSAL.format(dtype, 8 * width)
        body = [
            f"wanted = cute.make_rmem_tensor((1, {count}), cutlass.Boolean)",
            f"for i in range({count}):",
            "    wanted[i] = (n[1] >> i) & 1 != 0",
            f"cute.copy({atom}, a, b, pred=wanted)",
        ]
        claim, wanted = _claim("predicated", dtype, width, body, ["if ld.global", "if st.global"]), 0b01101001
        source, blank = probe_source(), bytes([UNTOUCHED]) * width
        pieces = [source[(i + 1) * width :][:width] if wanted >> i & 1 else blank for i in range(count)]
        claims.append(replace(claim, numbers=(claim.numbers[0], wanted), right=b"".join([blank, *pieces])))
    return claims


WIDTHS = {
    "aligned": aligned_claims,
    "assumed": assumed_claims,
    "atom": atom_claims,
    "shared": shared_claims,
    "predicated": predicated_claims,
}
