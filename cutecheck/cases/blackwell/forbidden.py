"""What the manual forbids, and the DSL must refuse. Each is one step away from a legal variant."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cutecheck.cases.blackwell.checks import CompileRefused, OperationRefused
from cutecheck.cases.blackwell.mma_variant import form_name, kernel_op, mma_variant
from cutecheck.cases.blackwell.tcgen05_mma import OPERATIONS, TCGEN05
from cutecheck.cases.blackwell.variants import Forbidden, VariantsCase
from cutecheck.cases.blackwell.warp_variants import BYTE_MATRIX_API, COPY_SHAPES, WARP
from cutecheck.oracle.byte_matrices import BYTE_SHAPES
from cutecheck.oracle.families.tcgen05 import KINDS, Form, broken_rule
from cutecheck.oracle.tensor_memory import ACCESS_SHAPES, MOST_REGISTERS, REPEATS, access_registers
from kernels.blackwell.tensor_memory import TmemAccess, TmemAllocation
from kernels.blackwell.warp_variants import ByteMatrixCopy, ScaledMmaSync

ILLEGAL_OP = "tcgen05_illegal_op_accepted"


def neighbours(name: str, form: Form) -> Iterator[Form]:
    yield from (form._replace(m=m) for m in (32, 64, 96, 128, 256, 512))
    yield from (form._replace(n=n) for n in (0, 4, 8, 16, 24, 40, 60, 248, 264, 272, 288))
    yield from (form._replace(k=k) for k in (form.k // 2, form.k * 2))
    if form.bits > 4:
        yield from (form._replace(n=n, majors=("k", "mn")) for n in (8, 16, 24, 48))
    if form.bits > 4 and name != "MmaTF32Op":  # which takes no type
        yield form._replace(a="f32", b="f32")
    if not form.scale and name not in ("MmaTF32Op", "MmaI8Op"):
        inputs = OPERATIONS[name].inputs or KINDS[form.kind].inputs
        yield from (
            form._replace(a=x, b=x, accumulator=d) for x in inputs[:2] for d in ("f16", "bf16", "s32")
        )
    if form.block == 16:
        yield form._replace(scale="e5m2")


def accepting_bug(name: str, form: Form, rule: str) -> str:
    """The constructors go by rules that are looser than the manual's."""
    is_usual_n = form.n in range(8 * form.ctas, 257, 8 * form.ctas)
    if rule.startswith("N") and is_usual_n and (form.scale or (form.kind, form.majors[1]) == ("i8", "k")):
        return ILLEGAL_OP
    return ILLEGAL_OP if rule.startswith("D") and form.accumulator == "f16" else ""


def forbidden_mmas(name: str) -> list[Forbidden]:
    near = [x for ctas in (1, 2) for x in neighbours(name, OPERATIONS[name].forms(ctas)[0])]
    rules = {form: broken_rule(form) for form in near}
    return [
        Forbidden(kernel_op(name, form), form_name(name, form), rule, accepting_bug(name, form, rule))
        for form, rule in rules.items()
        if rule
    ]


def forbidden_accesses() -> list[Forbidden]:
    rule = f"a thread moves at most {MOST_REGISTERS} registers"
    return [
        Forbidden(TmemAccess(direction, shape, repeat), f"tcgen05.{direction}.{shape}.x{repeat}", rule)
        for direction in ("ld", "st")
        for shape in ACCESS_SHAPES
        for repeat in REPEATS
        if access_registers(shape, repeat) > MOST_REGISTERS
    ]


def forbidden_matrices(name: str) -> list[Forbidden]:
    _, transposes, _, counts = BYTE_SHAPES[COPY_SHAPES[name]]
    turned = Forbidden(ByteMatrixCopy(name, 2, not transposes), "transpose", "its shape decides that")
    rule = f"it moves one of {counts} matrices"
    return [
        turned,
        *(
            Forbidden(ByteMatrixCopy(name, x, transposes), f"x{x}", rule)
            for x in (3, 4, 8)
            if x not in counts
        ),
    ]


