"""The oracle's formats under the DSL's names, as the sweeps take them."""

import numpy as np

from cutecheck.oracle.formats import FORMATS, decode
from cutecheck.standalone.sweeps import Encoding

FP8 = {"Float8E4M3FN": "e4m3", "Float8E5M2": "e5m2"}
NEWEST = {"Float8E8M0FNU": "ue8m0", "Float6E3M2FN": "e3m2", "Float6E2M3FN": "e2m3", "Float4E2M1FN": "e2m1"}
NARROW = FP8 | NEWEST
WIDE = {"Float16": "f16", "BFloat16": "bf16", "Float32": "f32", "Float64": "f64"}
INTEGERS = {
    f"{kind}{bits}": f"{letter}{bits}"
    for kind, letter in (("Int", "s"), ("Uint", "u"))
    for bits in (8, 16, 32, 64)
}
PTX_NAMES = {"Int4": "s4"} | INTEGERS | WIDE | NARROW


def _encoding(name: str) -> Encoding:
    own = FORMATS[PTX_NAMES[name]]
    fields = name, own.bits, own.fraction_bits, own.min_exponent, own.largest
    if name in NARROW:
        codes = np.arange(2**own.bits, dtype=np.uint8).view(own.storage)
        return Encoding(*fields, "saturating", tuple(decode(NARROW[name], codes).tolist()))
    return Encoding(*fields, "ieee" if name in WIDE else "unsigned" if name.startswith("U") else "signed")


ENCODINGS = {name: _encoding(name) for name in PTX_NAMES}
