"""Every `tcgen05` MMA that the manual allows and the DSL has an operation for, and a sample of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from random import Random
from typing import Any

from cutecheck.cases.blackwell.checks import VariantInstructions, VariantLayouts
from cutecheck.cases.blackwell.mma_variant import MmaVariant, mma_variant
from cutecheck.cases.blackwell.variants import VariantsCase
from cutecheck.oracle.families.family import FP8
from cutecheck.oracle.families.tcgen05 import KINDS, WIDE_K, Form, broken_rule, legal_ms, legal_ns, usual_k

TCGEN05 = "cutlass.cute.nvgpu.tcgen05"
THOR_REFUSED = [("sm_110a", "tcgen05_sm110_refused")]


@dataclass(frozen=True)
class Operation:
    """A class of the DSL's."""

    name: str
    kind: str
    inputs: Sequence[str] = ()  # where it takes fewer than its kind
    mixes_inputs: bool = False

    @property
    def is_sparse(self) -> bool:
        return "Sparse" in self.name

    @property
    def api(self) -> tuple[str, ...]:
        return f"{TCGEN05}.mma.{self.name}", *[f"{TCGEN05}.make_sparse_smem_layout_atom"] * self.is_sparse

    def forms(self, ctas: int) -> list[Form]:
        """Each legal set of options, with N = 64."""
        kind, inputs = KINDS[self.kind], self.inputs or KINDS[self.kind].inputs
        k = WIDE_K if self.name.startswith("SM103") else usual_k(self.kind, self.is_sparse)
        pairs = product(inputs, inputs) if self.mixes_inputs else zip(inputs, inputs, strict=True)
        scales = [x for x in kind.scales if self.kind != "mxf4nvf4" or x[1] == 16] or [("", 0)]
        sources, majors = ("smem", "tmem"), product(("k", "mn"), ("k", "mn"))
        ms = legal_ms(self.kind, ctas, self.is_sparse)[::-1]
        forms = (
            Form(self.kind, ctas, m, 64, k, *pair, d, a_from, modes, self.is_sparse, *scale)
            for pair, d, scale, m, a_from, modes in product(
                pairs, kind.accumulators[::-1], scales, ms, sources, majors
            )
        )
        return [form for form in forms if not broken_rule(form)]

    def case(self, suffix: str, variants: Any) -> VariantsCase:
        cards = "sm_103a" if self.name.startswith("SM103") else KINDS[self.kind].needs
        kinds = (VariantLayouts, VariantInstructions)
        name, row = f"{self.name}-{suffix}", f"tcgen05.mma{'.sp' * self.is_sparse} {self.kind}"
        case = VariantsCase(name=name, row=row, variants=variants, kinds=kinds, cards=cards, names=self.api)
        return replace(case, refusals=THOR_REFUSED if KINDS[self.kind].scales else ())


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("MmaF16BF16Op", "f16"),
        Operation("MmaTF32Op", "tf32"),
        Operation("MmaI8Op", "i8"),
        Operation("MmaFP8Op", "f8f6f4", FP8),
        Operation("MmaF8F6F4Op", "f8f6f4", mixes_inputs=True),
        Operation("MmaF16BF16SparseOp", "f16"),
        Operation("MmaTF32SparseOp", "tf32"),
        Operation("MmaFP8SparseOp", "f8f6f4", FP8),
        Operation("MmaMXF8Op", "mxf8f6f4", FP8),
        Operation("MmaMXF8F6F4Op", "mxf8f6f4", mixes_inputs=True),
        Operation("MmaMXF4Op", "mxf4"),
        Operation("MmaMXF4NVF4Op", "mxf4nvf4"),
        Operation("SM103MmaMXF4Op", "mxf4"),
        Operation("SM103MmaMXF4NVF4Op", "mxf4nvf4"),
    )
}


def ns_of(form: Form) -> list[int]:
    """Less those of `tcgen05_sparse_n_refused`, and those that no legal tile of a transposed tf32 has."""
    step = 16 * form.ctas if form.sparse and form.m != 64 else 8
    step = 32 * form.ctas if (form.kind, form.majors[1]) == ("tf32", "mn") else step
    return [n for n in legal_ns(form) if n % step == 0]


def every_variant(name: str, forms: Sequence[Form]) -> list[MmaVariant]:
    return [mma_variant(name, form._replace(n=n)) for form in forms for n in ns_of(form)]


def options(form: Form) -> list[tuple[int, Any]]:
    return list(enumerate((form.m, form.accumulator, form.scale, form.a_from, *form.majors, form.a, form.b)))


