"""`tcgen05.mma`'s options, and the fields of a pasted descriptor."""

from typing import Any

from cutecheck.base.errors import UnableError
from cutecheck.oracle.families.tcgen05 import KINDS, WIDE_K, Form, broken_rule, legal_ms, ns_in_words, usual_k
from cutecheck.show.charts import Sheet
from cutecheck.standalone.descriptors import SHARED_MEMORY_FIELDS, decoded, instruction_fields

DATAPATHS = {
    (1, 64): "D[r, c] is in lane r % 16 + 32 * (r // 16) of tensor memory, column c.",
    (1, 128): "D[r, c] is in lane r of tensor memory, column c.",
    (2, 128): "D[r, c] is in CTA r // 64, lane r % 64 + 64 * (c // (N / 2)), column c % (N / 2).",
    (2, 256): "D[r, c] is in CTA r // 128, lane r % 128 of tensor memory, column c.",
}


def options_sheet(opcode: str, kind: str, ctas: int, sparse: bool) -> Sheet:
    rules, k = KINDS[kind], usual_k(kind, sparse)
    plain = Form(kind, ctas, 128 * ctas, 64, k, rules.inputs[0], rules.inputs[0], rules.accumulators[-1])
    ms = legal_ms(kind, ctas, sparse)
    fields = {"M": " or ".join(map(str, ms)), "N": ns_in_words(plain), "K": str(k)}
    if rules.bits == 8:
        fields["N of an MN-major B"] = ns_in_words(plain._replace(majors=("k", "mn")))
    if rules.bits == 4 and not sparse:
        fields["K"] += f", or {WIDE_K} on sm_103a"
    fields |= {"A and B": ", ".join(rules.inputs), "D": ", ".join(rules.accumulators)}
    if rules.scales:
        fields["scale factors"] = ", ".join(f"{dtype} for each {block}" for dtype, block in rules.scales)
    notes = [f"M = {m}: {DATAPATHS[ctas, m]}" for m in ms if not (sparse and (ctas, m) == (2, 128))]
    notes.append("The shape and the types are in its instruction descriptor: add that number to decode it.")
    return Sheet(f"{opcode} (needs {rules.needs})", fields, notes)


def shared_memory_sheet(bits: int) -> Sheet:
    fields = decoded(bits, SHARED_MEMORY_FIELDS)
    notes = ["The start, LBO and SBO are in bytes. A kernel may add the start only at run time."]
    if fields["version"] != 1:
        notes.append("Its version is not 1, so it is not tcgen05's. A WGMMA's has 0 there.")
    return Sheet(f"{bits:#018x}, as tcgen05's descriptor of shared memory", fields, notes)


def instruction_sheet(bits: int, kind: str | None, ctas: int | None) -> Sheet:
    """The opcode holds the kind and the CTAs. Without them, it tries each."""
    groups = [ctas] if ctas else [1, 2]
    fitting = [x for x in ([kind] if kind else KINDS) if not all(_fault(bits, x, group) for group in groups)]
    if not kind and not fitting:
        raise UnableError(
            f"{bits:#010x} is no legal instruction descriptor of any kind; add one, as in kind::f16"
        )
    kind = kind or fitting[0]
    notes = [f"With cta_group::{x}: {_fault(bits, kind, x) or 'it is legal'}." for x in groups]
    if fitting[1:]:
        notes.append(
            f"It may also be of {' or '.join(f'kind::{x}' for x in fitting[1:])}: add the kind to choose."
        )
    title = f"{bits:#010x}, as the instruction descriptor of tcgen05.mma.kind::{kind}"
    return Sheet(title, decoded(bits, instruction_fields(kind)), notes)


def _fault(bits: int, kind: str, ctas: int) -> str:
    fields: dict[str, Any] = decoded(bits, instruction_fields(kind))
    if fields["reserved bits"]:
        return "a reserved bit is set"
    if kind == "i8" and (fields["negate A"] or fields["negate B"]):
        return "i8 negates nothing"
    if kind != "i8" and fields.get("saturate"):
        return "only i8 saturates"
    sparse, scale = bool(fields["sparse"]), fields.get("scale type", "")
    k = WIDE_K if fields.get("K is 96") else usual_k(kind, sparse)
    types = fields["A type"], fields["B type"], fields.get("D type", "f32")
    majors, block = (fields["A major"], fields["B major"]), dict(KINDS[kind].scales).get(scale, 0)
    return broken_rule(
        Form(kind, ctas, fields["M"], fields["N"], k, *types, "smem", majors, sparse, scale, block)
    )