def forbidden_scaled_mmas() -> list[Forbidden]:
    return [
        Forbidden(ScaledMmaSync("MmaMXF4Op", ("e2m1", "e2m1", "ue4m3")), "mxf4-ue4m3", "mxf4 takes ue8m0"),
        Forbidden(ScaledMmaSync("MmaMXF4Op", ("f16", "f16", "ue8m0")), "mxf4-f16", "mxf4 takes e2m1"),
        Forbidden(
            ScaledMmaSync("MmaMXF4NVF4Op", ("e4m3", "e4m3", "ue4m3")), "mxf4nvf4-e4m3", "it takes e2m1"
        ),
    ]


def forbidden_uses() -> list[Forbidden]:
    integers = mma_variant("MmaI8Op", OPERATIONS["MmaI8Op"].forms(1)[0]).kernel
    turned = mma_variant("MmaTF32Op", OPERATIONS["MmaTF32Op"].forms(1)[0]._replace(majors=("k", "mn"))).kernel
    held_turned = replace(integers.op, a_from="tmem", majors=("mn", "k"))
    swizzle_rule = "a transposed tf32 needs the swizzle 128B_32B"
    columns_rule = "it takes a power of 2 from 32 to 512"
    return [
        Forbidden(
            replace(integers, fields=(("NEGATE_A", True),)), "i8-negated", "i8 negates nothing", ILLEGAL_OP
        ),
        *(
            Forbidden(
                replace(turned, swizzles=("128B", x)),
                f"tf32-mn-{x}",
                swizzle_rule,
                "tcgen05_tf32_swizzle_wrong",
            )
            for x in ("none", "128B")
        ),
        Forbidden(
            replace(integers, op=held_turned),
            "i8-ts-mn",
            "A in tensor memory is K-major",
            "tcgen05_tmem_a_mn_major_accepted",
        ),
        *(Forbidden(TmemAllocation(x, 1), f"alloc-{x}", columns_rule) for x in (16, 96, 1024)),
    ]


def forbidden_reductions() -> list[Forbidden]:
    return [
        Forbidden(TmemAccess("ld", "32x32b", 1, reduction="max"), "x1", "a reduction takes at least .x2"),
        Forbidden(TmemAccess("ld", "32x32b", 2, "s32", reduction="maxabs"), "s32-abs", ".abs is for f32"),
    ]


def _case(
    name: str,
    variants: partial[list[Forbidden]],
    kind: type = OperationRefused,
    target: str = "sm_100a",
    *names: str,
) -> VariantsCase:
    return VariantsCase(
        name=name, row="Blackwell's refusals", variants=variants, kinds=[kind], only_for=target, names=names
    )


OPERATION_CASES = [
    *(
        _case(
            name,
            partial(forbidden_mmas, name),
            OperationRefused,
            "sm_103a" if "SM103" in name else "sm_100a",
            *operation.api,
        )
        for name, operation in OPERATIONS.items()
    ),
    _case("tcgen05.ld-tcgen05.st", partial(forbidden_accesses)),
    *(
        _case(x, partial(forbidden_matrices, x), OperationRefused, "sm_100a", *BYTE_MATRIX_API)
        for x in COPY_SHAPES
    ),
    _case(
        "mma.sync.block_scale",
        partial(forbidden_scaled_mmas),
        OperationRefused,
        "sm_120a",
        f"{WARP}.mma.MmaMXF4Op",
    ),
]
USE_CASES = [
    _case("sm_100a", partial(forbidden_uses), CompileRefused),
    _case(
        "tcgen05.ld.red",
        partial(forbidden_reductions),
        CompileRefused,
        "sm_103a",
        f"{TCGEN05}.copy.LdRed32x32bOp",
    ),
]
