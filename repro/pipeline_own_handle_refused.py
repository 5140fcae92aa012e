# /// cutecheck
# title = "a pipeline's producer refuses to commit the handle that it gave out"
# dsl = "<4.4.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "an AssertionError: the handle does not belong"
# workaround = "call handle.commit() or handle.release()"
# diagnostic = "ResourceHandle does not belong to this Pipeline"
# ///
"""commit(handle) compares the handle's pipeline with the producer. So does a consumer's release(handle).

Control: handle.commit().
Subject: producer.commit(handle).
"""

import os
import re
import sys
from collections.abc import Callable

for inherited in [name for name in os.environ if name.startswith("CUTE_DSL_")]:
    del os.environ[inherited]
os.environ["CUTE_DSL_ARCH"] = "sm_89"  # code for another target is never loaded, so it needs no driver

try:
    import cutlass
    import cutlass.cute as cute
    from cutlass import pipeline
except Exception as error:
    print("CANNOT TELL: an import failed:", *str(error).split())
    sys.exit(125)

RIGHT = "a kernel"


@cute.kernel
def kernel(commit: cutlass.Constexpr) -> None:
    warp = pipeline.CooperativeGroup(pipeline.Agent.Thread, 32)
    barriers = cute.arch.alloc_smem(cutlass.Int64, 2)
    ring = pipeline.PipelineAsync.create(
        num_stages=1, producer_group=warp, consumer_group=warp, barrier_storage=barriers
    )
    producer = ring.make_producer()
    commit(producer, producer.acquire())


@cute.jit
def launch(commit: cutlass.Constexpr) -> None:
    kernel(commit).launch(grid=(1, 1, 1), block=(32, 1, 1))


def compiled(commit: Callable[..., object]) -> str:
    cute.compile(launch, commit, options="--gpu-arch sm_90a")
    return RIGHT


def attempt(call: Callable[[], object]) -> str:
    """What the call returns or raises, on one line."""
    try:
        text = str(call())
    except Exception as error:
        text = f"{type(error).__name__}: {error}"
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", text).split())


def main() -> int:
    control = attempt(lambda: compiled(lambda _, handle: handle.commit()))
    if control != RIGHT:
        print(f"CANNOT TELL: the control gives {control:.300}")
        return 125
    got = attempt(lambda: compiled(lambda producer, handle: producer.commit(handle)))
    if got == RIGHT:
        print(f"RIGHT: got {got}")
        return 0
    is_known = "ResourceHandle does not belong" in got
    print(f"{'BUG' if is_known else 'OTHER SYMPTOM'}: got {got:.300}; right is {RIGHT}")
    return 1 if is_known else 125


if __name__ == "__main__":
    sys.exit(main())
