"""The run depth: one MMA of each kind, tensor memory's loads, stores and copies, and one pipeline."""

import re
from dataclasses import dataclass

import numpy as np

from cutecheck.cases.blackwell.mma_variant import MmaVariant, kernel_op
from cutecheck.cases.blackwell.tcgen05_mma import OPERATIONS
from cutecheck.cases.blackwell.tensor_memory import COPIES, AccessVariant, CopyVariant
from cutecheck.cases.blackwell.unproven import UnprovenCase
from cutecheck.cases.blackwell.warp_variants import NOT_ASSEMBLED, WARP, ScaledVariant, scaled_mmas
from cutecheck.check.case import Operand, Trial
from cutecheck.oracle.data import distinct_bits
from cutecheck.oracle.families.scaled_warp import scale_rows
from cutecheck.oracle.formats import FORMATS, packed_bytes
from cutecheck.oracle.fragments import to_fragments
from cutecheck.oracle.operand_tiles import Tile
from cutecheck.oracle.shared_memory import to_image
from cutecheck.oracle.tensor_memory import (
    ACCESS_SHAPES,
    COPY_SHAPES,
    LANE,
    access_map,
    access_registers,
    accumulator_addresses,
    copied_rows,
    scale_addresses,
)
from kernels.blackwell.tcgen05_pipeline import Tcgen05Pipeline
from kernels.blackwell.tcgen05_variant import D_COLUMN, K_BLOCKS, SCALE_COLUMNS, Tcgen05Variant
from kernels.blackwell.tensor_memory import FIRST_COLUMN, TmemAccess, TmemCopy
from kernels.blackwell.tmem_step import B_START, TmemStep
from kernels.blackwell.warp_variants import ScaledMmaSyncRun

N = 32
INPUTS, SCALES = [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0], [0.5, 1.0, 2.0, 4.0]
TMEM_AXES = ("lane", "column")


def words(dtype: str, values: np.ndarray) -> np.ndarray:
    """Each row's values, packed."""
    dtype = {"ue4m3": "e4m3"}.get(dtype, dtype)
    return packed_bytes(dtype, FORMATS[dtype].encode(values)).view(np.uint32).reshape(len(values), -1)


def image(tile: Tile, rows: np.ndarray) -> np.ndarray:
    """Shared memory, as words, when the tile holds these rows of words."""
    return to_image(rows.view(f"u{tile.size}"), tile.offsets, tile.line).view(np.uint32)


