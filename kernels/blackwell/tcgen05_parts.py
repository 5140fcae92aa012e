"""A `tcgen05` MMA's operation and its tiles in shared memory, from plain values."""

import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05, warp

from kernels.blackwell.batch import once_a_batch
from kernels.compat.blackwell import blackwell_type, tcgen05_major


def cta_group(ctas: int) -> Any:
    return tcgen05.CtaGroup.ONE if ctas == 1 else tcgen05.CtaGroup.TWO


def smem_atom(dtype: Any, major: str, swizzle: str, sparse: bool = False) -> Any:
    """`swizzle` is `none`, `32B`, `64B`, `128B` or `128B_32B`."""
    mode = "INTER" if swizzle == "none" else "SW" + swizzle.replace("B", "", 1)
    make = tcgen05.make_sparse_smem_layout_atom if sparse else tcgen05.make_smem_layout_atom
    return make(tcgen05.SmemLayoutAtomKind[f"{major.upper()}_{mode}"], dtype)


class SmemTile(NamedTuple):
    dtype: Any
    major: str
    swizzle: str
    sparse: bool
    shape: Any

    def layout(self) -> Any:
        atom = once_a_batch(smem_atom, self.dtype, self.major, self.swizzle, self.sparse)
        return tcgen05.tile_to_mma_shape(atom, self.shape, order=(1, 2) if self.major == "k" else (2, 1))

    def at(self, start: cute.Pointer) -> cute.Tensor:
        layout = self.layout()
        dtype = cute.get_sparse_elem_type(2, 1, self.dtype) if self.sparse else self.dtype
        return cute.make_tensor(cute.recast_ptr(start, layout.inner, dtype), layout.outer)


@dataclass(frozen=True)
class Tcgen05Op:
    name: str  # of its class in `tcgen05`
    types: tuple[str, str, str]  # of A, B and the accumulator
    shape: tuple[int, int, int]
    ctas: int = 1
    a_from: str = "smem"
    majors: tuple[str, str] = ("k", "k")
    scales: tuple[str, int] | None = None  # their type, and how many inputs share one

    @property
    def is_sparse(self) -> bool:
        return "Sparse" in self.name

    def atom(self) -> cute.TiledMma:
        """Each class takes some of these arguments."""
        a, b, accumulator = map(blackwell_type, self.types)
        offered = {"ab_dtype": a, "a_dtype": a, "b_dtype": b, "acc_dtype": accumulator}
        offered |= {"instruction_shape": self.shape, "cta_group": cta_group(self.ctas)}
        offered["a_src"] = tcgen05.OperandSource[self.a_from.upper()]
        offered["a_major_mode"], offered["b_major_mode"] = map(tcgen05_major, self.majors)
        if self.scales:
            offered |= {"sf_dtype": blackwell_type(self.scales[0]), "sf_vec_size": self.scales[1]}
        if self.is_sparse:
            offered["sparse_metadata_format"] = warp.mma.SparseMetadataFormat.TID
        op = getattr(tcgen05.mma, self.name)
        taken = inspect.signature(op.__init__).parameters
        return cute.make_tiled_mma(op(**{name: value for name, value in offered.items() if name in taken}))

    def stored_type(self, operand: int) -> Any:
        """In shared memory. Only the `mxf4` kinds pack inputs of less than a byte with no padding."""
        dtype = blackwell_type(self.types[operand])
        return cutlass.Uint8 if dtype.width < 8 and "MXF4" not in self.name else dtype

    def tile(self, operand: int, swizzle: str, blocks: int) -> SmemTile:
        """One CTA's A (0) or B (1), as ((rows, K), 1, blocks)."""
        shape = ((self.shape[operand] // self.ctas, self.shape[2]), 1, blocks)
        sparse = self.is_sparse and operand == 0
        return SmemTile(self.stored_type(operand), self.majors[operand], swizzle, sparse, shape)