def sample(name: str, ctas: int, each_n_once: bool = False) -> list[MmaVariant]:
    """Every two options occur with every pair of values, and every N with each value of each option.

    The 25 pairs of small floats are too many for that: they only take turns among the Ns.
    """
    operation, random = OPERATIONS[name], Random(name)
    forms, by_n, chosen = operation.forms(ctas), defaultdict(list), []
    values = {form: set(options(form)[: -2 if operation.mixes_inputs else None]) for form in forms}
    for form in forms:
        for n in ns_of(form):
            by_n[n].append(form)
    for n, candidates in sorted(by_n.items()):
        random.shuffle(candidates)
        missing = set().union(*(values[form] for form in candidates[: 1 if each_n_once else None]))
        while missing:
            best = max(candidates, key=lambda form: len(values[form] & missing))
            chosen.append(best._replace(n=n))
            missing -= values[best]
    met = {pair for form in chosen for pair in combinations(options(form), 2)}
    for form in random.sample(forms, len(forms)):
        if not (pairs := set(combinations(options(form), 2))) <= met:
            chosen.append(form)
            met |= pairs
    return [mma_variant(name, form) for form in chosen]


def whole_tiles(name: str, ctas: int) -> list[MmaVariant]:
    """One call for all K blocks. Releases differ in whether the later ones accumulate unasked."""
    forms = [form for form in OPERATIONS[name].forms(ctas) if form.m == 128 * ctas]
    variants = [mma_variant(name, form) for form in forms[:3]]
    return [
        replace(x, kernel=replace(x.kernel, block=None, fields=(("ACCUMULATE", True),))) for x in variants
    ]


def masked(name: str, ctas: int) -> list[MmaVariant]:
    """Some lanes of D are not written."""
    mask = ("DISABLE_OUTPUT_LANE", tuple(range(1, 4 * ctas + 1)))
    variants = [mma_variant(name, form) for form in OPERATIONS[name].forms(ctas)[:6:4]]
    return [replace(x, kernel=replace(x.kernel, fields=(*x.kernel.fields, mask))) for x in variants]


def _of_each(make: Any, names: Sequence[str], ctas: int) -> list[MmaVariant]:
    return [variant for name in names for variant in make(name, ctas)]


def _full_cases(operation: Operation, with_mixed_inputs: bool) -> Iterator[VariantsCase]:
    """One for each M and set of types."""
    grouped = defaultdict(list)
    for form in operation.forms(1) + operation.forms(2):
        if with_mixed_inputs or form.a == form.b:
            grouped[f"cta{form.ctas}-m{form.m}.{form.types}"].append(form)
    for suffix, forms in grouped.items():
        yield operation.case(suffix, partial(every_variant, operation.name, forms))


# A layout has fewer options than an instruction, so it makes do with the smaller sample.
SAMPLE_CASES, LAYOUT_SAMPLE_CASES = (
    [
        operation.case(f"cta{ctas}-sample", partial(sample, name, ctas, each_n_once))
        for name, operation in OPERATIONS.items()
        for ctas in (1, 2)
    ]
    for each_n_once in (False, True)
)
# No layout of one input depends on the other's type.
FULL_CASES, LAYOUT_FULL_CASES = (
    [case for operation in OPERATIONS.values() for case in _full_cases(operation, with_mixed_inputs)]
    for with_mixed_inputs in (True, False)
)
MMA_SAMPLE = {case.id for case in SAMPLE_CASES}
DENSE = ("MmaF16BF16Op", "MmaTF32Op", "MmaI8Op", "MmaFP8Op")
SCALED = ("MmaMXF8Op", "MmaMXF4Op", "MmaMXF4NVF4Op")
# Other ways to call them, each with a name that came in the same release.
CALLS = {
    "whole_tiles": (whole_tiles, DENSE, ()),
    "scale_tensors": (whole_tiles, SCALED, (f"{TCGEN05}.MmaMXF8F6F4Op",)),
    "masked": (masked, DENSE, (f"{TCGEN05}.Field.DISABLE_OUTPUT_LANE",)),
}
CALL_CASES = [
    VariantsCase(
        name=f"{name}-cta{ctas}",
        row="tcgen05.mma calls",
        variants=partial(_of_each, make, operations, ctas),
        kinds=[VariantInstructions],
        cards="sm_100a",
        names=api,
    )
    for name, (make, operations, api) in CALLS.items()
    for ctas in (1, 2)
]
