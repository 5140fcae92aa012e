"""The table of docs/blackwell.md. The coverage table counts cases, and each of these has many variants."""

from cutecheck.cases.blackwell.forbidden import OPERATION_CASES, USE_CASES
from cutecheck.cases.blackwell.helpers import HELPER_CASES
from cutecheck.cases.blackwell.targets import LACKING_CASES, TARGET_CASES
from cutecheck.cases.blackwell.tcgen05_mma import CALL_CASES, OPERATIONS, ns_of, sample
from cutecheck.cases.blackwell.tensor_memory import ACCESS_CASES, ALLOCATION_CASES, COPY_CASES
from cutecheck.cases.blackwell.warp_variants import BYTE_MATRIX_CASES, SCALED_CASES

OTHERS = {
    "Whole tiles, scale tensors and lane masks": CALL_CASES,
    "`tcgen05.ld`, `ld.red` and `st`": ACCESS_CASES,
    "`tcgen05.cp`": COPY_CASES,
    "Allocation and commit": ALLOCATION_CASES,
    "`ldmatrix` and `stmatrix` of bytes": BYTE_MATRIX_CASES,
    "sm_120's block-scaled `mma.sync`": SCALED_CASES,
    "Calls of `cutlass.utils`' helpers": HELPER_CASES,
    "Other targets, sm_107a among them": TARGET_CASES,
    "Forbidden variants and targets": OPERATION_CASES + USE_CASES + LACKING_CASES,
}


def variants_table() -> str:
    counts = {}
    for name, operation in OPERATIONS.items():
        in_full = sum(len(ns_of(form)) for form in operation.forms(1) + operation.forms(2))
        counts[f"`{name}`"] = in_full, len(sample(name, 1) + sample(name, 2))
    totals = [sum(column) for column in zip(*counts.values(), strict=True)]
    counts["**All `tcgen05` MMAs**"] = totals[0], totals[1]
    for name, cases in OTHERS.items():
        sizes = {case.id: len(case.variants()) for case in cases}
        in_full, by_default = (
            sum(n for x, n in sizes.items() if not x.endswith(end)) for end in ("-sample", "-all")
        )
        counts[name] = in_full, by_default
    rows = (f"| {name} | {in_full:,} | {by_default:,} |\n" for name, (in_full, by_default) in counts.items())
    return "| Variants of | `--full` | Default |\n|---|--:|--:|\n" + "".join(rows)
