# /// cutecheck
# title = "cutlass.torch takes a mode of extent 1 for the contiguous one"
# dsl = ">=4.3.5"
# cuda = ">=12"
# gpu = "none"
# symptom = "get_leading_dim gives mode 0"
# workaround = "give a mode of extent 1 another stride than 1"
# ///
"""The stride of a mode of extent 1 means nothing, and mark_layout_dynamic passes over it. get_leading_dim
does not, so cute_tensor_like and convert_cute_tensor mark the wrong mode.

Control: shape (2, 8, 4) with strides (32, 1, 8).
Subject: shape (1, 8, 4) with strides (1, 1, 8).
"""

import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]

try:
    import torch
    from cutlass.torch import get_leading_dim
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "mode 1"


def leading(shape: tuple[int, ...], strides: tuple[int, ...]) -> str:
    return f"mode {get_leading_dim(torch.empty(64).as_strided(shape, strides))}"


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: leading((2, 8, 4), (32, 1, 8)))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: leading((1, 8, 4), (1, 1, 8)))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = got == "mode 0"
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
