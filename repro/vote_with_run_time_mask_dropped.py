# /// cutecheck
# title = "vote_any_sync, vote_all_sync and vote_uni_sync vanish when the mask is known only at run time"
# dsl = "<4.6.0"
# cuda = ">=12"
# gpu = "none"
# symptom = "the PTX has no vote.sync"
# workaround = "call vote_ballot_sync, and test its bits"
# ///
"""The result is then whatever an unwritten register holds. `vote_ballot_sync` takes such a mask.

Control: vote_ballot_sync.
Subject: vote_any_sync.
"""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

# Code for another target than this one is compiled but never loaded, so it needs no driver.
os.environ["CUTE_DSL_ARCH"] = "sm_89"


def end(status: int, line: str) -> NoReturn:
    print(*re.sub(r"\x1b\[[\d;]*m", "", line).split()[:120])
    sys.exit(status)


try:
    import cutlass
    import cutlass.cute as cute
    from cutlass.cute.runtime import make_fake_compact_tensor
except Exception as error:
    end(125, f"CANNOT TELL: the DSL can't be imported: {error}")


@cute.kernel
def kernel(mData: cute.Tensor, name: cutlass.Constexpr) -> None:
    mData[0] = cutlass.Int32(getattr(cute.arch, name)(mData[1] > 0, mData[2]))


@cute.jit
def launch(mData: cute.Tensor, name: cutlass.Constexpr) -> None:
    kernel(mData, name).launch(grid=(1, 1, 1), block=(32, 1, 1))


def ptx(name: object, dtype: type = cutlass.Int32, target: str = "sm_90a") -> str:
    """Or the error."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
            cute.compile(launch, make_fake_compact_tensor(dtype, (4,)), name, options=options)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return next(Path(folder).glob("*.ptx")).read_text()


if not re.search(r"vote\.sync", control := ptx("vote_ballot_sync")):
    end(125, f"CANNOT TELL: the control gives {control}")
got = ptx("vote_any_sync")
if re.search(r"(?s)\A(?!.*vote\.sync).*\.entry", got):
    end(1, "BUG: the PTX has no vote; right is vote.sync.any")
if not re.search(r"vote\.sync", got):
    end(125, f"OTHER SYMPTOM: got {got}")
end(0, "RIGHT: it votes")
