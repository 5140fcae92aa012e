"""A tensor that is printed shows its values, from each address space."""

from itertools import product
from typing import Any

from cutecheck.cases.tensors.claims import Claim
from cutecheck.check.claim import ExpectedBug

VALUES = [1000, 1007, 1014, 1021]  # a longer tensor is cut short
CALLS = {"printf": 'cute.printf("{}", t)', "print_tensor": "cute.print_tensor(t)"}
SHARED = "cute.arch.alloc_smem(cutlass.{}, 4)"
SWIZZLED = "cute.make_composed_layout(cute.make_swizzle(1, 0, 1), 0, cute.make_layout(4))"
TENSORS = {
    "gmem": "cute.make_tensor(typed(target, cutlass.{}), 4)",
    "rmem": "cute.make_rmem_tensor(4, cutlass.{})",
    "smem": f"cute.make_tensor({SHARED}, 4)",
    "swizzled": f"cute.make_tensor({SHARED}, {SWIZZLED})",
}


def printing_claims() -> list[Claim]:
    claims = [_claim(call, space, "Int32", "run") for call, space in product(CALLS, ("gmem", "rmem", "smem"))]
    for call, dtype in product(CALLS, ("Int32", "Float16", "Float32", "Float64")):
        is_garbled = call == "printf" and dtype in ("Float16", "Float32")
        bugs = [ExpectedBug("printf_float_tensor_garbled", "it printed")] * is_garbled
        claims.append(_claim(call, "rmem", dtype, "host", bugs=bugs))
    claims += [_claim("print_tensor", space, "Float32", "run") for space in ("rmem", "smem")]
    aborts = [ExpectedBug("swizzled_printf_aborts", "SIGABRT")]
    return [*claims, _claim("printf", "swizzled", "Int32", "compile", may_refuse=True, bugs=aborts)]


def _claim(call: str, space: str, dtype: str, depth: str, **options: Any) -> Claim:
    filling = [
        f"t = {TENSORS[space].format(dtype)}",
        "for i in range(4):",
        "    t[i] = t.element_type(n[0] + 7 * i)",
    ]
    name, lines = f"{call}-{space}-{dtype}", (*filling, CALLS[call])
    return Claim(name, lines, (VALUES[0],), VALUES, depths=(depth,), is_alone=True, **options)
