"""One variant of each family of instructions, for the other targets that have it and for one that has not."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from cutecheck.cases.blackwell.checks import CompileRefused, VariantInstructions
from cutecheck.cases.blackwell.forbidden import ILLEGAL_OP
from cutecheck.cases.blackwell.mma_variant import MmaVariant
from cutecheck.cases.blackwell.tcgen05_mma import SAMPLE_CASES, TCGEN05
from cutecheck.cases.blackwell.tensor_memory import ACCESS_CASES, ALLOCATION_CASES, COPY_CASES
from cutecheck.cases.blackwell.variants import Fields, Forbidden, Variant, VariantsCase
from cutecheck.cases.blackwell.warp_variants import BYTE_MATRIX_CASES, SCALED_CASES
from kernels.blackwell.tcgen05_parts import Tcgen05Op
from kernels.blackwell.tcgen05_variant import Tcgen05Variant
from kernels.blackwell.tensor_memory import CompressingLoad

TENSOR_MEMORY = ("sm_100f", "sm_103a", "sm_110a")
# A case, more targets that have its instruction, and one that lacks it.
TARGETS = {
    "MmaF16BF16Op-cta1-sample": (TENSOR_MEMORY, "sm_120a"),
    "MmaTF32Op-cta2-sample": (TENSOR_MEMORY, "sm_90a"),
    "MmaI8Op-cta1-sample": (["sm_110a"], "sm_103a"),
    "MmaMXF8Op-cta1-sample": (TENSOR_MEMORY[1:], "sm_120a"),
    "MmaMXF4NVF4Op-cta2-sample": (TENSOR_MEMORY[1:], "sm_120a"),
    "SM103MmaMXF4Op-cta1-sample": ([], "sm_100a"),
    "tcgen05.ld.16x256b": (TENSOR_MEMORY, "sm_120a"),
    "tcgen05.ld.red.32x32b-sample": (["sm_110a"], "sm_100a"),
    "tcgen05.cp-cta1": (TENSOR_MEMORY, "sm_120a"),
    "tcgen05.alloc-cta1": (TENSOR_MEMORY[1:], "sm_120a"),
    "StMatrix16x8x8bOp": (["sm_120a"], "sm_90a"),
    "warp.MmaMXF4NVF4Op": (["sm_121a"], "sm_100a"),
}
SM107_OPERATIONS = [
    Tcgen05Op(
        "SM107MmaMXF4NVF4BlockScaledSparseOp", ("e2m1", "e2m1", "f32"), (128, 64, 192), scales=("ue8m0", 32)
    ),
    Tcgen05Op("SM107MmaFP8Op", ("e4m3", "e5m2", "f32"), (128, 64, 64)),
    Tcgen05Op("SM107MmaF16BF16SparseOp", ("bf16", "bf16", "f32"), (128, 64, 32)),
    Tcgen05Op("SM107MmaFP8SparseOp", ("e4m3", "e4m3", "f32"), (128, 64, 64)),
    Tcgen05Op("SM107MmaMXF4NVF4Op", ("e2m1", "e2m1", "f32"), (128, 64, 128), scales=("ue4m3", 16)),
    Tcgen05Op("SM107BlockScaledMmaMXF8F6F4Op", ("e4m3", "e5m2", "f32"), (128, 64, 64), scales=("ue8m0", 32)),
]
SM107_KERNELS = {
    **{f"mma.{op.name}": Tcgen05Variant(op, ("128B", "128B")) for op in SM107_OPERATIONS},
    **{f"copy.{name}": CompressingLoad(name) for name in ("LdSPCompress32x32bOp", "LdRedSPCompress32x32bOp")},
}


@dataclass(frozen=True)
class Undescribed(Variant):
    """It need only compile, to one instruction."""

    name = "sm_107a"

    def instructions(self) -> list[Fields]:
        return [{}]


def first_of(case: VariantsCase) -> Sequence[Variant]:
    return case.variants()[:1]


def first_forbidden(case: VariantsCase, target: str) -> list[Forbidden]:
    variant = case.variants()[0]
    is_accepted = isinstance(variant, MmaVariant) and variant.form.needs == "sm_103a"
    return [
        Forbidden(variant.kernel, variant.name, f"{target} lacks the instruction", ILLEGAL_OP * is_accepted)
    ]


def undescribed(name: str) -> list[Undescribed]:
    return [Undescribed(SM107_KERNELS[name])]


_ALL = [*SAMPLE_CASES, *ACCESS_CASES, *COPY_CASES, *ALLOCATION_CASES, *BYTE_MATRIX_CASES, *SCALED_CASES]
_CHOSEN = [
    (replace(x, row="Blackwell's targets"), x.id.removesuffix("-sample")) for x in _ALL if x.id in TARGETS
]
TARGET_CASES = [
    replace(
        case,
        name=f"{name}-{target}",
        only_for=target,
        variants=partial(first_of, case),
        kinds=[VariantInstructions],
    )
    for case, name in _CHOSEN
    for target in TARGETS[case.id][0]
] + [
    VariantsCase(
        name=f"{name.partition('.')[2]}-sm_107a",
        row="Blackwell's targets",
        variants=partial(undescribed, name),
        kinds=[VariantInstructions],
        only_for="sm_107a",
        names=(f"{TCGEN05}.{name}",),
    )
    for name in SM107_KERNELS
]
LACKING_CASES = [
    replace(
        case,
        name=f"{name}-{target}",
        only_for=target,
        variants=partial(first_forbidden, case, target),
        kinds=[CompileRefused],
    )
    for case, name in _CHOSEN
    for target in [TARGETS[case.id][1]]
]
