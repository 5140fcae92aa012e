"""Variants for a batch of what moves data to and from tensor memory, and of what allocates it."""

from dataclasses import dataclass
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass.cute.nvgpu import tcgen05

from kernels.blackwell.batch import fixed_pointer, keep_words, number_words
from kernels.blackwell.tcgen05_parts import cta_group, smem_atom
from kernels.compat.blackwell import blackwell_type

FIRST_COLUMN, SHARED_START = 40, 0x15400
ACCESS_THREAD = 110  # lane 14 of warp 3
# For each of `tcgen05`'s copies: its columns, and the rows by which 32 and 64 lanes on are further on.
COPY_STEPS = {
    "128x256b": (8, 32, 64),
    "128x128b": (4, 32, 64),
    "4x256b": (8, 32, 64),
    "4x32x128b": (4, 0, 0),
    "2x64x128b0213": (4, 32, 0),
    "2x64x128b0123": (4, 0, 32),
}


@dataclass(frozen=True)
class TmemAccess:
    """One `tcgen05.ld` or `tcgen05.st` in each of four warps."""

    direction: str  # "ld" or "st"
    shape: str
    repeat: int
    dtype: str = "f32"
    packed: bool = False  # each 16-bit value has a column to itself
    reduction: str = ""  # such as "min" or "maxabs"
    nan: bool = False

    @property
    def extents(self) -> tuple[int, int]:
        """The rows and columns of the four warps' tile."""
        lanes, bits = map(int, self.shape.partition("b")[0].split("x"))
        halves = 2 if self.shape.endswith("x2") else 1
        return 4 * lanes, halves * self.repeat * bits // blackwell_type(self.dtype).width

    def atom(self) -> cute.CopyAtom:
        name, options = self.direction.title(), dict[str, Any]()
        if self.reduction:
            name, options = "LdRed", {"redOp": tcgen05.TmemLoadRedOp[self.reduction.upper()], "nan": self.nan}
            options |= {"half_split_off": self.repeat} if self.shape.endswith("x2") else {}
        elif self.packed and self.direction == "ld":
            options = {"pack": tcgen05.Pack.PACK_16b_IN_32b}
        elif self.packed:
            options = {"unpack": tcgen05.Unpack.UNPACK_32b_IN_16b}
        op = getattr(tcgen05.copy, f"{name}{self.shape}Op")(tcgen05.Repetition(self.repeat), **options)
        return cute.make_copy_atom(op, blackwell_type(self.dtype))

    def partitioned(
        self, start: cute.Pointer, thread: Any
    ) -> tuple[cute.TiledCopy, cute.Tensor, cute.Tensor]:
        """The copy, the warp's part of tensor memory, and the thread's offsets in a row-major tile."""
        (rows, columns), lane = self.extents, 65536 * 32 // blackwell_type(self.dtype).width
        layout = cute.make_layout(
            ((rows // 4, 4), columns), stride=((lane, 32 * lane), 2 if self.packed else 1)
        )
        tile = cute.make_tensor(start, layout)
        offsets = cute.make_tensor(0, cute.make_layout((rows, columns), stride=(columns, 1)))
        copy = tcgen05.make_tmem_copy(self.atom(), tile)
        own = copy.get_slice(thread)
        if self.direction == "ld":
            return copy, own.partition_S(tile), own.partition_D(offsets)
        return copy, own.partition_D(tile), own.partition_S(offsets)

    def layouts(self) -> dict[str, Any]:
        atom, start = self.atom(), fixed_pointer(blackwell_type(self.dtype), FIRST_COLUMN, "tmem")
        offsets = self.partitioned(start, ACCESS_THREAD)[2]
        registers = atom.layout_dst_tv if self.direction == "ld" else atom.layout_src_tv
        return {"registers": registers, "a thread's share": offsets.layout, "its start": offsets.iterator}

    def issue(self, mWords: cute.Tensor) -> None:
        dtype = blackwell_type(self.dtype)
        copy, tile, offsets = self.partitioned(fixed_pointer(dtype, FIRST_COLUMN, "tmem"), ACCESS_THREAD)
        registers = cute.make_rmem_tensor(offsets.shape, dtype)
        if self.direction == "st":
            cute.copy(copy, number_words(registers, 1000), tile)
            cute.arch.fence_view_async_tmem_store()
            return
        reduced = cute.make_rmem_tensor(((1, 1), 1, 1), dtype) if self.reduction else None
        cute.copy(copy, tile, [registers, reduced] if self.reduction else registers)
        cute.arch.fence_view_async_tmem_load()
        keep_words(registers, mWords)
        if self.reduction:
            keep_words(reduced, mWords, cute.size(registers))


@dataclass(frozen=True)
class CompressingLoad:
    """sm_107's load of 32 columns, which keeps two values of every four, and their indices."""

    name: str  # of its class in `tcgen05`

    def issue(self, mWords: cute.Tensor) -> None:
        word, whole = cutlass.Float32, cute.make_layout(((32, 1), 1, 1))
        tile = cute.make_tensor(
            fixed_pointer(word, 0, "tmem"), cute.make_layout((128, 32), stride=(65536, 1))
        )
        atom = cute.make_copy_atom(getattr(tcgen05.copy, self.name)(tcgen05.Repetition.x32), word)
        copy, results = tcgen05.make_tmem_copy(atom, tile), []
        for dtype, stands_for in ((word, 2), (cutlass.Int32, 32)):
            start = cute.make_rmem_tensor(32 // stands_for, dtype).iterator
            sparse = cute.get_sparse_elem_type(stands_for, 1, dtype)
            results.append(cute.make_tensor(cute.recast_ptr(start, dtype=sparse), whole))
        if "Red" in self.name:
            results.append(cute.make_rmem_tensor(((1, 1), 1, 1), word))
        cute.copy(copy, copy.get_slice(0).partition_S(tile), results)


@dataclass(frozen=True)
class TmemCopy:
    """`tcgen05.cp` of a K-major tile of 32 words a row, which takes four or eight instructions."""

    shape: str
    ctas: int
    swizzle: str

    def copy(self, shared: cute.Pointer, target: cute.Pointer) -> None:
        columns, *steps = COPY_STEPS[self.shape]
        rows, shape = 32 + sum(steps), (((32, 2, 2), columns), 1, 32 // columns)
        tile = cute.tile_to_shape(smem_atom(cutlass.Float32, "k", self.swizzle), (rows, 32), (0, 1))
        by_lane = cute.make_layout(shape, stride=(((1, *steps), rows), 0, rows * columns))
        sX = cute.make_tensor(cute.recast_ptr(shared, tile.inner), cute.composition(tile.outer, by_lane))
        tX = cute.make_tensor(
            target, cute.make_layout(((128, columns), *shape[1:]), stride=((65536, 1), 0, columns))
        )
        op = getattr(tcgen05, f"Cp{self.shape}Op")(cta_group(self.ctas))
        copy = tcgen05.make_s2t_copy(cute.make_copy_atom(op, cutlass.Float32), tX)
        own = copy.get_slice(0)
        cute.copy(copy, tcgen05.get_s2t_smem_desc_tensor(copy, own.partition_S(sX)), own.partition_D(tX))

    def issue(self, mWords: cute.Tensor) -> None:
        word = cutlass.Float32
        self.copy(fixed_pointer(word, SHARED_START, "smem"), fixed_pointer(word, FIRST_COLUMN, "tmem"))


@dataclass(frozen=True)
class TmemAllocation:
    """Allocate, commit and free."""

    columns: int
    ctas: int
    mask: int | None = None  # of the CTAs whose barriers the commit reaches

    def issue(self, mWords: cute.Tensor) -> None:
        paired = self.ctas == 2
        cute.arch.alloc_tmem(self.columns, fixed_pointer(cutlass.Int32, SHARED_START, "smem"), paired)
        cute.arch.relinquish_tmem_alloc_permit(paired)
        tcgen05.commit(
            fixed_pointer(cutlass.Int64, SHARED_START, "smem") + 1, self.mask, cta_group(self.ctas)
        )
        cute.arch.dealloc_tmem(fixed_pointer(cutlass.Float32, FIRST_COLUMN, "tmem"), self.columns, paired)