@dataclass(frozen=True)
class MmaRun(UnprovenCase):
    kernel: TmemStep
    variant: MmaVariant

    instruction = "tcgen05.mma values"

    @property
    def id(self) -> str:
        return self.variant.name

    @property
    def needs(self) -> str:
        return "sm_100a" if self.variant.form.scale else self.variant.form.needs

    def opcodes(self) -> tuple[str, ...]:
        return "tcgen05.alloc", "tcgen05.mma", "tcgen05.commit", "tcgen05.dealloc"

    def operands(self) -> tuple[Operand, ...]:
        shared = Operand("shared memory", "u32", (B_START // 4 + 32 * N,))
        return shared, Operand("tensor memory", "u32", (128, D_COLUMN + N), axes=TMEM_AXES)

    def trial(self) -> Trial:
        form, rng = self.variant.form, self.rng()
        shared, held = (np.zeros(operand.shape, np.uint32) for operand in self.operands())
        factors = []
        for index, (name, dtype) in enumerate(zip("AB", (form.a, form.b), strict=True)):
            values = rng.choice(INPUTS, (form.rows(name), K_BLOCKS * form.k))
            if name in self.variant.shared:
                own = image(self.variant.tile(name), words(dtype, values))
                shared[index * B_START // 4 :][: own.size] = own
            else:
                held[:, :32] = words(dtype, values)
            if form.scale:  # the first K block alone
                scales = rng.choice(SCALES, (len(values), 4))
                lanes, columns = np.divmod(scale_addresses(len(values), 1)[:, 0] // 4, LANE)
                for warp in range(4):
                    held[32 * warp + lanes, SCALE_COLUMNS[index] + columns] = words(form.scale, scales)[:, 0]
                values = (values[:, : 4 * form.block] * scales.repeat(form.block, axis=1))[:, : form.k]
            factors.append(values)
        c, after = rng.integers(-99, 100, (form.m, N)), held.copy()
        places = np.divmod(np.add.outer(*accumulator_addresses(1, form.m, N)) + D_COLUMN, LANE)
        held[places], after[places] = (words(form.accumulator, x) for x in (c, factors[0] @ factors[1].T + c))
        return Trial("exact", {"shared memory": shared, "tensor memory": held}, {"tensor memory": after})


@dataclass(frozen=True)
class MoveRun(UnprovenCase):
    kernel: TmemStep
    variant: AccessVariant | CopyVariant

    instruction = "tcgen05.ld, st and cp values"
    needs = "sm_100f"

    @property
    def id(self) -> str:
        return self.variant.name

    def opcodes(self) -> tuple[str, ...]:
        return (self.variant.instructions()[0]["opcode"],)

    def operands(self) -> tuple[Operand, ...]:
        step = self.variant.kernel
        if isinstance(step, TmemAccess):
            other = Operand("registers", "u32", (128, access_registers(step.shape, step.repeat)))
        else:
            other = Operand("shared memory", "u32", (32 * int(CopyVariant(step).tile().rows),))
        return other, Operand("tensor memory", "u32", (128, 96), axes=TMEM_AXES)

    def trial(self) -> Trial:
        step, (other, _) = self.variant.kernel, self.operands()
        held = np.arange(128 * 96, dtype=np.uint32).reshape(128, 96)
        data, after = distinct_bits(self.rng(), "u32", other.shape), held.copy()
        if isinstance(step, TmemCopy):
            rows = data.reshape(-1, 32)
            after[:, FIRST_COLUMN:][:, :32] = rows[copied_rows(COPIES[step.shape])]
            data = image(CopyVariant(step).tile(), rows)
        else:
            where = np.concatenate(
                [
                    access_map(step.shape, step.repeat) + np.array([32 * warp, FIRST_COLUMN])
                    for warp in range(4)
                ]
            )
            if step.direction == "ld":
                return Trial("distinct", {"tensor memory": held}, {"registers": to_fragments(held, where)})
            after[where[..., 0], where[..., 1]] = data
        return Trial("distinct", {other.name: data, "tensor memory": held}, {"tensor memory": after})


@dataclass(frozen=True)
class ScaledRun(UnprovenCase):
    kernel: ScaledMmaSyncRun
    variant: ScaledVariant

    instruction = "mma.sync block_scale"
    needs = "sm_120a"
    bugs = (NOT_ASSEMBLED,)

    @property
    def id(self) -> str:
        return self.variant.name

    @property
    def api(self) -> tuple[str, ...]:
        return (f"{WARP}.mma.{self.kernel.mma.name}",)

    def opcodes(self) -> tuple[str, ...]:
        return (self.variant.form.opcode,)

    def operands(self) -> tuple[Operand, ...]:
        counts = {"A": 4, "B": 2, "SFA": 1, "SFB": 1}
        c = Operand(
            "C", "f32", (32, 4), axes=("thread", "value"), coordinates=self.variant.form.fragment_map("C")
        )
        return *(Operand(name, "u32", (32, count)) for name, count in counts.items()), c

    def trial(self) -> Trial:
        form, rng, inputs, factors = self.variant.form, self.rng(), {}, []
        for name, dtype, rows in (("A", form.a, 16), ("B", form.b, 8)):
            values, scales = rng.choice(INPUTS, (rows, form.k)), rng.choice(SCALES, (rows, 4))
            inputs[name] = words(
                dtype, to_fragments(values if name == "A" else values.T, form.fragment_map(name))
            )
            inputs[f"SF{name}"] = words(form.scale, scales[scale_rows(name)])
            factors.append(values * scales.repeat(form.block, axis=1)[:, : form.k])
        c = rng.integers(-99, 100, (16, 8))
        before, after = (
            to_fragments(x.astype(np.float32), form.fragment_map("C"))
            for x in (c, factors[0] @ factors[1].T + c)
        )
        return Trial("exact", inputs | {"C": before}, {"C": after})


@dataclass(frozen=True)
class PipelineRun(UnprovenCase):
    kernel: Tcgen05Pipeline

    id = "tma-tcgen05-pipeline"
    instruction = "TMA + tcgen05 pipeline"
    needs = "sm_100f"

    def opcodes(self) -> tuple[str, ...]:
        return "cp.async.bulk.tensor", "tcgen05.mma", "tcgen05.commit", "tcgen05.ld"

    def operands(self) -> tuple[Operand, ...]:
        """Two blocks, and five tiles of K, which go round the ring more than twice."""
        return (
            Operand("A", "bf16", (128, 320)),
            Operand("B", "bf16", (128, 320)),
            Operand("D", "f32", (128, 128)),
        )

    def trial(self) -> Trial:
        a, b = self.rng().choice(INPUTS, (2, 128, 320))
        inputs = {"A": FORMATS["bf16"].encode(a), "B": FORMATS["bf16"].encode(b)}
        return Trial("exact", inputs, {"D": (a @ b.T).astype(np.float32)})


def mma_run(name: str, swizzles: tuple[str, str] = ("128B", "128B"), **options: object) -> MmaRun:
    form = OPERATIONS[name].forms(1)[0]._replace(n=N, **options)  # type: ignore[arg-type]
    step = Tcgen05Variant(kernel_op(name, form), swizzles, 0 if form.scale else None, (("ACCUMULATE", True),))
    return MmaRun(TmemStep(step), MmaVariant(step, form))


_MOVES: list[AccessVariant | CopyVariant] = [
    *(
        AccessVariant(TmemAccess(direction, shape, 2))
        for direction in ("ld", "st")
        for shape in ACCESS_SHAPES
    ),
    *(CopyVariant(TmemCopy(shape, 1, "none")) for shape in COPIES if COPIES[shape] in COPY_SHAPES),
]
RUN_CASES: list[UnprovenCase] = [
    mma_run("MmaF16BF16Op", ("32B", "64B"), m=64, majors=("k", "mn")),
    mma_run("MmaF16BF16Op", a="bf16", b="bf16", a_from="tmem"),
    *map(mma_run, ("MmaTF32Op", "MmaI8Op", "MmaFP8Op", "MmaMXF8Op", "MmaMXF4Op")),
    mma_run("MmaMXF4NVF4Op", scale="ue4m3"),
    *(MoveRun(TmemStep(variant.kernel), variant) for variant in _MOVES),
    *(
        ScaledRun(ScaledMmaSyncRun(variant.kernel), variant)
        for name in ("MmaMXF4Op", "MmaMXF4NVF4Op", "MmaMXF8Op")
        for variant in scaled_mmas(name)[:1]
    ),
    PipelineRun(Tcgen05Pipeline(stages=2)),
]
# Each of these kernels' paths once. Their instructions are all compiled in a batch too.
ASSEMBLED_SAMPLE = {
    case.id for case in RUN_CASES if re.search("-m64|NVF4|ld.16x256b|st.16x64b|4x32|pipe", case.id)
}
