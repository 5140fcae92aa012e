"""`cute.struct` and the allocator of shared memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from cutecheck.cases.tensors.claims import Claim, as_returned, short_name
from cutecheck.cases.tensors.programs import BITS
from cutecheck.oracle.layout_helpers import struct_layout
from cutecheck.standalone.probing import UNTOUCHED


@dataclass(frozen=True, repr=False)
class Member:
    dtype: str
    count: int = 0  # of an array; 0 for a scalar
    aligned: int = 0

    def __repr__(self) -> str:
        return self.dtype + f"[{self.count}]" * bool(self.count) + f"@{self.aligned}" * bool(self.aligned)

    @property
    def size(self) -> int:
        return -(-max(self.count, 1) * BITS[self.dtype] // 8)

    @property
    def alignment(self) -> int:
        return max(self.aligned, BITS[self.dtype] // 8, 1)

    def source(self) -> str:
        text = (
            f"cute.struct.MemRange[cutlass.{self.dtype}, {self.count}]"
            if self.count
            else f"cutlass.{self.dtype}"
        )
        return f"cute.struct.Align[{text}, {self.aligned}]" if self.aligned else text


ARRAYS = [
    [Member("Int8", 3), Member("Float64", 2), Member("Float16", 5)],
    [Member("Int64", 1), Member("Int8", 1, 128), Member("Float32", 3, 16), Member("BFloat16", 1)],
    [Member("Int4", 6), Member("Int16", 9), Member("Float4E2M1FN", 32, 16), Member("Float8E4M3FN", 1)],
    [Member("Float16", 7, 1024), Member("Boolean", 9), Member("Int32", 1), Member("Float16", 7, 1024)],
]
SCALARS = [Member("Int8"), Member("Int64"), Member("Int16"), Member("Int32", aligned=16), Member("Int8")]


def struct_claims() -> list[Claim]:
    """Members lie where C would put them, in a struct by itself and in one inside another."""
    claims = []
    for members in ARRAYS:
        offsets, size, alignment = struct_layout([(x.size, x.alignment) for x in members])
        (_, inner, last), whole, _ = struct_layout([(1, 1), (size, alignment), (2, 2)])
        lines = [
            *_struct("Inner", [x.source() for x in members]),
            *_struct("Outer", ["cutlass.Int8", "Inner", Member("Int16", 1).source()]),
            "outer = Outer(source)",
            f"arrays = [{', '.join(f'outer.m1.m{place}' for place in range(len(members)))}, outer.m2]",
            "offsets = [array.data_ptr().toint() - source.toint() for array in arrays]",
            "return Inner.size_in_bytes(), Inner.__alignof__(), Outer.size_in_bytes(), offsets",
        ]
        right = as_returned((size, alignment, whole, [*(inner + x for x in offsets), last]))
        has_booleans = any(x.dtype == "Boolean" for x in members)
        claims.append(Claim(short_name("struct", members), tuple(lines), (), right, since_4_5=has_booleans))
    return claims


def scalar_member_claims() -> list[Claim]:
    offsets, size, _ = struct_layout([(x.size, x.alignment) for x in SCALARS])
    image = bytearray([UNTOUCHED]) * size
    for place, (offset, member) in enumerate(zip(offsets, SCALARS, strict=True)):
        image[offset : offset + member.size] = (-1 - place).to_bytes(member.size, "little", signed=True)
    stores = [f"scalars.m{place} = cutlass.{x.dtype}(n[0] - {place})" for place, x in enumerate(SCALARS)]
    lines = [*_struct("Scalars", [x.source() for x in SCALARS]), "scalars = Scalars(target)", *stores]
    return [Claim(short_name("struct", SCALARS), tuple(lines), (-1,), bytes(image))]


def allocator_claims() -> list[Claim]:
    """Each allocation is aligned as asked, and overlaps no other. Where each lies is the DSL's choice."""
    claims = []
    for members, way in zip(ARRAYS, ("array", "tensor", "tensor", "bytes"), strict=True):
        _, size, alignment = struct_layout([(x.size, x.alignment) for x in ARRAYS[0]])
        sizes, alignments = (
            [1, *(x.size for x in members), size],
            [1, *(x.alignment for x in members), alignment],
        )
        lines = [
            *_struct("Last", [x.source() for x in ARRAYS[0]]),
            "allocator = smem_allocator()",
            "pointers = [",
            "    allocator.allocate(1, 1024),",
            *(f"    {_allocation(x, way)}," for x in members),
            "    allocator.allocate(Last).m0.data_ptr(),",
            "]",
            f"starts, sizes = [x.toint() - pointers[0].toint() for x in pointers], {sizes}",
            f"misaligned = [start & (alignment - 1) for start, alignment in zip(starts, {alignments})]",
            f"pairs = [(starts[j] - starts[i], i, j) for i, j in {list(combinations(range(len(sizes)), 2))}]",
            "return misaligned, [(gap < sizes[i]) & (-gap < sizes[j]) for gap, i, j in pairs]",
        ]
        right = as_returned(([0] * len(sizes), [0] * (len(sizes) * (len(sizes) - 1) // 2)))
        claims.append(
            Claim(
                short_name(way, members),
                tuple(lines),
                (),
                right,
                depths=("compile", "run"),
                in_ptx=right,
                is_alone=True,
            )
        )
    return claims


def _struct(name: str, members: Sequence[str]) -> list[str]:
    return [
        "@cute.struct",
        f"class {name}:",
        *(f"    m{place}: {text}" for place, text in enumerate(members)),
    ]


def _allocation(member: Member, way: str) -> str:
    dtype = f"cutlass.{member.dtype}"
    return {
        "bytes": f"allocator.allocate({member.size}, {member.alignment})",
        "array": f"allocator.allocate_array({dtype}, {member.count})",
        "tensor": f"allocator.allocate_tensor({dtype}, {member.count}, {member.aligned or 1}).iterator",
    }[way]
